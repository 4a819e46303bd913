"""Writes the chosen lines of a page as paragraphs and tables."""

from collections import defaultdict
from collections.abc import Sequence

from factify.inputs.documents.document import Unreadable
from factify.inputs.documents.grids import MOST_COLUMNS, TOO_LARGE, Cell, table_blocks
from factify.inputs.documents.web.outline import Box, Line, Outline

# A cell that spans rows is repeated in each, if it is short enough to be their label.
LONGEST_REPEATED = 80
MOST_REPEATS = 500_000
DEEPEST_TABLE = 20
LONGEST_LABEL = 40


def blocks_of(outline: Outline, chosen: Sequence[Line]) -> list[str]:
    return _Writer(outline, set(chosen)).blocks(None)


class _Writer:
    def __init__(self, outline: Outline, chosen: set[Line]) -> None:
        # The cell that each box is in (None for the page), and each cell's lines and tables by their place.
        cell_of: dict[Box | None, Box | None] = {None: None}
        table_of: dict[Box | None, Box | None] = {None: None}
        depth: dict[Box | None, int] = {None: 0}
        self._contents: dict[Box | None, list[tuple[float, Line | Box]]] = defaultdict(list)
        self._rows: dict[Box, dict[Box | None, list[Box]]] = defaultdict(lambda: defaultdict(list))
        self._repeats = 0
        for box in outline.boxes:
            cell, table = cell_of[box.parent], table_of[box.parent]
            if box.tag == "table" and depth[cell] < DEEPEST_TABLE:
                table = box
            elif box.tag in ("td", "th") and table:
                if table not in self._rows:
                    # After the table's caption, and before a line that follows an empty table.
                    self._contents[cell].append((box.first - 0.5, table))
                self._rows[table][box.parent].append(box)
                depth[box], cell, table = depth[cell] + 1, box, None
            cell_of[box], table_of[box] = cell, table
        for number, line in enumerate(outline.lines):
            if line in chosen:
                self._contents[cell_of[line.box]].append((number, line))

    def blocks(self, cell: Box | None) -> list[str]:
        blocks: list[str] = []
        label = False
        for _, item in sorted(self._contents[cell], key=lambda placed: placed[0]):
            if isinstance(item, Box):
                blocks += table_blocks(self._cells(item))
            elif label and (item.box.tag == "dd" or blocks[-1].endswith(":")):
                blocks[-1] = f"{blocks[-1].rstrip(':')}: {item.text}"
            else:
                blocks.append(item.text)
            label = isinstance(item, Line) and _is_label(item) and blocks[-1] == item.text
        return blocks

    def _cells(self, table: Box) -> list[list[Cell]]:
        rows = []
        # By column: the cell that reaches down from above, and the number of the first row that it does not reach.
        above: dict[int, tuple[Cell, int]] = {}
        for number, boxes in enumerate(self._rows[table].values()):
            row, waiting, column = [], boxes[::-1], 0
            while (reaches := column in above and above[column][1] > number) or waiting:
                if reaches:
                    cell = above[column][0]
                    self._repeats += 1
                    if self._repeats > MOST_REPEATS:
                        raise Unreadable(TOO_LARGE)
                else:
                    box = waiting.pop()
                    cell = Cell(self.blocks(box), min(box.columns, MOST_COLUMNS), is_header=box.tag == "th")
                    if box.rows > 1 and column < MOST_COLUMNS:
                        repeated = [cell.text] if 0 < len(cell.text) <= LONGEST_REPEATED else []
                        above[column] = Cell(repeated, cell.columns, True, cell.is_header), number + box.rows
                row.append(cell)
                column += cell.columns
            rows.append(row)
        return rows


def _is_label(line: Line) -> bool:
    """A term in a list of definitions, or a word or two such as "Rating:" with the value in the next element."""
    is_short = len(line.text) <= LONGEST_LABEL
    return is_short and (line.box.tag == "dt" or (line.text.endswith(":") and line.text.count(" ") < 2))
