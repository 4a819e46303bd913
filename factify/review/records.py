"""What the store keeps. Records are only ever appended; everything else is derived from them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

FORMAT_VERSION = 1
# In place of a picture's file, where the table named one that could not be had.
GAP = "missing"


@dataclass(frozen=True)
class Record:
    """`kind` is item, prediction, decision, undo, model or choice. docs/review-data.md gives each one's body."""

    uid: str
    kind: str
    item: str = ""
    reviewer: str = ""
    body: dict[str, Any] = field(default_factory=dict)
    at: float = 0.0

    @property
    def files(self) -> list[str]:
        """The files of the data folder that belong to this record."""
        if self.kind == "item":
            return [name for side in ("claim", "document") if (name := self.body[f"{side}_image"]) not in ("", GAP)]
        return list(self.body.get("files", ()))


@dataclass(frozen=True)
class Standing:
    """Where an item stands: open, flagged, done or conflict."""

    status: str
    label: str
    votes: dict[str, str]
    settled: bool
    skipped_by: list[str]
    note: str


def digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def undo_uid(decision_uid: str) -> str:
    return f"undo-{decision_uid}"


def in_force(records: Sequence[Record]) -> list[Record]:
    uids = {record.uid for record in records}
    return [record for record in records if record.kind == "decision" and undo_uid(record.uid) not in uids]


def standing(records: Sequence[Record]) -> Standing:
    """Replays an item's decisions, oldest first."""
    votes: dict[str, str] = {}
    # The opinions that count: a settlement replaces all that came before it.
    counted: dict[str, str] = {}
    skipped_by, flagged, settled, note = [], False, False, ""
    for decision in in_force(records):
        action, label = decision.body["action"], decision.body["label"]
        note = decision.body["note"] or note
        if action == "skip":
            skipped_by.append(decision.reviewer)
        elif action == "flag":
            flagged = True
        elif action == "settle":
            counted, flagged, settled = {decision.reviewer: label}, False, True
        else:
            votes[decision.reviewer] = counted[decision.reviewer] = label
            flagged = False
    labels = set(counted.values())
    status = "conflict" if len(labels) > 1 else "flagged" if flagged else "done" if labels else "open"
    return Standing(status, labels.pop() if len(labels) == 1 else "", votes, settled, skipped_by, note)
