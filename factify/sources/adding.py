"""Works out what is new in the sources on offer, and stores it a little at a time."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from factify.errors import InputError
from factify.inputs.images import read_image, to_jpeg
from factify.sources import encoders
from factify.sources.offers import Offer, Offered, Problem, WholeTable, digest
from factify.sources.passages import cut, under_title
from factify.sources.store import Entry, Store
from factify.wording import printable

# Sources are saved once this many passages or seconds have gathered, which is all that a kill can cost.
BATCH_PASSAGES, BATCH_SECONDS = 128, 2
# About 300 pages. The rest of a longer source is found by its words alone.
EMBEDDED_PASSAGES = 2_500
PICTURE_SIDE = 1024
PROBLEMS_SHOWN = 20
SAME_NAME_NOTE = "A file has the name of another source. Both are kept; if it is a new version, remove the old one."


@dataclass
class AddReport:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    # Rows with no id or link that their table no longer has.
    removed: int = 0
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def done(self) -> int:
        return self.added + self.updated + self.unchanged + len(self.problems)

    @property
    def summary(self) -> str:
        counts = {"updated": self.updated, "unchanged": self.unchanged, "removed": self.removed}
        counts["could not be added"] = len(self.problems)
        others = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
        return f"{self.added:,} source{'s' * (self.added != 1)} added{others}."

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def __str__(self) -> str:
        lines = [self.summary, *self.notes, *map(str, self.problems[:PROBLEMS_SHOWN])]
        if (more := len(self.problems) - PROBLEMS_SHOWN) > 0:
            lines.append(f"{more:,} more could not be added.")
        return "\n".join(map(printable, lines))


def add_all(store: Store, offers: Iterable[Offered], report: AddReport) -> Iterator[AddReport]:
    """Yields the report each time that all it counts has been saved."""
    seen: dict[str, str] = {}
    batch: list[Entry] = []
    passages, saved_at = 0, time.monotonic()
    for offer in offers:
        if isinstance(offer, Problem):
            report.problems.append(offer)
        elif isinstance(offer, WholeTable):
            # The rows that replace them are saved first.
            _save(store, batch)
            report.removed += store.remove([id for id in store.ids_from(offer.prefix) if id not in seen])
        elif entry := _entry_if_new(store, offer, seen, report):
            batch.append(entry)
            passages += len(entry.passages)
        if passages >= BATCH_PASSAGES or time.monotonic() - saved_at > BATCH_SECONDS:
            _save(store, batch)
            yield report
            passages, saved_at = 0, time.monotonic()
    _save(store, batch)
    yield report


def _entry_if_new(store: Store, offer: Offer, seen: dict[str, str], report: AddReport) -> Entry | None:
    try:
        id = offer.id
        if seen.get(id, offer.fingerprint) != offer.fingerprint:
            if offer.id_is_unique:
                raise InputError(f'An earlier source has the id "{id[:200]}" too; give each its own.')
            id = f"{id}#{digest(offer.read().document)[:12]}"
        if not offer.replaces and store.fingerprint(id) not in (None, offer.fingerprint):
            id = f"{id}#{offer.fingerprint[:12]}"
            report.note(SAME_NAME_NOTE)
        repeated, stored = id in seen, store.fingerprint(id)
        seen[id] = offer.fingerprint
        if repeated or stored == offer.fingerprint:
            report.unchanged += 1
            return None
        entry = _entry(id, offer)
    except (InputError, OSError) as error:
        report.problems.append(Problem(offer.place, str(error)))
        return None
    report.added += stored is None
    report.updated += stored is not None
    return entry


def _entry(id: str, offer: Offer) -> Entry:
    """All but the vectors, which are quicker to make for many sources at once."""
    source = replace(offer.read(), id=id)
    passages = [source.document[start:end] for start, end in cut(source.document)]
    if not source.document_image:
        return Entry(source, offer.fingerprint, passages, [])
    from factify.sources.landmarks import landmarks_of

    picture = read_image(source.document_image, "document image")
    source = replace(source, document_image=to_jpeg(picture, PICTURE_SIDE))
    return Entry(source, offer.fingerprint, passages, [], landmarks_of(picture))


def _save(store: Store, batch: list[Entry]) -> None:
    if not batch:
        return
    texts = [[under_title(one.source.title, text) for text in one.passages[:EMBEDDED_PASSAGES]] for one in batch]
    vectors = iter(encoders.stored_vectors([text for own in texts for text in own]))
    store.save([replace(one, vectors=[next(vectors) for _ in own]) for one, own in zip(batch, texts, strict=True)])
    batch.clear()
