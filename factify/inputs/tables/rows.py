"""Rows of claims and documents, from a file of any format or from records in memory."""

import functools
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.encoding import encoding_of
from factify.inputs.tables.delimited import delimited_records
from factify.inputs.tables.json_files import json_records
from factify.inputs.tables.layout import Layout
from factify.inputs.tables.records import HEADER_SEARCH_ROWS, Record, Say, cell_text
from factify.inputs.tables.spreadsheet import CUT_MARK, ERROR_VALUES, ORIGIN_COLUMN, are_results
from factify.labels import parse_label

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", *JSON_SUFFIXES, ".parquet")
USUAL = Layout()
log = logging.getLogger("factify")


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
    review_status: str = ""
    review_decisions: str = ""
    # False where the table gave no Id and `id` was made up.
    has_id: bool = True
    # Set where several sheets are read, since `number` starts again in each.
    sheet: str = ""
    # Every cell as the table has it, under the table's own column names. `cell_text` gives one as text.
    cells: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def place(self) -> str:
        return f'row {self.number} of sheet "{self.sheet}"' if self.sheet else f"row {self.number}"

    @property
    def is_pseudo(self) -> bool:
        return self.label_origin.lower() == "model"

    def parsed_label(self) -> str | None:
        return parse_label(self.label, self.place) if self.label else None


def read_rows(path: str | Path, layout: Layout = USUAL, say: Say = log.warning) -> Iterator[Row]:
    """Streams the rows that hold anything. Row numbers are those that a spreadsheet shows."""
    path = Path(path)
    return _rows(records_in(path, layout, say), path.name, layout)


def read_records(records: Any, name: str, layout: Layout = USUAL) -> Iterator[Row]:
    """As `read_rows`, for a DataFrame, a Dataset or any other iterable of mappings. `name` is for messages."""
    if hasattr(records, "notna"):
        records = records.astype(object).where(records.notna(), None).to_dict("records")
    return _rows(_numbered(records, name), name, layout)


def records_in(path: Path, layout: Layout, say: Say) -> Iterator[Record]:
    if not path.is_file():
        raise InputError(f'The table "{path}" was not found; check its path.')
    if path.stat().st_size > limits.TABLE_BYTES:
        raise InputError(f'The table "{path.name}" is over {limits.TABLE_BYTES // limits.MEGABYTE:,} MB; split it.')
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f'The table "{path.name}" is of a kind that is not read; save it as .xlsx or .csv.')
    if suffix in (".xlsx", ".xlsm"):
        from factify.inputs.tables.workbook import workbook_records

        return workbook_records(path, layout, say)
    if suffix == ".parquet":
        return _parquet_records(path)
    encoding, assumed = encoding_of(path, layout.encoding)
    if assumed:
        say(assumed)
    return json_records(path, encoding) if suffix in JSON_SUFFIXES else delimited_records(path, encoding, layout)


def _parquet_records(path: Path) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(path).iter_batches(batch_size=256)
        yield from _numbered((cells for batch in batches for cells in batch.to_pylist()), path.name)
    except (pyarrow.ArrowException, OSError):
        raise InputError(f'"{path.name}" is not a Parquet file that can be read; save it again.') from None


def _numbered(records: Iterable[Any], table: str) -> Iterator[Record]:
    for number, cells in enumerate(records, 1):
        if not isinstance(cells, Mapping):
            raise InputError(f'Row {number} of "{table}" is a {type(cells).__name__}; give each row as a dictionary.')
        yield Record(number, {str(name): value for name, value in cells.items()})


def _rows(records: Iterable[Record], table: str, layout: Layout) -> Iterator[Row]:
    fields_of = functools.lru_cache(64)(lambda names: layout.fields(names, table))
    count = 0
    names: set[str] = set()
    for record in records:
        fields = fields_of(tuple(record.cells))
        names.update(record.cells)
        texts = {name: cell_text(record.cells[column]) for name, column in fields.items()}
        if not record.problem and not any(text and not text.isspace() for text in texts.values()):
            continue
        count += 1
        if count == HEADER_SEARCH_ROWS and not layout.is_header(names):
            break
        yield _row(record, texts, count, layout)
    if (count or names) and not layout.is_header(names):
        raise layout.no_header(table)
    if not count:
        raise InputError(f'The table "{table}" has no rows; add at least one below its header.')
    layout.require_mapped(names, table)


def _row(record: Record, texts: dict[str, str], count: int, layout: Layout) -> Row:
    for side in ("claim", "document"):
        typed, recognised = texts.get(side, ""), texts.pop(f"{side}_ocr", "")
        texts[side] = typed if typed.strip() else recognised
    texts = {name: text if name in ("claim", "document", "note") else text.strip() for name, text in texts.items()}
    texts["label"] = layout.label(texts.get("label", ""))
    problem = record.problem or _error_value(texts)
    if are_results(record.cells) and layout.meaning("Category") == "label":
        # A batch's answers must never be taken for people's labels.
        texts |= {ORIGIN_COLUMN: "model", "confidence": cell_text(record.cells.get(texts["label"]))}
        if texts["document"].endswith(CUT_MARK):
            problem = "The results hold only the start of this document; use the table that they came from."
    # Counting would collide with the Ids that other rows have.
    made_up = f"{record.sheet} row {record.number}".strip() if "id" in texts else str(count)
    given = texts.pop("id", "")
    return Row(
        record.number,
        given or made_up,
        **texts,
        problem=problem,
        has_id=bool(given),
        sheet=record.sheet,
        cells=record.cells,
    )


def _error_value(texts: Mapping[str, str]) -> str:
    for name in ("claim", "document", "claim_image", "document_image"):
        if (value := texts.get(name, "")[:20].strip()) in ERROR_VALUES:
            return f"The {name.replace('_', ' ')} is the spreadsheet error {value}; mend its formula."
    return ""
