"""Joins lines into paragraphs and tables that run on past a line's end, a column's foot and a page's furniture."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from factify.inputs.documents.grids import Cell, joined, table_blocks
from factify.inputs.documents.lines import is_page_number
from factify.inputs.documents.pdf.hyphens import BREAK, unbroken
from factify.inputs.documents.pdf.rows import LIST_MARK, breaks_off
from factify.inputs.documents.pdf.shapes import Column, Line, Part, Table

_CLOSED = re.compile(r"""[.!?:।。！？؟]["'”’)]*(?: ?\[[^\]]{1,12}\])*$""")
_LABELLED = re.compile(r"[^\s:]+(?: [^\s:]+){0,3}: ")
_CAPTION = re.compile(r"(?:Fig\.?|Figure|Table|Chart|Photo) ?\d+[.:]", re.IGNORECASE)
# How many notes, captions and headers a sentence may pass over to find its end.
MOST_PASSED_OVER = 30
# A line of this many characters was wrapped, if it is full, whatever the next one starts with.
LONG_LINE = 55


@dataclass(slots=True)
class _Paragraph:
    lines: list[Line]
    # Whether its last line reaches the edge of its column.
    is_full: bool = False


def text_of(pages: Sequence[list[Part]]) -> str:
    blocks: list[_Paragraph | Table] = []
    for parts in _without_running_lines(pages):
        at_top = True
        for part in parts:
            unfinished = _last_table(blocks) if at_top else None
            at_top &= _margin_line(part) is not None
            if isinstance(part, Table):
                _add_table(blocks, part, unfinished)
                continue
            lines = [line for line in part if line.text]
            if lines and unfinished and len(lines[0].cells) == len(unfinished.rows[0]):
                _add_table(blocks, Table([list(lines.pop(0).cells)]), unfinished)
            if lines:
                _add_column(blocks, lines)
    return unbroken(joined(text for block in blocks for text in _written(block)))


def _written(block: _Paragraph | Table) -> list[str]:
    if isinstance(block, Table):
        return table_blocks([[Cell([text] if text else []) for text in row] for row in block.rows])
    return [BREAK.join(line.text for line in block.lines)]


def _without_running_lines(pages: Sequence[list[Part]]) -> Iterator[list[Part]]:
    """Page numbers go, and a header or footer that repeats is kept where it first stands."""
    margins = ((line, number) for number, parts in enumerate(pages, 1) for line in map(_margin_line, parts) if line)
    counts = Counter(_less_page_number(line.text, number) for line, number in margins)
    seen: set[str] = set()
    for number, parts in enumerate(pages, 1):
        kept = []
        for part in parts:
            if line := _margin_line(part):
                wording = _less_page_number(line.text, number)
                keeps_step = "<0>" in wording or counts[wording] > 1 or not line.text.isdigit()
                is_running = line.text in seen or wording in seen or (keeps_step and is_page_number(line.text))
                seen |= {line.text, wording}
                if is_running:
                    continue
            kept.append(part)
        yield kept


def _margin_line(part: Part) -> Line | None:
    return part[0] if isinstance(part, list) and part[0].in_margin else None


def _less_page_number(text: str, page: int) -> str:
    """The same for lines whose first or last number keeps step with the page's."""
    text = re.sub(r"(?<=\d) ?(?:/|of) ?\d{1,4}\b", "", text)
    numbers = list(re.finditer(r"\b[0-9]{1,4}\b", text))
    if not numbers:
        return text
    nearest = min(numbers[0], numbers[-1], key=lambda number: abs(int(number[0]) - page))
    return f"{text[: nearest.start()]}<{int(nearest[0]) - page}>{text[nearest.end() :]}"


def _last_table(blocks: list[_Paragraph | Table]) -> Table | None:
    """The table that the last page ended with, if any."""
    for block in blocks[:-MOST_PASSED_OVER:-1]:
        if isinstance(block, Table):
            return block
        if not block.lines[0].in_margin:
            break
    return None


def _add_table(blocks: list[_Paragraph | Table], table: Table, unfinished: Table | None) -> None:
    """A table at the top of a page goes on from one as wide at the foot of the last, and may repeat its header."""
    if unfinished and len(unfinished.rows[0]) == len(table.rows[0]):
        unfinished.rows += table.rows[1:] if table.rows[0] == unfinished.rows[0] else table.rows
    else:
        blocks.append(table)


def _add_column(blocks: list[_Paragraph | Table], column: Column) -> None:
    """The first paragraph, or the first after a caption, may be the end of one that an earlier column began."""
    may_go_on, text_size = True, max(line.size for line in column)
    for paragraph in _paragraphs(column):
        if may_go_on and (unfinished := _left_open(blocks, paragraph)):
            unfinished.lines += paragraph.lines
            unfinished.is_full = paragraph.is_full
        else:
            blocks.append(paragraph)
        may_go_on = _is_caption(paragraph) or (may_go_on and paragraph.lines[0].size < 0.94 * text_size)


