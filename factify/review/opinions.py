"""What a table's row says about an item: a label, decisions, a flag or a note. Only what is new is recorded."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace

from factify.errors import InputError
from factify.inputs.pair import encodable
from factify.inputs.tables.rows import Row
from factify.labels import LABELS, labels_meant, pictures_match
from factify.review.item import Item, in_force, standing
from factify.review.records import GAP, IMPORT_ORDER, IMPORTED, MODEL, SIDES, TABLE, Record, decision, digest, new_uid

# Each exported action, with the labels that it may carry.
_ACTIONS = {"label": LABELS, "settle": LABELS, "dispute": ("", *LABELS), "flag": ("",), "note": ("",)}
_LAST_TIME = 1e10


def decisions_cell(item: Item) -> str:
    """The decisions that stand, as an export's `review_decisions`. A skip matters only for its note."""
    entries = []
    for record in in_force(item.history):
        action = "note" if record.body["action"] == "skip" else record.body["action"]
        if action != "note" or record.body["note"]:
            details = {"action": action, "label": record.body["label"], "note": record.body["note"], "at": record.at}
            entries.append({"reviewer": record.reviewer} | details)
    return json.dumps(entries, ensure_ascii=False) if entries else ""


@dataclass(frozen=True)
class Said:
    """`origin` is reviewer, conflict, model or table. `label` may be text-only, or empty."""

    label: str
    origin: str
    confidence: float | None
    decisions: list[Record]
    flagged: bool
    note: str

    @classmethod
    def read(cls, row: Row) -> "Said":
        label, origin = row.parsed_label() or "", row.label_origin.lower()
        if origin == "conflict" and label:
            origin = "reviewer"
        if origin not in ("reviewer", "conflict", MODEL):
            origin = TABLE
        confidence = _probability(row.confidence) if origin == MODEL and label in LABELS else None
        note = row.note if row.note.strip() else ""
        return cls(label, origin, confidence, _exported(row), row.review_status.lower() == "flagged", note)

    def agrees_with(self, label: str) -> bool:
        return bool(self.label) and label in labels_meant(self.label)

    def restored(self, item: Item) -> list[Record]:
        """The exported decisions that the item lacks, under their reviewers' names and times."""
        known = {_who_and_when(record) for record in item.decisions}
        return [
            replace(record, uid=digest(item.id, record.reviewer, repr(record.at)), item=item.id)
            for record in self.decisions
            if _who_and_when(record) not in known
        ]

    def clashes_with(self, item: Item) -> bool:
        """Whether the row brings a reviewer's label that goes against what was decided here."""
        now = item.standing
        is_decided = bool(now.label) or now.status == "conflict"
        return self._is_correction(item) and is_decided and not self._settles(item)

    def news(self, item: Item) -> Iterator[Record]:
        """The records that the row adds to an item, once its exported decisions are there."""
        if self._is_new_proposal(item):
            body = {"label": self._full_label(item), "origin": self.origin, "confidence": self.confidence}
            yield Record(new_uid(), "given", item.id, body=body)
        note = "" if any(record.body["note"] == self.note for record in item.decisions) else self.note
        for action, label in list(self._actions(item)) or ([("note", "")] if note else []):
            yield decision(new_uid(), item.id, IMPORTED, action, label, note, IMPORT_ORDER)
            note = ""

    def _actions(self, item: Item) -> Iterator[tuple[str, str]]:
        actions = {record.body["action"] for record in item.decisions}
        imported = [record.body["label"] for record in item.decisions if record.reviewer == IMPORTED]
        if self._is_correction(item):
            if self._settles(item):
                yield "settle", self._full_label(item)
            # A label that came in before has had its say, so the same table cannot reopen what was settled since.
            elif not any(map(self.agrees_with, imported)):
                yield "dispute" if self.clashes_with(item) else "label", self._full_label(item)
        elif self.origin == "conflict" and not actions & {"label", "settle", "dispute"}:
            yield "dispute", ""
        if self.flagged and "flag" not in actions:
            yield "flag", ""

    def _is_correction(self, item: Item) -> bool:
        """A reviewer's label that is neither the item's, nor the one that the row was exported with."""
        old_labels = (item.standing.label, standing(self.decisions).label)
        return self.origin == "reviewer" and bool(self.label) and not any(map(self.agrees_with, old_labels))

    def _settles(self, item: Item) -> bool:
        """Only someone who saw the whole disagreement can settle it."""
        seen = {_who_and_when(record) for record in self.decisions}
        opinions = [one for one in in_force(item.history) if one.body["action"] in ("label", "settle", "dispute")]
        return item.standing.status == "conflict" and all(_who_and_when(record) in seen for record in opinions)

    def _is_new_proposal(self, item: Item) -> bool:
        if self.origin == TABLE:
            return bool(self.label) and not self._is_given_already(item)
        if self.origin != MODEL or item.given.get("origin", MODEL) != MODEL:
            return False
        # A label that the item once had is an old export coming back.
        had = [record.body["label"] for record in item.history if record.kind in ("given", "prediction")]
        return not any(label == self.label or self.agrees_with(label) for label in had)

    def _is_given_already(self, item: Item) -> bool:
        if item.given.get("origin") != TABLE:
            return False
        # A text-only label gets its picture finding anew once a gap is filled.
        latest = [record.kind for record in item.history if record.kind in ("given", "picture")][-1]
        if latest == "picture":
            return bool(item.given["label"] == self._full_label(item))
        return self.agrees_with(item.given["label"])

    def _full_label(self, item: Item) -> str:
        """A text-only label takes its picture finding from the model."""
        if not self.label or self.label in LABELS:
            return self.label
        both_images = all(item.content[f"{side}_image"] not in ("", GAP) for side in SIDES)
        probabilities = item.prediction.get("probabilities", {})

        def likelihood(label: str) -> tuple[float, bool]:
            return probabilities.get(label, 0.0), pictures_match(label) is bool(pictures_match(item.proposal.label))

        return max(labels_meant(self.label, both_images), key=likelihood)


def _who_and_when(record: Record) -> tuple[str, float]:
    return record.reviewer, record.at


def _probability(cell: str) -> float | None:
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    return value if 0 <= value <= 1 else None


def _exported(row: Row) -> list[Record]:
    records = []
    try:
        for entry in json.loads(row.review_decisions or "[]"):
            if entry["label"] not in _ACTIONS[entry["action"]] or not 0 < entry["at"] < _LAST_TIME:
                raise ValueError
            reviewer, note = encodable(entry["reviewer"]), encodable(entry["note"])
            record = decision("", "", reviewer, entry["action"], entry["label"], note, IMPORT_ORDER)
            records.append(replace(record, at=float(entry["at"])))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise InputError(
            f"{row.place}: review_decisions is not as it was exported; put the cell back, or clear it."
        ) from None
    return records
