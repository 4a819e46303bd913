"""Finds the columns of a table on a page, and which of its lines make one row."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from factify.inputs.documents.grids import MOST_COLUMNS
from factify.inputs.documents.pdf.hyphens import BREAK
from factify.inputs.documents.pdf.rows import Phrase, Row
from factify.inputs.documents.pdf.shapes import Drawings, Rule, Table

Extent = tuple[float, float]

# In ems, the most between the baselines of two lines of one cell.
CELL_PITCH = 1.65
# In words. More than this across several columns is a caption.
LONGEST_HEADING = 3


def table_of(rows: list[Row], first: int, last: int, drawings: Drawings) -> tuple[int, int, Table] | None:
    """The table whose divided rows are `rows[first:last]`, with the wrapped lines just above and below them."""
    columns = _columns(rows[first:last])
    if not 1 < len(columns) <= MOST_COLUMNS:
        return None
    first, last = _longest_stretch(rows, first, last, columns, drawings)
    columns = _columns(rows[first:last])
    if len(columns) < 2:
        return None
    extent = columns[0][0], columns[-1][1]
    while first and _belongs(rows[first - 1], rows[first], columns, drawings):
        first -= 1
    while last < len(rows) and _belongs(rows[last], rows[last - 1], columns, drawings):
        last += 1
    band = rows[first:last]
    if sum(len(row.phrases) > 1 for row in band) < 2:
        return None
    columns = _columns_between_walls(band, drawings) or _columns(band)
    lines = [_cells(row, columns) for row in band]
    ruled = [
        bool(crossing_rules(drawings, upper.baseline, lower.baseline, *_middle(extent)))
        for upper, lower in pairwise(band)
    ]
    wrapping = _wrapping(band, lines, ruled)
    if spanning := _spanning_headings(band[0], columns, _walls_at(band[0], drawings)):
        lines[0] = [spanning.get(column, cell) for column, cell in enumerate(lines[0])]
        under = next((number for number, cells in enumerate(lines[1:4], 1) if cells[max(spanning)]), 0)
        if not (lines[0][0] and lines[under][0]):
            wrapping[:under] = [True] * under
    table = [lines[0]]
    for cells, wraps in zip(lines[1:], wrapping, strict=True):
        if wraps:
            table[-1] = [BREAK.join(filter(None, pair)) for pair in zip(table[-1], cells, strict=True)]
        else:
            table.append(cells)
    return first, last, Table(table)


def crossing_rules(drawings: Drawings, top: float, bottom: float, left: float, right: float) -> list[Rule]:
    """The level rules between two baselines that reach at least from `left` to `right`."""
    return [rule for rule in drawings.level if top < rule.at < bottom and rule.start < left and right < rule.end]


def _longest_stretch(
    rows: list[Row], first: int, last: int, columns: list[Extent], drawings: Drawings
) -> tuple[int, int]:
    """A caption or a deep gap parts two tables that happen to have their columns in line."""
    deepest = 2.5 * median([lower.baseline - upper.baseline for upper, lower in pairwise(rows[first:last])] or [0])
    stretches = [[first]]
    for number in range(first + 1, last):
        row, above = rows[number], rows[number - 1]
        is_apart = _is_caption(row, columns) or row.baseline - above.baseline > max(deepest, 3 * row.size)
        is_apart |= bool(_walls_at(row, drawings, columns) or _walls_at(above, drawings, columns))
        if is_apart and not _are_walled_together(row, above, columns, drawings):
            stretches.append([])
        if len(row.phrases) > 1:
            stretches[-1].append(number)
    longest = max(stretches, key=len)
    return longest[0], longest[-1] + 1


def _is_caption(row: Row, columns: list[Extent]) -> bool:
    return len(row.phrases) == 1 and len(_met(row.phrases[0], columns)) > 1 and len(row.words) > LONGEST_HEADING


def _walls_at(row: Row, drawings: Drawings, inside: Sequence[Extent] = ()) -> list[Rule]:
    """The upright rules that pass through a row: all, or those between the first and last of some columns."""
    left, right = (inside[0][1], inside[-1][0]) if inside else (-math.inf, math.inf)
    middle = row.baseline - row.size / 3
    return [rule for rule in drawings.upright if rule.start < middle < rule.end and left < rule.at < right]


def _are_walled_together(one: Row, other: Row, columns: list[Extent], drawings: Drawings) -> bool:
    """A row that is one merged cell has only the table's outer walls."""
    walls = _walls_at(one, drawings, columns) + _walls_at(other, drawings, columns)
    return bool(walls) and not set(_walls_at(one, drawings)).isdisjoint(_walls_at(other, drawings))


