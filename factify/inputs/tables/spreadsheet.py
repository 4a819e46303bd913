"""Writing CSV whose text a spreadsheet shows as text."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TextIO

from factify.errors import InputError
from factify.files import replacing

# Only our own exports have this column, so it also marks a table whose cells are guarded.
ORIGIN_COLUMN = "label_origin"
EXPORT_COLUMNS = (
    "Id",
    "claim",
    "claim_image",
    "document",
    "document_image",
    "Category",
    ORIGIN_COLUMN,
    "confidence",
    "note",
)
# With the mark, Excel reads the file as UTF-8.
ENCODING = "utf-8-sig"
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")


def guard(cell: object) -> object:
    """Puts an apostrophe before what would run as a formula. `unguard` is its exact inverse."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_row(file: TextIO, columns: Sequence[str], row: Mapping[str, object]) -> None:
    # All text is quoted, so that a spreadsheet set to another separator cannot split a cell into a formula.
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerow(guard(row.get(column, "")) for column in columns)


def write_table(
    path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]], encoding: str = ENCODING
) -> int:
    """Writes the whole table, or leaves what was there. Returns the number of rows."""
    count = 0
    with replacing(path) as draft, draft.open("w", encoding=encoding, newline="") as file:
        file.write(",".join(columns) + "\r\n")
        for row in rows:
            write_row(file, columns, row)
            count += 1
    return count


def refuse_overwriting(table: Path, out: Path) -> None:
    if table.exists() and out.exists() and out.samefile(table):
        raise InputError(f'The output "{out}" is the table itself; name another file.')
