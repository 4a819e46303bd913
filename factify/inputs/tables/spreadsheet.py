"""Writing tables whose text a spreadsheet shows as text."""

import csv
import datetime
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import TextIO

from factify.errors import InputError
from factify.files import replacing
from factify.labels import LABELS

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
# A batch's results begin with these.
RESULT_COLUMNS = ("Id", "Category", *LABELS, "needs_review", "error")
# A longer cell breaks its row when Excel opens the file. Excel counts an emoji as two.
CELL_CHARACTERS = 32_767
SHEET_ROWS = 1_048_576
CUT_MARK = " [cut here to fit a spreadsheet]"
ERROR_VALUES = frozenset(
    "#N/A #REF! #VALUE! #DIV/0! #NAME? #NUM! #NULL! #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! #BUSY! #UNKNOWN! "
    "#PYTHON! #GETTING_DATA #ERROR!".split()
)
# With the mark, Excel reads the file as UTF-8.
ENCODING = "utf-8-sig"
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:[.,][0-9]+)?")
# XML cannot hold these characters, so Excel writes each as _xHHHH_. Text that already looks so is escaped too.
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def are_results(columns: Container[str]) -> bool:
    return all(name in columns for name in RESULT_COLUMNS[1:])


def fitted(text: str) -> str:
    units = text[: CELL_CHARACTERS + 1].encode("utf-16-le")
    if len(units) <= 2 * CELL_CHARACTERS:
        return text
    return units[: 2 * (CELL_CHARACTERS - len(CUT_MARK))].decode("utf-16-le", "ignore") + CUT_MARK


def guard(cell: object) -> object:
    """Puts an apostrophe before what would run as a formula. `unguard` undoes it exactly."""
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell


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
        file.write(",".join(map(_title, columns)) + "\r\n")
        for row in rows:
            write_row(file, columns, row)
            count += 1
    return count


def _title(name: str) -> str:
    """Our own names are written bare. A user's may be anything."""
    return name if name.isidentifier() else '"' + str(guard(name)).replace('"', '""') + '"'


def write_workbook(path: Path, widths: Mapping[str, int], rows: Iterable[Mapping[str, object]]) -> None:
    """As `write_table`, for xlsx. `widths` has each column with its width in characters."""
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Results")
    sheet.freeze_panes = "A2"
    for place, width in enumerate(widths.values(), 1):
        sheet.column_dimensions[get_column_letter(place)].width = width

    def cell(value: object) -> WriteOnlyCell:
        is_date = isinstance(value, datetime.date | datetime.time) and not getattr(value, "tzinfo", None)
        if is_date or isinstance(value, int | float | Decimal) or value in (None, ""):
            return WriteOnlyCell(sheet, None if value == "" else value)
        text = WriteOnlyCell(sheet, _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value)))
        # Or else openpyxl makes a formula of "=1+1".
        text.data_type = "s"
        return text

    header = [cell(name) for name in widths]
    for title in header:
        title.font = Font(bold=True)
    sheet.append(header)
    count = 1
    for row in rows:
        sheet.append([cell(row.get(name)) for name in widths])
        count += 1
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(widths))}{count}"
    with replacing(path) as draft:
        book.save(draft)


def refuse_overwriting(table: Path, out: Path) -> None:
    if table.exists() and out.exists() and out.samefile(table):
        raise InputError(f'The output "{out}" is the table itself; name another file.')
