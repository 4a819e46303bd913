"""What the store keeps. Records are only ever appended; everything else is derived from them."""

import hashlib
import json
import uuid
from dataclasses import dataclass, field, replace
from typing import Any

FORMAT_VERSION = 2
SIDES = ("claim", "document")
# In place of a picture's file, where the table named one that could not be had.
GAP = "missing"
# Where a label under review came from. Format 1 did not tell a table's true labels from its pseudo labels.
TABLE, MODEL, UNKNOWN = "table", "model", "unknown"
# The reviewer and the order of a decision that came in a table.
IMPORTED, IMPORT_ORDER = "(imported)", "import"


@dataclass(frozen=True)
class Record:
    """docs/review-data.md lists the kinds, and gives each one's body."""

    uid: str
    kind: str
    item: str = ""
    reviewer: str = ""
    body: dict[str, Any] = field(default_factory=dict)
    at: float = 0.0

    @property
    def files(self) -> list[str]:
        """The files of the data folder that belong to this record."""
        if self.kind in ("item", "picture"):
            names = (self.body.get(f"{side}_image", "") for side in SIDES)
            return [name for name in names if name not in ("", GAP)]
        return list(self.body.get("files", ()))


def upgraded(record: Record) -> Record:
    """A record as today's format has it. Format 1 kept a table's label as the prediction of a model named "table"."""
    if record.kind == "prediction" and record.body["model"] == "table" and "probabilities" not in record.body:
        return replace(record, kind="given", body=record.body | {"origin": UNKNOWN})
    return record


def decision(uid: str, item: str, reviewer: str, action: str, label: str, note: str, order: str) -> Record:
    return Record(uid, "decision", item, reviewer, {"action": action, "label": label, "note": note, "order": order})


def digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def new_uid() -> str:
    return uuid.uuid4().hex


def undo_uid(decision_uid: str) -> str:
    return f"undo-{decision_uid}"
