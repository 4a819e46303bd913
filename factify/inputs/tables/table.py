"""A table that has been looked through once, as a batch or an import needs it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from factify.errors import InputError
from factify.inputs.tables.layout import PICTURE_WORD, Layout, NoHeader, is_near_name, plain_name
from factify.inputs.tables.locate import is_url, names_a_picture
from factify.inputs.tables.records import cell_text
from factify.inputs.tables.rows import USUAL, Row, read_rows, records_in
from factify.labels import parse_label

# JSON can bring new names with every row.
MOST_COLUMNS = 2_000
PICTURE_FIELDS = ("claim_image", "document_image")


@dataclass(frozen=True)
class Table:
    path: Path
    layout: Layout
    # Every column's name, in the table's order.
    columns: list[str]
    # What the user should know of how it was read, a sentence each.
    notes: list[str]
    count: int = 0
    # In characters.
    longest_row: int = 0
    has_sheets: bool = False
    # Whether some row has a picture in place of its claim, and whether some row has no document.
    lacks_claims: bool = False
    lacks_documents: bool = False

    def rows(self) -> Iterator[Row]:
        return read_rows(self.path, self.layout, say=lambda _note: None)

    def column_for(self, field: str) -> str | None:
        named = (name for name in sorted(self.columns, key=is_near_name) if self.layout.meaning(name) == field)
        return next(named, None)


class TooManyRows(InputError):
    """For a caller that can say what to do instead."""


@dataclass
class _Column:
    """What was seen in one column."""

    meaning: str | None
    named_for_pictures: bool
    filled: bool = False
    has_label: bool = False
    has_picture: bool = False

    def see(self, text: str, layout: Layout) -> None:
        self.filled = True
        if self.meaning == "label" and not self.has_label:
            self.has_label = _is_label(layout.label(text))
        self.has_picture = self.has_picture or names_a_picture(text) or (self.named_for_pictures and is_url(text))


def open_table(path: Path, layout: Layout = USUAL, most_rows: int | None = None) -> Table:
    """Reads the table through, so that what is wrong with the whole of it is known before any row is worked on."""
    try:
        return _opened(path, layout, most_rows)
    except NoHeader:
        if layout.claims_alone:
            with suppress(NoHeader):
                return _opened(path, replace(layout, required=("claim",)), most_rows)
        raise


def _opened(path: Path, layout: Layout, most_rows: int | None) -> Table:
    notes: list[str] = []
    columns = _look_through(path, layout, notes, most_rows)
    own = _own_columns(columns, layout)
    names = [name for name, column in columns.items() if column.filled or column.meaning != "id"]
    table = Table(path, replace(layout, own=own), names, notes)
    for name, column in columns.items():
        if column.meaning == "label" and column.filled and name in own:
            notes.append(f'The column "{name}" holds none of our labels, so it is taken as your own.')
        elif column.meaning in PICTURE_FIELDS and table.column_for(column.meaning) == name:
            if is_near_name(name):
                notes.append(f'The column "{name}" is read as {column.meaning}.')
        elif column.has_picture and column.meaning not in ("claim", "document", "id"):
            notes.append(f'The pictures in "{name}" are ignored; to use them, name it claim_image or document_image.')
    return _measured(table)


def _measured(table: Table) -> Table:
    count = longest = 0
    has_sheets = lacks_claims = lacks_documents = False
    for row in table.rows():
        count += 1
        longest = max(longest, sum(len(cell) for cell in row.cells.values() if isinstance(cell, str)))
        has_sheets |= bool(row.sheet)
        lacks_claims |= bool(row.claim_image) and not row.claim.strip()
        lacks_documents |= not row.document.strip()
    return Table(
        table.path, table.layout, table.columns, table.notes, count, longest, has_sheets, lacks_claims, lacks_documents
    )


def _look_through(path: Path, layout: Layout, notes: list[str], most_rows: int | None) -> dict[str, _Column]:
    columns: dict[str, _Column] = {}
    count = 0
    for record in records_in(path, layout, notes.append):
        holds_something = bool(record.problem)
        for name, value in record.cells.items():
            if name not in columns:
                columns[name] = _Column(layout.meaning(name), bool(re.search(PICTURE_WORD, plain_name(name))))
            if text := cell_text(value).strip():
                columns[name].see(text, layout)
                holds_something = holds_something or bool(columns[name].meaning)
        count += holds_something
        if most_rows is not None and count > most_rows:
            raise TooManyRows(f"The table has over {most_rows:,} rows; split it.")
        if len(columns) > MOST_COLUMNS:
            raise InputError(f'The table "{path.name}" has over {MOST_COLUMNS:,} columns; remove those not needed.')
    return columns


def _own_columns(columns: dict[str, _Column], layout: Layout) -> set[str]:
    """Columns whose name suggests one of ours, and whose cells say otherwise."""
    own = set(layout.own)
    for name, column in columns.items():
        if name in layout.columns.values():
            continue
        no_labels = column.meaning == "label" and not column.has_label
        no_pictures = column.meaning in PICTURE_FIELDS and is_near_name(name) and not column.has_picture
        no_ids = column.meaning == "id" and not column.filled
        if no_labels or no_pictures or no_ids:
            own.add(name)
    return own


def _is_label(text: str) -> bool:
    try:
        return bool(parse_label(text[:60], ""))
    except InputError:
        return False
