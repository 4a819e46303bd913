"""Puts a page in reading order, by cutting it along the strips of white that run down between columns or cells."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from factify.inputs.documents.lines import is_page_number
from factify.inputs.documents.pdf.rows import PHRASE_GAP, Phrase, Row, breaks_off, rows_of
from factify.inputs.documents.pdf.shapes import RIGHT_TO_LEFT, Drawings, Part, Word
from factify.inputs.documents.pdf.tables import crossing_rules, table_of

# The share of a page's height, at each end, in which a header or footer can stand.
MARGIN = 0.12
# These bound the work on a page of scattered words, such as a map.
MOST_CUTS = 60
MOST_STRIPS = 60
_RIGHT_TO_LEFT = re.compile(f"[{RIGHT_TO_LEFT}]")


@dataclass(slots=True)
class _Strip:
    """White space from `left` to `right`, down rows `first` to `last`, and how many have text on each side of it."""

    left: float
    right: float
    first: int
    last: int
    on_left: int = 0
    on_right: int = 0

    @property
    def worth(self) -> tuple[int, int, float]:
        return min(self.on_left, self.on_right), self.on_left + self.on_right, self.right - self.left


def parts_of(words: list[Word], drawings: Drawings, height: float) -> list[Part]:
    rows = rows_of(words, drawings.upright)
    head = _margin_rows(rows, [row.baseline / height for row in rows])
    rest = rows[head:][::-1]
    foot = len(rows) - _margin_rows(rest, [1 - row.baseline / height for row in rest])
    return [*_margin_lines(rows[:head]), *_Page(drawings).parts(rows[head:foot]), *_margin_lines(rows[foot:])]


def _margin_rows(rows: Sequence[Row], depths: list[float]) -> int:
    """How many of the first rows stand apart, as a running header does. `depths` are shares of the page's height."""
    pitches = [abs(lower.baseline - upper.baseline) for upper, lower in pairwise(rows)]
    for count in range(1, min(4, len(rows))):
        edge, following = rows[count - 1 : count + 1]
        if depths[count - 1] > MARGIN:
            break
        gap, later = pitches[count - 1], pitches[count:] or [0]
        is_in_table = len(edge.phrases) > 1 and len(following.phrases) > 1 and gap < max(1.4 * later[0], 3 * edge.size)
        if edge.size < 0.8 * following.size < 14 and count == 1:
            return count
        if gap > max(min(1.4 * median(later), 4 * edge.size), 1.7 * edge.size) and not is_in_table:
            return count
    return int(bool(rows) and depths[0] < 2 * MARGIN and len(rows[0].phrases) == 1 and is_page_number(rows[0].text))


def _margin_lines(rows: Sequence[Row]) -> list[Part]:
    """Each phrase by itself, since a page's number often shares its row with the running title."""
    return [[Row([phrase], row.baseline, row.size).line(True)] for row in rows for phrase in _far_apart(row)]


def _far_apart(row: Row) -> list[Phrase]:
    phrases = [row.phrases[0]]
    for phrase in row.phrases[1:]:
        if phrase.left - phrases[-1].right < 3 * row.size:
            phrases[-1] = Phrase(phrases[-1].words + phrase.words, phrases[-1].left, phrase.right)
        else:
            phrases.append(phrase)
    return phrases


