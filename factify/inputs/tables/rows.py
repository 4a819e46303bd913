"""Tables of pairs: delimited text, Excel, JSON Lines and Parquet, in either Factify layout or our own."""

import csv
import functools
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer

from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.archives import open_zip
from factify.inputs.pair import encodable
from factify.inputs.tables.spreadsheet import ORIGIN_COLUMN, unguard
from factify.labels import parse_label

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".ndjson", ".parquet")
SEPARATORS = ",\t;|"
# How far down a header is looked for, below a title or notes.
HEADER_SEARCH_ROWS = 30
_FIELDS: tuple[str, ...] = (
    "id",
    "claim",
    "document",
    "claim_image",
    "document_image",
    "claim_ocr",
    "document_ocr",
    "label",
)
_FIELDS += (ORIGIN_COLUMN, "confidence", "group", "note", "evidence", "at_fault")
_COLUMNS = {name.replace("_", ""): name for name in _FIELDS} | {"category": "label"}

Records = Iterator[tuple[int, Mapping[str, Any]]]


@dataclass(frozen=True)
class Row:
    """One row, as text. `problem` says why its cells cannot be trusted, if they cannot."""

    number: int
    id: str
    claim: str = ""
    document: str = ""
    claim_image: str = ""
    document_image: str = ""
    label: str = ""
    label_origin: str = ""
    confidence: str = ""
    group: str = ""
    note: str = ""
    problem: str = ""
    # For training: the document's deciding words and the claim's words at fault, a quotation a line.
    evidence: str = ""
    at_fault: str = ""

    @property
    def is_pseudo(self) -> bool:
        return self.label_origin.lower() == "model"

    def parsed_label(self) -> str | None:
        return parse_label(self.label, f"row {self.number}") if self.label else None


