"""A table sent from a browser, alone or in a zip with its pictures. It may name no other file, and no URL."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from factify.errors import InputError
from factify.inputs.archives import unpack
from factify.inputs.tables.locate import SIDES, ImageLocator, is_url
from factify.inputs.tables.rows import SUFFIXES, Row, read_rows


@dataclass(frozen=True)
class Upload:
    locator: ImageLocator
    count: int

    def rows(self) -> Iterator[Row]:
        return read_rows(self.locator.table)


def open_upload(path: Path, folder: Path, text_only: bool, most_rows: int, command: str) -> Upload:
    """Unpacks into the empty `folder` and reads the table through. `command` is what to run in its place."""
    table = table_in(path, folder)
    locator = ImageLocator(table, confined_to=folder, text_only=text_only)
    count = 0
    for count, row in enumerate(read_rows(table), 1):
        if count > most_rows:
            raise InputError(f"The table has over {most_rows:,} rows; split it, or run `{command}` on your computer.")
        links = (side for side in SIDES if is_url(getattr(row, f"{side}_image")) and not locator.kept_copy(row, side))
        if not text_only and any(links):
            raise InputError(
                f"Row {row.number} names a picture by URL, and this server fetches none; "
                f'run `{command}` on your computer, or tick "Judge the text alone".'
            )
    return Upload(locator, count)


@contextmanager
def own_table(path: Path, text_only: bool) -> Iterator[ImageLocator]:
    """A table or a zip named on the command line, whose cells may name any file or URL."""
    with tempfile.TemporaryDirectory(prefix="factify-") as folder:
        yield ImageLocator(table_in(path, Path(folder)), text_only=text_only)


def table_in(path: Path, folder: Path) -> Path:
    if path.suffix.lower() != ".zip":
        return path
    unpack(path, folder)
    return _only_table(folder, path.name)


def _only_table(folder: Path, name: str) -> Path:
    files = [path for path in folder.rglob("*") if path.is_file() and not path.name.startswith((".", "~$"))]
    tables = [path for path in files if path.suffix.lower() in SUFFIXES]
    # A text file beside a table is a read-me.
    tables = [path for path in tables if path.suffix.lower() != ".txt"] or tables
    if len(tables) != 1:
        raise InputError(f'"{name}" holds {len(tables)} tables; zip exactly one with its pictures.')
    return tables[0]