def _columns_between_walls(rows: Sequence[Row], drawings: Drawings) -> list[Extent]:
    """The columns of a table that is drawn as a grid, or none if its walls only part groups of columns."""
    left, right = min(row.left for row in rows), max(row.right for row in rows)
    places = sorted({rule.at for row in rows for rule in _walls_at(row, drawings) if left < rule.at < right})
    columns = [(start + 1, end - 1) for start, end in pairwise([left - 1, *places, right + 1]) if end - start > 4]
    crowded = sum(len({tuple(_met(phrase, columns)) for phrase in row.phrases}) < len(row.phrases) for row in rows)
    return columns if len(columns) > 1 and crowded < len(rows) / 2 else []


def _middle(extent: Extent) -> Extent:
    """A rule under a row runs across this much of the table, even beside a merged cell. An underline does not."""
    left, right = extent
    return left + 0.5 * (right - left), left + 0.9 * (right - left)


def _columns(rows: Sequence[Row]) -> list[Extent]:
    """The fullest rows set the columns, so that a heading across two does not join them."""
    columns: list[Extent] = []
    for row in sorted(rows, key=lambda row: -len(row.phrases)):
        for phrase in row.phrases[: MOST_COLUMNS + 1]:
            met = _met(phrase, columns)
            if not met and len(columns) <= MOST_COLUMNS:
                columns.append((phrase.left, phrase.right))
            elif len(met) == 1:
                left, right = columns[met[0]]
                columns[met[0]] = min(left, phrase.left), max(right, phrase.right)
    return _with_headings_over_their_cells(sorted(columns), rows)


def _with_headings_over_their_cells(columns: list[Extent], rows: Sequence[Row]) -> list[Extent]:
    """A heading on the left of its column need not overlap the figures on the right of it."""
    users: list[set[int]] = [set() for _ in columns]
    for number, row in enumerate(rows):
        for phrase in row.phrases[:MOST_COLUMNS]:
            for column in _met(phrase, columns):
                users[column].add(number)
    for column in range(len(columns) - 2, -1, -1):
        one, other = users[column : column + 2]
        if {0} in (one, other) and one.isdisjoint(other):
            columns[column : column + 2] = [(columns[column][0], columns[column + 1][1])]
            users[column : column + 2] = [one | other]
    return columns


def _spanning_headings(row: Row, columns: Sequence[Extent], walls: Sequence[Rule] = ()) -> dict[int, str]:
    """By column, the heading that stands over it and its neighbours."""
    headings: dict[int, str] = {}
    for phrase in row.phrases:
        left = max((wall.at for wall in walls if wall.at < phrase.left), default=phrase.left)
        right = min((wall.at for wall in walls if wall.at > phrase.right), default=phrase.right)
        is_alone = sum(left <= other.left < right for other in row.phrases) == 1
        met = _met(Phrase([], left, right) if is_alone else phrase, columns)
        if len(met) > 1 and met[0] and len(phrase.words) <= LONGEST_HEADING:
            headings |= dict.fromkeys(met, row.text_of(phrase.words))
    return headings


def _met(phrase: Phrase, columns: Sequence[Extent]) -> list[int]:
    return [number for number, (left, right) in enumerate(columns) if phrase.left < right and left < phrase.right]