def read_rows(path: str | Path) -> Iterator[Row]:
    """Streams the rows that hold anything. Row numbers are those that a spreadsheet shows."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f'The table "{path}" was not found; check its path.')
    if path.stat().st_size > limits.TABLE_BYTES:
        raise InputError(f'The table "{path.name}" is over {limits.TABLE_BYTES // limits.MEGABYTE:,} MB; split it.')
    readers = {".xlsx": _excel, ".parquet": _parquet, ".jsonl": _json_lines, ".ndjson": _json_lines}
    return rows_of(readers.get(path.suffix.lower(), _delimited)(path), path.name)


def rows_of(records: Records, name: str) -> Iterator[Row]:
    count = 0
    seen: set[str] = set()
    for number, record in records:
        cells = {field: _text(value) for key, value in record.items() if (field := _column(key))}
        if not any(cell.strip() for cell in cells.values()) and "" not in record:
            continue
        count += 1
        seen |= cells.keys()
        if count == HEADER_SEARCH_ROWS and not _is_header(seen):
            break
        texts = {}
        for side in ("claim", "document"):
            typed, recognised = cells.pop(side, ""), cells.pop(f"{side}_ocr", "")
            texts[side] = typed if typed.strip() else recognised
        cells = {field: cell if field == "note" else cell.strip() for field, cell in cells.items()}
        yield Row(number, cells.pop("id", "") or str(count), **texts, **cells, problem=record.get("", ""))
    if not count:
        raise InputError(f'The table "{name}" has no rows; add at least one claim with its document.')
    if not _is_header(seen):
        raise _no_header(name)


def decode(path: Path) -> charset_normalizer.CharsetMatch:
    match = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"]).best()
    if match is None:
        raise InputError(f'"{path.name}" is not text that can be read; save it as UTF-8.')
    return match


def _lines(path: Path, encoding: str) -> Iterator[str]:
    with path.open(encoding=encoding, newline="") as file:
        yield next(file, "").removeprefix("\ufeff")
        yield from file


def _delimited(path: Path) -> Records:
    encoding = decode(path).encoding
    csv.field_size_limit(2**31 - 1)
    for above, line in enumerate(islice(_lines(path, encoding), HEADER_SEARCH_ROWS)):
        for separator in SEPARATORS:
            if _is_header(map(_column, next(csv.reader([line[:100_000]], delimiter=separator), []))):
                lines = islice(_lines(path, encoding), above, None)
                return _grid(_cells(lines, separator, above), path.name)
    raise _no_header(path.name)


def _cells(lines: Iterator[str], separator: str, above: int) -> Iterator[tuple[int, Sequence[Any]]]:
    ended = False

    def watched() -> Iterator[str]:
        nonlocal ended
        yield from lines
        ended = True

    for number, cells in enumerate(csv.reader(watched(), delimiter=separator, skipinitialspace=True), above + 1):
        # Only a cell that is still open makes the reader ask for a line past the last.
        if ended:
            raise InputError(f"row {number}: a quotation mark is never closed; close it, or double it if it is text.")
        yield number, cells


def _excel(path: Path) -> Records:
    import openpyxl

    try:
        with open_zip(path, limits.UNPACKED_BYTES):
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (KeyError, OSError, SyntaxError):
        raise InputError(f'"{path.name}" is not an Excel workbook that can be read; save it again.') from None
    try:
        for sheet in book.worksheets:
            sheet.reset_dimensions()
            for above, cells in enumerate(islice(sheet.values, HEADER_SEARCH_ROWS)):
                if _is_header(map(_column, cells)):
                    yield from _grid(islice(enumerate(sheet.values, 1), above, None), path.name, ragged=True)
                    return
        raise _no_header(path.name)
    finally:
        book.close()


def _grid(rows: Iterator[tuple[int, Sequence[Any]]], name: str, ragged: bool = False) -> Records:
    names = [_text(cell).strip() for cell in next(rows)[1]]
    header = [_column(cell) for cell in names]
    if "id" not in header and names[0].lower() in ("", "unnamed: 0"):
        header[0] = "id"
    if twice := next((field for field in header if field and header.count(field) > 1), None):
        raise InputError(f'The table "{name}" has two columns for "{twice}"; remove or rename one.')
    for number, cells in rows:
        if [_text(cell).strip() for cell in cells] == names:
            continue
        record = {field: cell for field, cell in zip(header, cells, strict=False) if field}
        if ORIGIN_COLUMN in header:
            record = {field: unguard(_text(cell)) for field, cell in record.items()}
        if not ragged and any(cell.strip() for cell in cells[len(header) :]):
            record[""] = "The row has more cells than the header; put text that holds the separator in quotes."
        yield number, dict.fromkeys(filter(None, header), "") | record


def _json_lines(path: Path) -> Records:
    for number, line in enumerate(_lines(path, decode(path).encoding), 1):
        if line.strip():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if isinstance(record, dict):
                yield number, {key: value for key, value in record.items() if key}
            else:
                yield number, {"": "The line is not one JSON object; write one object a line."}


def _parquet(path: Path) -> Records:
    import pyarrow
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(path).iter_batches(batch_size=256)
        yield from enumerate((record for batch in batches for record in batch.to_pylist()), 1)
    except (pyarrow.ArrowException, OSError):
        raise InputError(f'"{path.name}" is not a Parquet file that can be read; save it again.') from None


def _column(name: object) -> str | None:
    return _field_named(str(name)[:100])


@functools.lru_cache(256)
def _field_named(name: str) -> str | None:
    return _COLUMNS.get(re.sub(r"[\W_]", "", name.lower()))


def _is_header(fields: Iterable[str | None]) -> bool:
    return {"claim", "document"} <= {field.removesuffix("_ocr") for field in fields if field}


def _no_header(name: str) -> InputError:
    return InputError(f'The table "{name}" has no header with the columns "claim" and "document"; add or rename them.')


def _text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return encodable(str(value)).replace("\r\n", "\n")
