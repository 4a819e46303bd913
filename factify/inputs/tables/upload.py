"""A table with the files that it names: sent from a browser, or named on the command line."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from factify.errors import InputError
from factify.inputs.archives import unpack
from factify.inputs.tables.layout import Layout
from factify.inputs.tables.locate import ImageLocator
from factify.inputs.tables.rows import SUFFIXES, USUAL, Row
from factify.inputs.tables.table import Table, TooManyRows, open_table

log = logging.getLogger("factify")


@dataclass(frozen=True)
class Upload:
    table: Table
    locator: ImageLocator

    @property
    def count(self) -> int:
        return self.table.count

    def rows(self) -> Iterator[Row]:
        return self.table.rows()


def open_upload(
    path: Path, folder: Path, text_only: bool, most_rows: int, command: str, layout: Layout = USUAL
) -> Upload:
    """A table that may name no link, and no file outside its zip. `command` is what to run for a longer one."""
    try:
        table = open_table(table_in(path, folder), layout, most_rows)
    except TooManyRows:
        raise InputError(
            f"The table has over {most_rows:,} rows; split it, or run `{command}` on your computer."
        ) from None
    return Upload(table, ImageLocator(table.path, confined_to=folder, text_only=text_only))


@contextmanager
def open_own(path: Path, text_only: bool = False, layout: Layout = USUAL) -> Iterator[Upload]:
    """A table or a zip on the user's own computer, whose cells may name any file or link. Its notes are logged."""
    with tempfile.TemporaryDirectory(prefix="factify-") as folder:
        table = open_table(table_in(path, Path(folder)), layout)
        for note in table.notes:
            log.warning("%s", note)
        yield Upload(table, ImageLocator(table.path, text_only=text_only))


def table_in(path: Path, folder: Path) -> Path:
    """The table itself or, for a zip, the one table in it, unpacked into the empty `folder`."""
    if path.suffix.lower() != ".zip":
        return path
    unpack(path, folder)
    return _only_table(folder, path.name)


def _only_table(folder: Path, name: str) -> Path:
    files = [path for path in folder.rglob("*") if path.is_file() and not path.name.startswith((".", "~$"))]
    tables = [path for path in files if path.suffix.lower() in SUFFIXES]
    # Beside a table, a text file is a read-me or a document, and a JSON file is its description.
    for lesser in (".txt", ".json"):
        tables = [path for path in tables if path.suffix.lower() != lesser] or tables
    if len(tables) != 1:
        raise InputError(f'"{name}" holds {len(tables)} tables; zip exactly one with its pictures.')
    return tables[0]