def _belongs(row: Row, neighbour: Row, columns: list[Extent], drawings: Drawings) -> bool:
    """Whether the row next to a table is part of it: a wrapped cell, or a row that has few cells filled."""
    pitch = abs(row.baseline - neighbour.baseline) / row.size
    if _are_walled_together(row, neighbour, columns, drawings):
        return True
    if _walls_at(neighbour, drawings, columns):
        return False
    met = [_met(phrase, columns) for phrase in row.phrases]
    if abs(row.size - neighbour.size) > 0.15 * row.size or pitch > 3:
        return False
    if len(met) > 1:
        return sum(len(found) == 1 for found in met) > 1 or all(met)
    if row.baseline < neighbour.baseline and pitch < 2 and _spanning_headings(row, columns):
        return True
    if len(met[0]) != 1 or pitch > CELL_PITCH:
        return False
    top, bottom = sorted((row.baseline, neighbour.baseline))
    if crossing_rules(drawings, top, bottom, *_middle((columns[0][0], columns[-1][1]))):
        return False
    is_wrapped = row.baseline > neighbour.baseline and row.text[:1].islower()
    return met[0] != [0] or pitch < 0.9 or is_wrapped


def _cells(row: Row, columns: Sequence[Extent]) -> list[str]:
    cells = [""] * len(columns)
    for phrase in row.phrases:
        # A letter's box can reach a little over the wall on its left.
        start = min(phrase.left + row.size / 2, (phrase.left + phrase.right) / 2)
        column = next((number for number, (_, right) in enumerate(columns) if start < right), len(columns) - 1)
        cells[column] = f"{cells[column]} {row.text_of(phrase.words)}".strip()
    return cells


def _wrapping(rows: Sequence[Row], lines: list[list[str]], ruled: list[bool]) -> list[bool]:
    """For each line after the first, whether it goes on with the row above it."""
    pitches = [(lower.baseline - upper.baseline) / lower.size for upper, lower in pairwise(rows)]
    wraps: list[bool] = []
    row = lines[0]
    for number, (cells, pitch) in enumerate(zip(lines[1:], pitches, strict=True)):
        # Rules or padding between the rows leave no doubt, unless they only part groups of rows.
        others = [other for other in pitches[max(1, number - 20) : number + 20] if other > 1.15 * pitch]
        could_be_wrapped = not all(cells) or (cells[0][0].islower() and " " in row[0])
        rows_are_marked = sum(ruled) > 1 or len(others) > 1 or (len(others) == 1 and could_be_wrapped)
        if ruled[number] or pitch > CELL_PITCH:
            wraps.append(False)
        elif pitch < 0.9:
            wraps.append(True)
        elif rows_are_marked:
            wraps.append(not _are_two_rows(row, cells))
        else:
            wraps.append(_reads_on(row, cells))
        row = [above or cell for above, cell in zip(row, cells, strict=True)] if wraps[-1] else cells
    return wraps


def _are_two_rows(upper: list[str], lower: list[str]) -> bool:
    """Two lines that each have a figure in the same column, or that each start every cell afresh."""
    pairs = list(zip(upper, lower, strict=True))
    # After a short label in the first column, the other cells may be in small letters.
    telling = lower[:1] if upper[0].count(" ") < 2 else lower
    is_afresh = all(upper + lower) and not any(cell[0].islower() for cell in telling)
    return is_afresh or any(_is_figure(above) and _is_figure(below) for above, below in pairs)


def _reads_on(upper: list[str], lower: list[str]) -> bool:
    """Some cells are empty, and the others are words that follow on from those above."""
    filled = [(above, below) for above, below in zip(upper, lower, strict=True) if below]
    if len(filled) == len(lower) or not all(above and not _is_figure(below) for above, below in filled):
        return False
    return all(
        below[0].islower() or below[0] == "(" or (len(filled) == 1 and " " in above and not lower[0])
        for above, below in filled
    )


def _is_figure(cell: str) -> bool:
    return sum(map(str.isdigit, cell)) > sum(map(str.isalpha, cell))