class _Page:
    def __init__(self, drawings: Drawings) -> None:
        self._drawings = drawings
        self._cuts = 0

    def parts(self, rows: list[Row]) -> list[Part]:
        for strip in _strips(rows) if self._cuts < MOST_CUTS else ():
            self._cuts += 1
            if cut := self._cut(rows, strip):
                first, last, inside = cut
                return [*self.parts(rows[:first]), *inside, *self.parts(rows[last:])]
        return [[row.line() for row in rows]] if rows else []

    def _cut(self, rows: list[Row], strip: _Strip) -> tuple[int, int, list[Part]] | None:
        """The rows that a strip divides and how they are read, or None if it is only a chance run of wide spaces."""
        band, middle = rows[strip.first : strip.last + 1], (strip.left + strip.right) / 2
        divided = [row for row in band if row.left < middle < row.right]
        if _is_chance(divided, strip):
            return None
        left, right = self._sides(band, middle)
        if len(right) == 1 and not _is_left_over(right[0], left):
            return None
        if self._are_columns(left, right, divided, strip):
            last = strip.first + _columns_end(band, middle)
            sections = _sections(rows[strip.first : last])
            return strip.first, last, [part for section in sections for part in self._columns(section, middle)]
        if divided and (found := table_of(rows, rows.index(divided[0]), rows.index(divided[-1]) + 1, self._drawings)):
            first, last, table = found
            return first, last, [table]
        return None

    def _sides(self, band: list[Row], middle: float) -> tuple[list[Row], list[Row]]:
        words = [word for row in band for word in row.words]
        left = rows_of((word for word in words if word.left < middle), self._drawings.upright)
        return left, rows_of((word for word in words if word.left >= middle), self._drawings.upright)

    def _columns(self, band: list[Row], middle: float) -> list[Part]:
        left, right = self._sides(band, middle)
        if 2 * sum(bool(_RIGHT_TO_LEFT.match(row.text)) for row in right) > len(right):
            left, right = right, left
        return [*self.parts(left), *self.parts(right)]

    def _are_columns(self, left: list[Row], right: list[Row], divided: list[Row], strip: _Strip) -> bool:
        if self._is_ruled(left, right, strip):
            return False
        if len(divided) < 2:
            return True
        top, bottom = divided[0].baseline, divided[-1].baseline
        beside = [
            [row for row in side if top - row.size < row.baseline < bottom + 3 * row.size] for side in (left, right)
        ]
        if _are_twins(*beside):
            return True
        if _start_together(divided) or _is_header(divided[0]):
            return False
        if all(map(_flows, beside)):
            return True
        if len(divided) < 0.4 * min(len(left), len(right)):
            return True
        # A table beside a column of prose meets it in the middle of its sentences. A label meets a cell's first line.
        for prose in filter(_flows, beside):
            met = [row for row in prose if any(abs(row.baseline - other.baseline) < row.size / 2 for other in divided)]
            if len(prose) > 5 and _flows(met) and median(len(row.text) for row in met) > 30:
                return True
        return False

    def _is_ruled(self, left: list[Row], right: list[Row], strip: _Strip) -> bool:
        """Whether lines cross the strip as they do between a table's rows. None crosses between columns of prose."""
        top, bottom = max(left[0].baseline, right[0].baseline), min(left[-1].baseline, right[-1].baseline)
        crossing = crossing_rules(self._drawings, top, bottom, strip.left, strip.right)
        walls = (rule for rule in self._drawings.upright if strip.left < rule.at < strip.right)
        return len(crossing) > 1 or any(wall.start - 1 < rule.at < wall.end + 1 for wall in walls for rule in crossing)


def _strips(rows: Sequence[Row]) -> list[_Strip]:
    """The few strips with most text on both sides, best first."""
    if len(rows) < 2 or (
        all(len(row.phrases) == 1 for row in rows) and max(row.left for row in rows) < min(row.right for row in rows)
    ):
        return []
    narrowest = 0.8 * PHRASE_GAP * median(row.size for row in rows)
    best: dict[tuple[int, int], _Strip] = {}
    running: list[_Strip] = []
    for number, row in enumerate(rows):
        edges = [-math.inf, *(edge for phrase in row.phrases for edge in (phrase.left, phrase.right)), math.inf]
        gaps = list(zip(edges[::2], edges[1::2], strict=True))
        going_on: dict[tuple[float, float], _Strip] = {}
        for strip in [*running[:MOST_STRIPS], _Strip(-math.inf, math.inf, number, number)]:
            for gap_left, gap_right in gaps:
                left, right = max(strip.left, gap_left), min(strip.right, gap_right)
                if right - left >= min(narrowest, gap_right - gap_left) and (left, right) not in going_on:
                    sides = strip.on_left + (gap_left > -math.inf), strip.on_right + (gap_right < math.inf)
                    going_on[left, right] = _Strip(left, right, strip.first, number, *sides)
        running = list(going_on.values())
        for strip in running:
            key = strip.first, round(strip.right) if strip.on_right else 0
            if strip.on_left > 1 and strip.on_right and (key not in best or strip.worth > best[key].worth):
                best[key] = strip
    return sorted(best.values(), key=lambda strip: strip.worth, reverse=True)[:3]


