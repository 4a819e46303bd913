"""An item as its records leave it: its content, the label under review, and what reviewers decided."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from factify.review.records import MODEL, TABLE, Record, undo_uid, upgraded

STATUSES = ("open", "flagged", "conflict", "done")


@dataclass(frozen=True)
class Standing:
    """What the decisions add up to. `votes` are the opinions that were given independently, by reviewer."""

    status: str
    label: str
    votes: dict[str, str]
    settled: bool
    skipped_by: list[str]
    note: str


@dataclass(frozen=True)
class Proposal:
    """The label under review, with the probability that a model gives it."""

    label: str
    confidence: float
    origin: str
    # True where the label came in a table, and is not the answer of a model of this app.
    imported: bool = False
    # The model that labelled the table was too unsure, so this is only a suggestion and is never trained on.
    withheld: bool = False


@dataclass(frozen=True)
class Item:
    id: str
    added_at: float
    content: dict[str, Any]
    # The body of the model's latest verdict, and of the latest label that a table gave. Either may be empty.
    prediction: dict[str, Any]
    given: dict[str, Any]
    proposal: Proposal
    standing: Standing
    history: list[Record]

    @property
    def decisions(self) -> list[Record]:
        """Oldest first, with those that were undone."""
        return [record for record in self.history if record.kind == "decision"]


def replay(records: Sequence[Record]) -> Item | None:
    """One item's records, oldest first. None while the item's own record has not been restored."""
    if not (first := next((record for record in records if record.kind == "item"), None)):
        return None
    history = [upgraded(record) for record in records if record is not first]
    content = dict(first.body)
    prediction: dict[str, Any] = {}
    given: dict[str, Any] = {}
    relabelled = False
    for record in history:
        if record.kind == "picture":
            content |= record.body
        elif record.kind == "given":
            given, relabelled = record.body, False
        elif record.kind == "prediction":
            prediction, relabelled = record.body, record.body.get("retrained", False)
    proposal = _proposal(prediction, given, relabelled)
    return Item(first.uid, first.at, content, prediction, given, proposal, standing(history), history)


def in_force(records: Sequence[Record]) -> list[Record]:
    uids = {record.uid for record in records}
    return [record for record in records if record.kind == "decision" and undo_uid(record.uid) not in uids]


def standing(records: Sequence[Record]) -> Standing:
    """Replays an item's decisions, oldest first."""
    votes: dict[str, str] = {}
    # The opinions that count: a settlement replaces all that came before it.
    counted: dict[str, str] = {}
    skipped_by, note = [], ""
    flagged = disputed = settled = False
    for decision in in_force(records):
        action, label = decision.body["action"], decision.body["label"]
        note = decision.body["note"] or note
        if action == "skip":
            skipped_by.append(decision.reviewer)
        elif action == "flag":
            flagged = True
        elif action == "dispute":
            disputed = True
        elif action == "settle":
            counted = {decision.reviewer: label}
            flagged, disputed, settled = False, False, True
        elif action == "label":
            votes[decision.reviewer] = counted[decision.reviewer] = label
            flagged = False
    labels = set(counted.values())
    if disputed or len(labels) > 1:
        return Standing("conflict", "", votes, settled, skipped_by, note)
    status = "flagged" if flagged else "done" if labels else "open"
    return Standing(status, labels.pop() if labels else "", votes, settled, skipped_by, note)


def _proposal(prediction: dict[str, Any], given: dict[str, Any], relabelled: bool) -> Proposal:
    """A table's label stays whichever model is in use. A pseudo label gives way only to a retrained model."""
    is_pseudo = given.get("origin") == MODEL
    if not given.get("label") or (is_pseudo and relabelled):
        withheld = is_pseudo and not given["label"]
        return Proposal(prediction.get("label", ""), prediction.get("confidence", 0.0), MODEL, withheld=withheld)
    confidence = given["confidence"]
    if "probabilities" in prediction and (confidence is None or not is_pseudo):
        confidence = prediction["probabilities"][given["label"]]
    return Proposal(given["label"], confidence or 0.0, TABLE if given["origin"] == TABLE else MODEL, imported=True)
