"""Finds the sources in files, folders, zips, tables, feeds and links."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.archives import unpack
from factify.inputs.documents.read import READERS
from factify.inputs.fetch import is_link
from factify.inputs.pair import encodable
from factify.inputs.source import Source
from factify.inputs.tables.layout import Layout
from factify.inputs.tables.locate import PICTURE_SUFFIXES
from factify.inputs.tables.records import Record, Say, cell_text
from factify.inputs.tables.rows import SUFFIXES, records_in
from factify.sources import feeds
from factify.sources.offers import Offer, Offered, Problem, WholeTable, digest, offer_of
from factify.sources.reading import fetch_page, source_from_download, source_from_file
from factify.sources.table_rows import HEADER, Locator, TableRows, caption_of

# A text file is a document, whatever separators it holds.
TABLE_SUFFIXES = tuple(suffix for suffix in (*SUFFIXES, ".jsonld") if suffix not in READERS)


@dataclass(frozen=True)
class Gatherer:
    say: Say
    fact_checks: bool | None = None
    encoding: str | None = None
    # What comes through the app may name no file outside its own folder, and no private address.
    uploaded: bool = False
    _named: set[Path] = field(default_factory=set)

    def offers(self, what: Any) -> Iterator[Offered]:
        if hasattr(what, "notna"):
            what = what.astype(object).where(what.notna(), None).to_dict("records")
        if isinstance(what, str | os.PathLike | Source | Mapping):
            what = [what]
        if isinstance(what, bytes) or not isinstance(what, Iterable):
            raise InputError(f"Give a path, a link, a Source or rows to add, not {type(what).__name__}.")
        items = iter(what)
        for item in items:
            if isinstance(item, Mapping):
                yield from _or_problem("the rows", self._rows(chain([item], items)))
            elif isinstance(item, Source):
                yield offer_of(self._marked(_with_facts_as_text(item)), str(item.id))
            elif isinstance(item, str) and is_link(item):
                yield from _or_problem(item.strip(), self._link(item.strip()))
            elif isinstance(item, str | os.PathLike) and str(item):
                yield from _or_problem(str(item), self._path(Path(item).expanduser()))
            else:
                yield Problem(repr(item)[:80], "This is not a path, a link, a Source or a row.")

    def _path(self, path: Path) -> Iterator[Offered]:
        if not os.path.exists(path):
            raise InputError("No such file or folder was found; check its path.")
        path = Path(os.path.abspath(path))
        id = "" if self.uploaded and path.is_dir() else path.name if self.uploaded else str(path)
        confined_to = (path if path.is_dir() else path.parent) if self.uploaded else None
        yield from self._folder(path, id, confined_to) if path.is_dir() else self._file(path, id, confined_to)

    def _folder(self, folder: Path, id: str, confined_to: Path | None, unpack_zips: bool = True) -> Iterator[Offered]:
        files = sorted(_files_in(folder), key=_tables_then_documents_then_pictures)
        if not files:
            raise InputError("It holds no file.")
        pictures = {path.with_suffix(""): path for path in files if path.suffix.lower() in PICTURE_SUFFIXES}
        for path in files:
            name = str(Path(id, path.relative_to(folder)))
            if path.suffix.lower() == ".zip" and not unpack_zips:
                yield Problem(name, "A zip inside a zip is not opened; add it by itself.")
            elif path.resolve() not in self._named:
                picture = pictures.get(path.with_suffix("")) if path.suffix.lower() in READERS else None
                yield from _or_problem(name, self._file(path, name, confined_to, picture))

    def _file(self, path: Path, id: str, confined_to: Path | None, picture: Path | None = None) -> Iterator[Offered]:
        suffix = path.suffix.lower()
        if suffix == ".zip":
            with tempfile.TemporaryDirectory(prefix="factify-") as folder:
                unpack(path, Path(folder))
                yield from self._folder(Path(folder), id, Path(folder), unpack_zips=False)
        elif suffix in TABLE_SUFFIXES:
            yield from self._table(path, encodable(id), confined_to)
        elif suffix in PICTURE_SUFFIXES:
            offered = offer_of(Source(id, caption_of(path.name), path.name, document_image=path, fact_check=False), id)
            yield replace(offered, replaces=not self.uploaded) if isinstance(offered, Offer) else offered
        elif suffix in READERS:
            yield self._document(path, encodable(id), picture)
        else:
            kinds = ", ".join((*READERS, *TABLE_SUFFIXES, ".zip"))
            raise InputError(f"This kind of file is not read; use a picture, or one of {kinds}.")

    def _document(self, path: Path, id: str, picture: Path | None) -> Offer:
        def read() -> Source:
            source = source_from_file(path, self.encoding)
            return self._marked(replace(source, id=id, document_image=picture or source.document_image))

        if picture:
            self._named.add(picture.resolve())
        fingerprint = digest(_hash(path), picture and _hash(picture), self.fact_checks, self.encoding)
        return Offer(id, fingerprint, id, read, replaces=not self.uploaded)

    def _table(self, path: Path, id: str, confined_to: Path | None) -> Iterator[Offered]:
        with path.open("rb") as file:
            opening = file.read(feeds.OPENING_BYTES)
        if path.suffix.lower() in feeds.SUFFIXES and feeds.is_feed(opening):
            if path.stat().st_size > feeds.FEED_BYTES:
                raise InputError(f"The feed is over {feeds.FEED_BYTES // limits.MEGABYTE} MB; split it.")
            yield from self._feed(path.read_bytes(), path.name, id)
            return
        rows = TableRows(path.name, id, Locator(path, confined_to, named=self._named), self.fact_checks, self.say)
        whole = True
        for offered in rows.offers(records_in(path, Layout(self.encoding, any_of=HEADER), self.say)):
            whole = whole and not isinstance(offered, Problem)
            yield offered
        # Two uploads of one name need not be the same table.
        if whole and not self.uploaded:
            yield WholeTable(f"{id}#")

    def _rows(self, rows: Iterable[Any]) -> Iterator[Offered]:
        records = (
            Record(number, {str(name): value for name, value in row.items()})
            if isinstance(row, Mapping)
            else Record(number, {}, "The row is not a dictionary.")
            for number, row in enumerate(rows, 1)
        )
        return TableRows("the rows", "row", Locator(Path("rows")), self.fact_checks, self.say).offers(records)

    def _feed(self, data: bytes, name: str, id: str) -> Iterator[Offered]:
        for number, source in enumerate(feeds.feed_sources(data, name), 1):
            place = f"{name}, review {number}"
            yield offer_of(source, place, id) if source.document else Problem(place, "It names no claim.")

    def _link(self, url: str) -> Iterator[Offered]:
        page = fetch_page(url, self.uploaded)
        if feeds.is_feed(page.data[: feeds.OPENING_BYTES]):
            yield from self._feed(page.data, url, url)
        else:
            yield offer_of(self._marked(source_from_download(url, page, self.uploaded)), url)

    def _marked(self, source: Source) -> Source:
        return source if self.fact_checks is None else replace(source, fact_check=self.fact_checks)


def _with_facts_as_text(source: Source) -> Source:
    """A program may well give a number as an id, a date object, or None."""
    facts: dict[str, Any] = {
        name: cell_text(getattr(source, name)) for name in ("id", "title", "url", "date", "rating")
    }
    return replace(source, **facts)


def _or_problem(place: str, offers: Iterator[Offered]) -> Iterator[Offered]:
    try:
        yield from offers
    except (InputError, OSError) as error:
        yield Problem(encodable(place), encodable(str(error)))


def _files_in(folder: Path) -> Iterator[Path]:
    """All but hidden files, Office's lock files, and the folder of scripts that a browser saves beside a page."""
    for parent, folders, names in os.walk(folder):
        of_pages = {f"{Path(name).stem}_files" for name in names if name.lower().endswith((".html", ".htm"))}
        folders[:] = [name for name in folders if not name.startswith(".") and name not in of_pages]
        paths = (Path(parent, name) for name in names if not name.startswith((".", "~$", "Thumbs.db", "desktop.ini")))
        yield from filter(Path.is_file, paths)


def _tables_then_documents_then_pictures(path: Path) -> tuple[bool, bool, Path]:
    return path.suffix.lower() not in TABLE_SUFFIXES, path.suffix.lower() in PICTURE_SUFFIXES, path


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
