"""Writes a table of any kind of file as rows of `cell | cell` under one header line."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from factify.inputs import limits
from factify.inputs.documents.document import Unreadable

MOST_COLUMNS = 200
# A table with a longer cell, which is also a good part of the whole, lays out a page and holds no data.
LONGEST_CELL = 1_000
LONGEST_SPANNING_HEADING = 200
TOO_LARGE = "has a table that is too large to read; use a part of it"


@dataclass(slots=True)
class Cell:
    lines: list[str] = field(default_factory=list)
    columns: int = 1
    # The lower part of a cell that starts in a row above.
    continues: bool = False
    is_header: bool = False

    @property
    def text(self) -> str:
        """The cell's own lines as one. The tables inside it are written apart."""
        own = "\n".join(line for line in self.lines if not is_table(line))
        return re.sub(r"(?<=\d)\n(?=\d)", "; ", own).replace("\n", " ").replace("|", "¦")


def is_table(block: str) -> bool:
    return block.startswith("\n")


def joined(blocks: Iterable[str]) -> str:
    """A line for each paragraph, and a blank line on either side of a table."""
    return re.sub(r"\n{3,}", "\n\n", "\n".join(blocks)).strip()


def table_blocks(rows: Sequence[Sequence[Cell]]) -> list[str]:
    """The table as blocks for `joined`: any title, the rows, and then the tables that its cells hold."""
    rows = [row for row in rows if any(cell.lines for cell in row)]
    if not _holds_data(rows):
        return [line for row in rows for cell in row if not cell.continues for line in cell.lines]
    nested = [line for row in rows for cell in row for line in cell.lines if is_table(line)]
    first = next(number for number, row in enumerate(rows) if len(row) > 1)
    titles, rows = [row[0].text for row in rows[:first] if row[0].text], rows[first:]
    if all(len(row) == 1 or (len(row) == 2 and row[0].is_header and not row[1].is_header) for row in rows):
        # An info box has a label on each row, and no header.
        return titles + [": ".join(cell.text.rstrip(":") for cell in row if cell.text) for row in rows] + nested
    width = max(sum(cell.columns for cell in row) for row in rows)
    if width * len(rows) > limits.DOCUMENT_CHARACTERS // 3:
        raise Unreadable(TOO_LARGE)
    grid = [_spread(row, width) for row in rows]
    if len(rows) > 2 and _has_two_header_rows(rows[0], rows[1]):
        grid[:2] = [[f"{upper} {lower}".strip() if upper != lower else upper for upper, lower in _stacked(rows, grid)]]
    used = [column for column in range(width) if any(row[column] for row in grid)]
    lines = [" | ".join(row[column] for column in used).strip() for row in grid if any(row)]
    return [*titles, "\n" + "\n".join(lines) + "\n", *nested]


def _holds_data(rows: Sequence[Sequence[Cell]]) -> bool:
    lengths = [sum(len(line) for line in cell.lines if not is_table(line)) for row in rows for cell in row]
    divided = sum(sum(bool(cell.lines) for cell in row) > 1 for row in rows)
    return divided > 0 and max(lengths) <= max(LONGEST_CELL, sum(lengths) // 3 if divided > 2 else 0)


def _spread(row: Sequence[Cell], width: int) -> list[str]:
    texts = [text for cell in row for text in (cell.text, *[""] * (cell.columns - 1))]
    return texts + [""] * (width - len(texts))


def _has_two_header_rows(upper: Sequence[Cell], lower: Sequence[Cell]) -> bool:
    divided = any(cell.columns > 1 for cell in upper) and len(lower) > len(upper)
    is_short = all(len(cell.text) <= LONGEST_SPANNING_HEADING for cell in upper)
    return divided and is_short and (lower[0].continues or not lower[0].lines or all(cell.is_header for cell in lower))


def _stacked(rows: Sequence[Sequence[Cell]], grid: list[list[str]]) -> Iterable[tuple[str, str]]:
    """For each column, the heading that spans it and the heading under that."""
    upper = [cell.text for cell in rows[0] for _ in range(cell.columns)]
    return zip(upper + [""] * (len(grid[1]) - len(upper)), grid[1], strict=True)