def _is_chance(divided: list[Row], strip: _Strip) -> bool:
    """Justified lines have even gaps, which can line up for a few rows."""

    def is_justified(row: Row) -> bool:
        gaps = sorted(after.left - before.right for before, after in pairwise(row.words))
        is_wordy = sum(word.text.islower() for word in row.words) >= len(row.words) / 2
        return is_wordy and len(gaps) > 1 and gaps[-1] < 1.7 * gaps[len(gaps) // 2 - 1]

    return 0 < len(divided) <= 4 and 2 * sum(map(is_justified, divided)) >= len(divided)


def _flows(rows: Sequence[Row]) -> bool:
    """Whether lines are wrapped prose: several words each, and many that go on from a full line above."""
    margin = min((row.left for row in rows), default=0)
    # Where the rows hold several columns, the first one tells.
    lines = [row for row in rows if row.left < margin + 3 * row.size]
    if len(lines) < 2 or median(len(row.text) for row in lines) < 16:
        return False

    def runs_on(upper: Row, lower: Row) -> bool:
        is_full = len(upper.text) > 12 and (len(lower.phrases) > 1 or upper.right > (margin + lower.right) / 2)
        is_mid_sentence = upper.text[:1].islower() and upper.text[-1].isalpha()
        starts_small = lower.text[:1].isalpha() and not lower.text[0].isupper()
        return is_full and (starts_small or is_mid_sentence or breaks_off(upper.text))

    return sum(runs_on(upper, lower) for upper, lower in pairwise(lines)) >= 0.35 * (len(lines) - 1)


def _start_together(divided: Sequence[Row]) -> bool:
    """A table's cells start afresh on the same rows. The sentences of two columns seldom do."""
    openings = ([row.text_of(phrase.words)[:1] for phrase in row.phrases] for row in divided)
    fresh = sum(all(letter.isupper() or letter.isdigit() for letter in letters) for letters in openings)
    return fresh >= max(3, len(divided) / 3)


def _is_header(row: Row) -> bool:
    """Three or more short labels, far apart and unevenly spaced. Headings over columns of prose are evenly spaced."""
    if len(row.phrases) < 3 or any(len(phrase.words) > 2 or phrase.words[0].text.islower() for phrase in row.phrases):
        return False
    steps = [after.left - before.left for before, after in pairwise(row.phrases)]
    return min(steps) > 5 * row.size and max(steps) > 1.15 * min(steps)


def _is_left_over(row: Row, column: Sequence[Row]) -> bool:
    """Whether one line, level with the top of a column of prose, is the end of that column's last sentence."""
    is_level = abs(row.baseline - column[0].baseline) < row.size / 2
    return is_level and row.text.endswith(".") and column[-1].text[-1:].isalnum() and len(column) > 2 and _flows(column)


def _are_twins(left: Sequence[Row], right: Sequence[Row]) -> bool:
    """Two long runs of unbroken lines of one width are columns, even if they are lists and not prose."""
    widths = [max(row.right for row in side) - min(row.left for row in side) for side in (left, right) if len(side) > 7]
    if len(widths) < 2 or min(widths) < 0.9 * max(widths):
        return False
    return all(median(len(row.text) / len(row.phrases) for row in side) > 35 for side in (left, right))


def _columns_end(band: list[Row], middle: float) -> int:
    """Leaves out a short heading under the columns, which is read after both of them."""
    last_on_right = max(number for number, row in enumerate(band) if row.right > middle)
    for number in range(max(last_on_right + 1, len(band) - 2), len(band)):
        if band[number].baseline - band[number - 1].baseline > 1.8 * band[number - 1].size:
            return number
    return len(band)


def _sections(band: list[Row]) -> list[list[Row]]:
    """Columns start afresh under a deep gap that runs across all of them."""
    sections = [band[:1]]
    for upper, lower in pairwise(band):
        if lower.baseline - upper.baseline > 3.5 * upper.size:
            sections.append([])
        sections[-1].append(lower)
    return sections
