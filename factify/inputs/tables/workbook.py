"""The visible sheets of an Excel workbook, as a person sees them."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from factify.errors import FactifyError, InputError
from factify.inputs import limits
from factify.inputs.archives import open_zip
from factify.inputs.tables.layout import Layout
from factify.inputs.tables.records import HEADER_SEARCH_ROWS, GridRow, Record, Say, names_in, under_header

_MERGED = re.compile(rb"""mergeCell ref=["']([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})["']""")


def workbook_records(path: Path, layout: Layout, say: Say) -> Iterator[Record]:
    with open_zip(path, limits.UNPACKED_BYTES) as archive, path.open("rb") as file:
        try:
            with warnings.catch_warnings():
                # They are about styles and extensions, which no cell's value depends on.
                warnings.simplefilter("ignore", UserWarning)
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            headers = _find_headers(book, layout, path.name, say)
            if any(name.startswith("xl/media/") for name in archive.namelist()):
                say("Pictures placed in the workbook are not read; name their files in a claim_image column instead.")
            for title, above in headers.items():
                rows = islice(_rows(book[title], archive), above, None)
                for record in under_header(next(rows).cells, rows, layout, path.name):
                    yield record._replace(sheet=title if len(headers) > 1 else "")
        except FactifyError:
            raise
        # What openpyxl lets through from a damaged part, at whichever row the damage begins.
        except (LookupError, OSError, SyntaxError, TypeError, ValueError, AttributeError):
            raise InputError(f'"{path.name}" is not a whole Excel workbook; save it again.') from None


def _find_headers(book: Any, layout: Layout, table: str, say: Say) -> dict[str, int]:
    """For each sheet to be read, the number of rows above its header."""
    headers, skipped = {}, []
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            skipped.append(f'"{sheet.title}" (hidden)')
            continue
        # Many programs write a wrong size, which would cut rows off.
        sheet.reset_dimensions()
        top = [names_in(cells) for cells in islice(sheet.values, HEADER_SEARCH_ROWS)]
        if any(map(layout.is_header, top)):
            headers[sheet.title] = top.index(max(top, key=layout.header_rank))
        elif any(map(any, top)):
            skipped.append(f'"{sheet.title}" (it lacks the columns)')
    passed_over = f" Skipped: {', '.join(skipped)}." if skipped else ""
    if not headers:
        raise layout.no_header(table, passed_over if len(book.worksheets) > 1 else "")
    if skipped or len(headers) > 1:
        titles = ", ".join(f'"{title}"' for title in headers)
        say(f"Sheets read: {titles}.{passed_over}")
    return headers


def _rows(sheet: Any, archive: zipfile.ZipFile) -> Iterator[GridRow]:
    """A cell that is merged down several rows, such as one document for several claims, stands in each."""
    last_rows = _merged_down(archive, sheet._worksheet_path)
    carried: dict[int, tuple[int, Any]] = {}
    for number, values in enumerate(sheet.values, 1):
        cells = [unescape(value) if isinstance(value, str) else value for value in values]
        carried = {column: merge for column, merge in carried.items() if merge[0] >= number}
        if any(cell is not None for cell in cells):
            for column, (_, value) in carried.items():
                cells += [None] * (column - len(cells))
                cells[column - 1] = value
        for column, value in enumerate(cells, 1):
            if (number, column) in last_rows:
                carried[column] = last_rows[number, column], value
        yield GridRow(number, cells)


def _merged_down(archive: zipfile.ZipFile, part: str) -> dict[tuple[int, int], int]:
    """Each merge's last row, by its first row and column. openpyxl gives these only for a sheet held whole."""
    last_rows, text = {}, b""
    with archive.open(part) as file:
        while piece := file.read(2**20):
            text = text[-50:] + piece
            for cells in _MERGED.findall(text):
                left, top, _, bottom = range_boundaries(cells.decode())
                last_rows[top, left] = bottom
    return last_rows
