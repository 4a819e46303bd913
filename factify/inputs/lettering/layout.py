"""Puts lines in the order that a person reads them: columns, paragraphs and table rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from statistics import median

from factify.inputs.lettering.lines import Line
from factify.inputs.lettering.shapes import UNSPACED, is_prose, is_surely_a_stamp, word_count

# The lines of a paragraph are at most this many font sizes apart.
LEADING = 1.9
# A wider gap in a row, in font sizes, parts two cells.
CELL_GAP = 1.0
Row = list[Line]


@dataclass(eq=False)
class Block:
    """A paragraph, or a table if it has `table`, its text."""

    lines: list[Line]
    table: str = ""

    @cached_property
    def text(self) -> str:
        return self.table or "".join(
            [self.lines[0].text, *(_joint(*pair) + pair[1].text for pair in pairwise(self.lines))]
        )

    @cached_property
    def is_prose(self) -> bool:
        return bool(self.table) or is_prose(self.text)

    @cached_property
    def style(self) -> Line:
        """The line that best shows how the block is set."""
        return max(self.lines, key=lambda line: (not line.coloured, line.width))


def blocks(lines: Sequence[Line]) -> list[Block]:
    return [block for column in _columns(list(lines)) for block in _column_blocks(rows(column))]


def rows(lines: Sequence[Line]) -> list[Row]:
    found: list[Row] = []
    for line in sorted(lines, key=lambda line: line.middle):
        if found and line.shares_row_with(found[-1][0]) and not any(_overlap(line, other) for other in found[-1]):
            found[-1].append(line)
        else:
            found.append([line])
    return [sorted(row, key=lambda line: line.left) for row in found]


def joined(parts: Sequence[Block]) -> str:
    """Blocks as one text, with a blank line between paragraphs."""
    pieces = [part.text for part in parts[:1]]
    for before, after in pairwise(parts):
        last, first = before.lines[-1], after.lines[0]
        if before.table or after.table:
            pieces.append("\n\n")
        elif last.shares_row_with(first) and last.left < first.left or _runs_on(before, after):
            pieces.append(" ")
        else:
            pieces.append("\n" if is_right_below(first, last) else "\n\n")
        pieces.append(after.text)
    return "".join(pieces)


def is_right_below(line: Line, above: Line) -> bool:
    return 0.6 < (line.middle - above.middle) / max(line.size, above.size) < LEADING and line.shares_column_with(above)


def _runs_on(before: Block, after: Block) -> bool:
    """A sentence that goes on at the top of the next column."""
    return after.lines[0].top < before.lines[-1].top and after.text[0].islower()


def _overlap(one: Line, other: Line) -> bool:
    return min(one.right, other.right) - max(one.left, other.left) > min(one.size, other.size)


def _columns(lines: list[Line]) -> Iterator[list[Line]]:
    """Stretches that are each read from top to bottom. A line across the gutter, such as a title, ends the columns."""
    by_row = rows(lines)
    edges = {round(line.left - line.size / 2) for row in by_row for line in row[1:] if word_count(line.text) >= 3}
    choices = [_bands(by_row, gutter) for gutter in sorted(edges)]
    best = max(choices, key=lambda bands: sum(len(left + right) for left, right in bands if right), default=[])
    if not any(right for _, right in best):
        yield lines
        return
    for left, right in best:
        yield from _columns(left)
        if right:
            yield from _columns(right)


def _bands(by_row: list[Row], gutter: float) -> list[tuple[list[Line], list[Line]]]:
    """Runs of rows, each as its left and right column, or whole where it is not two columns of prose."""
    bands: list[tuple[list[Line], list[Line]]] = []
    for crossed, run in groupby(by_row, key=lambda row: any(line.left < gutter < line.right for line in row)):
        for band in _parted_at_blank_space(list(run)):
            left = [line for row in band for line in row if line.left < gutter]
            right = [line for row in band for line in row if line.left >= gutter]
            after_columns = bool(bands and bands[-1][1])
            is_abreast = any(row[0].left < gutter <= row[-1].left for row in band)
            is_prose = is_abreast and _flows(left) and _flows(right)
            in_columns = not crossed and (is_prose or (after_columns and not _table(band)))
            if not bands or in_columns != after_columns:
                bands.append(([], []))
            bands[-1][0].extend(left)
            bands[-1][int(in_columns)].extend(right)
    return bands


def _parted_at_blank_space(run: list[Row]) -> list[list[Row]]:
    parts = [run[:1]]
    for above, row in pairwise(run):
        if row[0].middle - above[0].middle > 3 * row[0].size:
            parts.append([])
        parts[-1].append(row)
    return parts


def _flows(lines: list[Line]) -> bool:
    """Prose wraps from line to line, and the cells of a table do not."""
    wraps = sum(line.text[0].islower() or bool(re.match(f"[{UNSPACED}]{{8}}", line.text)) for line in lines[1:])
    return wraps >= max(1, len(lines) / 5) and median(len(line.text) for line in lines) >= 12


def _column_blocks(by_row: list[Row]) -> list[Block]:
    found: list[Block] = []
    for has_cells, group in groupby(by_row, key=lambda row: len(_cells(row)) > 1):
        run = list(group)
        if has_cells and (table := _table(run)):
            found.append(Block([line for row in run for line in row], table))
            continue
        for line in (line for row in run for line in row):
            if paragraph := next((block for block in found[:-5:-1] if _goes_on(block, line)), None):
                paragraph.lines.append(line)
            else:
                found.append(Block([line]))
    return found


def _cells(row: Row) -> list[Row]:
    cells = [[row[0]]]
    for before, line in pairwise(row):
        if line.left - before.right > CELL_GAP * max(before.size, line.size):
            cells.append([])
        cells[-1].append(line)
    return cells


def _table(run: list[Row]) -> str:
    """Rows whose cells stand under those of the fullest row, as `cell | cell`; nothing if they do not."""
    table = [_cells(row) for row in run]
    fullest = max(table, key=len)
    size = median(line.size for row in run for line in row)
    texts = []
    for cells in table:
        text = [""] * len(fullest)
        for cell in cells:
            offset, column = min((_offset(cell, other), column) for column, other in enumerate(fullest))
            if text[column] or offset > 1.5 * size or len(cell[0].text) > 2 and not 0.75 < cell[0].size / size < 1.3:
                return ""
            text[column] = " ".join(line.text for line in cell)
        texts.append(" | ".join(text).strip())
    return "\n".join(texts) if len(texts) >= 3 and len(fullest) > 1 else ""


def _offset(one: Row, other: Row) -> float:
    """How far two stretches of text are from being aligned left, right or centre."""
    left, right = one[0].left - other[0].left, one[-1].right - other[-1].right
    return min(abs(left), abs(right), abs(left + right) / 2)


def _goes_on(block: Block, line: Line) -> bool:
    last = block.lines[-1]
    if block.table or line.is_lead or last.is_lead or not is_right_below(line, last):
        return False
    if len(block.lines) > 1 and line.middle - last.middle > 1.35 * (last.middle - block.lines[-2].middle):
        return False
    is_snug = _offset([last], [line]) < line.size and line.middle - last.middle < 1.6 * line.size
    if not is_snug and word_count(last.text) < 4 and not line.text[0].islower():
        return False
    is_mention = line.text.startswith("@") and is_prose(last.text) and not line.is_fainter_than(last)
    if is_surely_a_stamp(last.text) or is_surely_a_stamp(line.text) and not is_mention:
        return False
    widest = max(one.width for one in [*block.lines, line])
    first_word = line.width * (len(line.text.split()[0]) + 1) / len(line.text)
    was_full = last.width + first_word + last.size > 0.9 * widest
    return (was_full or line.text[0].islower()) and (_set_alike(last, line) or last.on_photo and line.on_photo)


def _set_alike(above: Line, line: Line) -> bool:
    if above.is_fainter_than(line) or line.is_fainter_than(above):
        return False
    if min(above.size, line.size) < 0.8 * max(above.size, line.size):
        return False
    # A short line that stands out is a name or a heading. A link, which also stands out, ends a line of prose.
    stands_out = above.is_bolder_than(line) or above.coloured != line.coloured and above.text[0] not in "#@"
    return not (stands_out and word_count(above.text) < 7 and line.text[0] not in "#@")


def _joint(before: Line, after: Line) -> str:
    unspaced = re.match(f"[{UNSPACED}]{{2}}", before.text[-1] + after.text[0])
    return "" if unspaced or re.search(r"\w-$", before.text) else " "