def _left_open(blocks: list[_Paragraph | Table], ending: _Paragraph) -> _Paragraph | None:
    """The paragraph that another goes on with, past captions, margins and text in a smaller size, such as notes."""
    line = ending.lines[0]
    starts_small = line.text[:1].islower()
    is_prose = _CLOSED.search(line.text) or (not line.in_margin and (starts_small or len(ending.lines) > 1))
    if not is_prose or _opens_an_item(line) or _is_caption(ending):
        return None
    recent = [block for block in blocks[:-MOST_PASSED_OVER:-1] if isinstance(block, Table) or not _is_caption(block)]
    body = [block for block in recent if isinstance(block, Table) or not _stands_in_margin(block)]
    # What looks like a footer can be the first line of a paragraph, left alone at the foot of its page.
    return _open_among(body, line) or (_open_among(recent, line) if starts_small and not line.in_margin else None)


def _open_among(latest_first: list[_Paragraph | Table], line: Line) -> _Paragraph | None:
    starts_small = line.text[:1].islower()
    for block in latest_first:
        if isinstance(block, _Paragraph) and _are_one_size(block.lines[-1], line):
            is_footer = line.in_margin and line.baseline > block.lines[-1].baseline
            is_open = not _CLOSED.search(block.lines[-1].text) and not is_footer
            is_likely = starts_small and (len(block.lines) > 1 or block is latest_first[0])
            return block if is_open and (block.is_full or is_likely) else None
        if not starts_small and (isinstance(block, Table) or block.lines[-1].size > line.size):
            break
    return None


def _stands_in_margin(paragraph: _Paragraph) -> bool:
    return len(paragraph.lines) == 1 and paragraph.lines[0].in_margin


def _is_caption(paragraph: _Paragraph) -> bool:
    return _CAPTION.match(paragraph.lines[0].text) is not None


def _paragraphs(column: Column) -> list[_Paragraph]:
    wrapped = [(upper, lower) for upper, lower in pairwise(column) if _reads_on(upper, lower)]
    pitches = Counter((round(upper.size), round(lower.baseline - upper.baseline)) for upper, lower in wrapped)
    usual = {size: pitch for (size, pitch), _ in reversed(pitches.most_common())}
    prose_edge = median(upper.right for upper, _ in wrapped) if wrapped else math.inf
    paragraphs = [_Paragraph([column[0]])]
    for number, (upper, lower) in enumerate(pairwise(column)):
        widest = 1.2 * usual.get(round(upper.size), 1.35 * upper.size) + 0.5
        is_close = 0 < lower.baseline - upper.baseline <= min(widest, 2.7 * upper.size)
        # A line that is mostly code or capitals can be set a little smaller than the rest of its sentence.
        is_alike = _are_one_size(
            upper, lower, 0.06 if _CLOSED.search(upper.text) or len(upper.text) < LONG_LINE else 0.15
        )
        if is_close and is_alike and _is_wrapped(column, number, prose_edge):
            paragraphs[-1].lines.append(lower)
        else:
            paragraphs.append(_Paragraph([lower]))
    end = 0
    for paragraph in paragraphs:
        last, end = paragraph.lines[-1], end + len(paragraph.lines)
        is_prose = bool(wrapped) or len(last.text) >= LONG_LINE
        paragraph.is_full = is_prose and _is_full(last, column[max(0, end - 8) : end + 3], 5 * last.size)
    return paragraphs


def _is_wrapped(column: Column, number: int, prose_edge: float) -> bool:
    """Whether a line ends only because the next word did not fit. `prose_edge` is where such lines usually end."""
    upper, lower = column[number : number + 2]
    around = column[max(0, number - 3) : number + 5]
    near = [line for line in around if abs(line.baseline - upper.baseline) < 7 * upper.size]
    room = lower.first_word_width + upper.size
    is_full, is_closed = _is_full(upper, near, room), _CLOSED.search(upper.text) is not None
    if _opens_an_item(lower):
        # A dash, or a number and a full stop, can also fall at the start of a line.
        return is_full and not is_closed and sum(map(_opens_an_item, around)) == 1 and lower.text[0] not in "•[("
    if _reads_on(upper, lower) or upper.text.endswith(("-", "\xad", ",")):
        return is_full or upper.right - upper.left > 0.5 * (lower.right - lower.left)
    is_indented = lower.left - upper.left > 0.7 * upper.size and not _opens_an_item(upper)
    # A heading in bold can be as long as a full line.
    is_restyled = upper.fonts.isdisjoint(lower.fonts)
    if is_restyled or (is_closed and is_indented) or (_LABELLED.match(upper.text) and _LABELLED.match(lower.text)):
        return False
    if len(upper.text) >= LONG_LINE or upper.right + room > prose_edge:
        return is_full
    return is_full and (upper.text[0].islower() or breaks_off(upper.text))


def _is_full(line: Line, near: Sequence[Line], room: float) -> bool:
    """Whether the next word would not have fitted on a line."""
    edge = max(other.right for other in near if _are_one_size(line, other))
    return line.right + room > edge


def _reads_on(upper: Line, lower: Line) -> bool:
    opening = lower.text[:1]
    return opening.isalpha() and not opening.isupper() and not _CLOSED.search(upper.text)


def _opens_an_item(line: Line) -> bool:
    return LIST_MARK.fullmatch(line.text.partition(" ")[0]) is not None


def _are_one_size(one: Line, other: Line, tolerance: float = 0.06) -> bool:
    """Text that was recognised in a picture has no size, and goes with any."""
    return abs(one.size - other.size) <= tolerance * one.size or not one.size or not other.size
