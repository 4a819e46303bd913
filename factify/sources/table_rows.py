"""Sources from the rows of a table, under the names that such columns usually have."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from factify.errors import InputError
from factify.inputs.fact_checks import is_archive, is_brief
from factify.inputs.fetch import fetch_image, is_link
from factify.inputs.source import Source
from factify.inputs.tables.layout import Layout, plain_name
from factify.inputs.tables.locate import ImageLocator
from factify.inputs.tables.records import Record, Say, cell_text
from factify.inputs.tables.rows import Row
from factify.inputs.tables.spreadsheet import ERROR_VALUES
from factify.inputs.tables.texts import with_texts
from factify.sources.dates import iso_date
from factify.sources.offers import Offered, Problem, offer_of
from factify.sources.reading import source_from_link

# Of two columns for one field, the earlier name here is read.
COLUMNS = {
    "id": ("id",),
    "document": ("document", "text", "body", "content", "article", "fulltext", "abstract", "summary"),
    "claim": ("claim", "claimreviewed", "statement"),
    "title": ("title", "headline"),
    "url": ("url", "link"),
    "date": ("date", "published", "datepublished", "publishedat", "publicationdate"),
    "rating": ("rating", "verdict", "ruling"),
    "picture": ("documentimage", "image", "picture", "photo", "imageurl"),
}
# Any one of these is enough to make a source.
HEADER = (*COLUMNS["document"], *COLUMNS["claim"], *COLUMNS["url"], "documentimage")
SAMPLE_ROWS = 500
ARCHIVE_NOTE = (
    'The rows of "{}" read like summaries of earlier fact-checks, so they will show as "checked before" and never '
    "count as support. If they are not, add the table again as ordinary sources."
)


@dataclass(frozen=True)
class Locator(ImageLocator):
    """Remembers the files that cells have named, so that a folder does not add them a second time."""

    named: set[Path] = field(default_factory=set)

    def file(self, cell: str, what: str) -> Path:
        path = super().file(cell, what)
        self.named.add(path.resolve())
        return path


@dataclass(frozen=True)
class TableRows:
    name: str
    # What the id of a row that has none starts with.
    prefix: str
    locator: Locator
    fact_checks: bool | None
    say: Say

    def offers(self, records: Iterable[Record]) -> Iterator[Offered]:
        rows = ((record, _fields(record.cells)) for record in records)
        filled = ((record, cells) for record, cells in rows if record.problem or any(map(str.strip, cells.values())))
        sample = list(islice(filled, SAMPLE_ROWS))
        if not any(cells.keys() & {"document", "claim", "url", "picture"} for _, cells in sample):
            raise Layout(any_of=HEADER).no_header(self.name)
        texts = [Source("", cells.get("document", ""), cells.get("title", "")) for _, cells in sample]
        if archive := self.fact_checks is None and is_archive(texts):
            self.say(ARCHIVE_NOTE.format(self.name))
        for record, cells in chain(sample, filled):
            place = f"{self.name}, {f'{record.sheet}, ' if record.sheet else ''}row {record.number}"
            try:
                source = self._source(record, cells)
            except InputError as error:
                yield Problem(place, str(error))
                continue
            if archive and is_brief(source):
                source = replace(source, fact_check=True)
            yield offer_of(source, place, self.prefix)

    def _source(self, record: Record, cells: Mapping[str, str]) -> Source:
        if record.problem:
            raise InputError(record.problem)
        facts: dict[str, Any] = {
            name: text for name in ("title", "url", "date", "rating") if (text := cells.get(name, "").strip())
        }
        if "date" in facts and not iso_date(facts["date"]):
            self.say(f'Some dates in "{self.name}" could not be read, and are left out; write them as 2024-03-31.')
        source = replace(self._text(cells), id=cells.get("id", "").strip(), **facts)
        if picture := cells.get("picture", "").strip():
            source = replace(source, document_image=self._picture(picture))
        return source if self.fact_checks is None else replace(source, fact_check=self.fact_checks)

    def _text(self, cells: Mapping[str, str]) -> Source:
        document, claim, link = (cells.get(name, "") for name in ("document", "claim", "url"))
        if document.strip() in ERROR_VALUES:
            raise InputError(f"The document is the spreadsheet error {document.strip()}; mend its formula.")
        if is_link(document):
            return source_from_link(document, self._is_upload)
        if document.strip():
            row = with_texts(Row(0, "", claim="unused", document=document), self.locator)
            if row.problem:
                raise InputError(row.problem)
            # A fact-check is found by the claim that it rates.
            return Source("", row.document, title=claim if cells.get("rating") else "")
        if claim.strip():
            return Source("", claim, fact_check=True)
        if picture := cells.get("picture", "").strip():
            return Source("", cells.get("title", "").strip() or caption_of(picture))
        return source_from_link(link, self._is_upload) if is_link(link) else Source("", "")

    def _picture(self, cell: str) -> Path | None:
        if not is_link(cell):
            return self.locator.file(cell, "document image")
        return fetch_image(cell, "document image", self._is_upload)

    @property
    def _is_upload(self) -> bool:
        return self.locator.confined_to is not None


def caption_of(picture: str) -> str:
    """The text of a source that is only a picture."""
    return f"A picture named {Path(picture).name}"


def _fields(cells: Mapping[str, Any]) -> dict[str, str]:
    return {name: cell_text(cells[column]) for name, column in _columns(tuple(cells)).items()}


@functools.lru_cache(64)
def _columns(header: tuple[str, ...]) -> dict[str, str]:
    present = {plain_name(column): column for column in reversed(header)}
    found = {name: [present[one] for one in spellings if one in present] for name, spellings in COLUMNS.items()}
    return {name: columns[0] for name, columns in found.items() if columns}
