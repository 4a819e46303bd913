"""Brings rows into the store, with a model's verdict for those that need one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from factify.checker import WINDOW, Checker
from factify.errors import InputError
from factify.inputs.pair import Pair
from factify.inputs.tables.locate import ImageLocator
from factify.inputs.tables.rows import Row
from factify.inputs.tables.texts import with_texts
from factify.parallel import in_parallel
from factify.review import identity
from factify.review.entries import Entry, read_entry
from factify.review.item import Item
from factify.review.pictures import stored_picture
from factify.review.predictions import prediction
from factify.review.records import GAP, MODEL, SIDES, TABLE, Record, digest, new_uid
from factify.review.store import Store
from factify.verdict import Verdict

REASONS_SHOWN = 5
# Stands as the reviewer of an item that a person sent by hand, which the backup copies ahead of an import.
FROM_CHECK = "(check)"


@dataclass
class ImportReport:
    """A row is added, updated, known or left out with a problem. The lists hold a sentence for each case."""

    added: int = 0
    updated: int = 0
    known: int = 0
    filled: int = 0
    gaps: list[str] = field(default_factory=list)
    clashes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return self.added + self.updated + self.known + len(self.problems)

    @property
    def needs_attention(self) -> bool:
        return bool(self.clashes or self.problems)

    def __str__(self) -> str:
        updated = f", {self.updated:,} updated" if self.updated else ""
        sentences = [f"{self.added:,} added{updated}, {self.known:,} already there."]
        if self.filled:
            sentences.append(f"Missing pictures that were filled in: {self.filled:,}.")
        for heading, reasons in (
            ("Labels that clash", self.clashes),
            ("Pictures that could not be had, and show as gaps", self.gaps),
            ("Rows left out", self.problems),
        ):
            if reasons:
                sentences += [f"{heading}: {len(reasons):,}.", *reasons[:REASONS_SHOWN]]
        return " ".join(sentences)


def import_rows(
    store: Store, rows: Iterable[Row], locator: ImageLocator, checker: Callable[[], Checker]
) -> Iterator[ImportReport]:
    """Yields the running totals. `checker` is called only if a row needs the model."""
    run = _Import(store)
    entries = in_parallel(lambda row: read_entry(store, with_texts(row, locator), locator), rows)
    while window := list(islice(entries, WINDOW)):
        run.judge([entry for entry in window if isinstance(entry, Entry)], checker)
        run.record(window)
        yield run.report


def import_checked(
    store: Store, checked: Iterable[tuple[Row, Verdict]], locator: ImageLocator, model: str
) -> ImportReport:
    """Adds rows that `model` has just checked. A Category that is no label, such as a topic, is passed over."""

    def with_verdict(row_and_verdict: tuple[Row, Verdict]) -> Entry | InputError:
        row, verdict = row_and_verdict
        try:
            row.parsed_label()
        except InputError:
            row = replace(row, label="", label_origin="")
        entry = read_entry(store, row, locator)
        return replace(entry, verdict=verdict, model=model) if isinstance(entry, Entry) else entry

    run = _Import(store)
    entries = in_parallel(with_verdict, checked)
    while window := list(islice(entries, WINDOW)):
        run.record(window)
    return run.report


def import_one(
    store: Store, claim: str, document: str, images: Sequence[bytes | None], verdict: Verdict, model: str
) -> bool:
    """Adds a pair that was just checked. False if it was there already."""
    entry = Entry.of_texts(Row(1, digest(claim, document)[:6], claim=claim, document=document, has_id=False))
    entry.verdict, entry.model = verdict, model
    for side, data in zip(SIDES, images, strict=True):
        if data:
            entry.add_picture(store, side, data)
    run = _Import(store, sender=FROM_CHECK)
    run.record([entry])
    return bool(run.report.added)


class _Import:
    """One table's way into the store."""

    def __init__(self, store: Store, sender: str = "") -> None:
        self.store, self.sender = store, sender
        self.report = ImportReport()
        # The items that rows of this table have turned out to be, each with the first such row's place.
        self._met: dict[str, str] = {}

    def judge(self, entries: Sequence[Entry], checker: Callable[[], Checker]) -> None:
        """Gives a verdict to those that need one. The store is not locked meanwhile."""
        matches = [(entry, self._match(entry)) for entry in entries]
        if wanting := [(entry, item) for entry, item in matches if _needs_verdict(entry, item)]:
            model = checker()
            verdicts = model.judge([self._pair(entry, item) for entry, item in wanting])
            for (entry, _), verdict in zip(wanting, verdicts, strict=True):
                entry.verdict, entry.model = verdict, model.name

    def record(self, entries: Sequence[Entry | InputError]) -> None:
        with self.store.transaction():
            for entry in entries:
                if isinstance(entry, InputError):
                    self.report.problems.append(str(entry))
                elif item := self._match(entry):
                    self._update(entry, item)
                else:
                    self._add(entry)

    def _match(self, entry: Entry) -> Item | None:
        candidates = self.store.items_like(entry.content)
        if same := [item for item in candidates if identity.same_pictures(item.content, entry.content)]:
            # Filling a gap must not make a second copy of an item that is whole.
            return min(same, key=lambda item: len(identity.found_pictures(item.content, entry.content)))
        for item in candidates:
            if item.id not in self._met and identity.same_but_for_gaps(item.content, entry.content, entry.row.has_id):
                return item
        return None

    def _pair(self, entry: Entry, item: Item | None) -> Pair:
        images = dict(entry.images)
        for side in entry.gaps:
            if item and (image := stored_picture(self.store, item.content[f"{side}_image"])):
                images[side] = image
        return Pair(entry.row.claim, entry.row.document, *map(images.get, SIDES))

    def _add(self, entry: Entry) -> None:
        item_id = identity.new_id(entry.content)
        # An item whose gap has been filled keeps the id that it had with the gap.
        if self.store.record(item_id):
            item_id = new_uid()
        records = [Record(item_id, "item", item_id, self.sender, entry.content)]
        if entry.verdict:
            records.append(prediction(item_id, entry.verdict, entry.model))
        self._take_opinions(entry, self._appended(item_id, records))
        self.report.added += 1
        self.report.gaps += entry.gaps.values()

    def _update(self, entry: Entry, item: Item) -> None:
        records = []
        if found := identity.found_pictures(item.content, entry.content):
            records.append(Record(new_uid(), "picture", item.id, body=found))
            self.report.filled += len(records[0].files)
        if entry.verdict and _needs_new_verdict(entry, item):
            records.append(prediction(item.id, entry.verdict, entry.model))
        if len(self._take_opinions(entry, self._appended(item.id, records)).history) > len(item.history):
            self.report.updated += 1
        else:
            self.report.known += 1
        self.report.gaps += [reason for side, reason in entry.gaps.items() if item.content[f"{side}_image"] == GAP]

    def _take_opinions(self, entry: Entry, item: Item) -> Item:
        said, where = entry.said, entry.row.place
        if item.id in self._met and said.origin == TABLE == item.given.get("origin"):
            if said.label and not said.agrees_with(item.given["label"]):
                first = f"{self._met[item.id]} is the same pair with {item.given['label']}, which is kept"
                self.report.clashes.append(f"{where} says {said.label}, but {first}.")
            said = replace(said, label="")
        self._met.setdefault(item.id, where)
        before = self._appended(item.id, said.restored(item)) if said.decisions else item
        news = list(said.news(before))
        after = self._appended(item.id, news) if news else before
        waits = 'the conflict waits under "Disagreements to settle"'
        if said.clashes_with(before):
            decided = before.standing.label or "otherwise"
            outcome = waits if after.standing.status == "conflict" else "that decision stands"
            self.report.clashes.append(f"{where} says {said.label}, but a reviewer decided {decided}; {outcome}.")
        elif item.standing.label and after.standing.status == "conflict":
            self.report.clashes.append(f"{where} brings decisions against {item.standing.label}; {waits}.")
        return after

    def _appended(self, item_id: str, records: Sequence[Record]) -> Item:
        self.store.append(records)
        [item] = self.store.items([item_id])
        return item


def _needs_verdict(entry: Entry, item: Item | None) -> bool:
    if item and _needs_new_verdict(entry, item):
        return True
    # An item that matches by its Id alone may yet be taken by an earlier row.
    is_known = item is not None and identity.same_pictures(item.content, entry.content)
    return not is_known and entry.said.confidence is None


def _needs_new_verdict(entry: Entry, item: Item) -> bool:
    """A picture has been found, or the row's label needs a probability that the item's verdict does not give."""
    said = entry.said
    needs_probability = (said.origin == TABLE and said.label) or (said.origin == MODEL and said.confidence is None)
    lacks_probability = bool(needs_probability) and "probabilities" not in item.prediction
    return lacks_probability or bool(identity.found_pictures(item.content, entry.content))
