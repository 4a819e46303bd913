"""A document cut down to its passages and the text around them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from factify.passages.sentences import Span

Mark = TypeVar("Mark")
# A gap this short takes as much room to announce as to show.
SHORTEST_GAP = 40
_TABLE_LINE = re.compile(r"^[^|\n]*\|.*", re.MULTILINE)


@dataclass(frozen=True)
class Piece:
    """Part of a document: a passage (`rank` from 1), the text around it, or a gap of `skipped` characters."""

    start: int
    text: str = ""
    rank: int = 0
    skipped: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True)
class TableRow:
    header: list[str]
    cells: list[Span]


def pieces(document: str, passages: Sequence[Span], context: int) -> list[Piece]:
    """The passages in the document's order, with up to `context` characters on each side."""
    result: list[Piece] = []
    position = 0
    for start, end in sorted(passages):
        result += _between(document, position, start, context if position else 0, context)
        result.append(Piece(start, document[max(start, position) : end], rank=passages.index((start, end)) + 1))
        position = max(position, end)
    return result + list(_between(document, position, len(document), context, 0))


def runs(text: str, span: Span, marks: Mapping[Span, Mark]) -> list[tuple[str, Mark | None]]:
    """All of a span's text, once, cut into what is marked and what lies between."""
    position, stop = span
    result: list[tuple[str, Mark | None]] = []
    for start, end in sorted(marks):
        first, last = max(start, position), min(end, stop)
        if first < last:
            result += [(text[position:first], None), (text[first:last], marks[start, end])]
            position = last
    return [*result, (text[position:stop], None)]


def table_row(document: str, span: Span) -> TableRow | None:
    """A passage that is a row of a table, with the header that gives its cells their meaning."""
    start, end = span
    text = document[start:end]
    if "|" not in text or "\n" in text:
        return None
    header = _TABLE_LINE.search(document, document.rfind("\n\n", 0, start) + 1, document.rfind("\n", 0, start) + 1)
    if not header or header[0].count("|") != text.count("|"):
        return None
    cells, position = [], start
    for cell in text.split("|"):
        cells.append((position, position + len(cell)))
        position += len(cell) + 1
    return TableRow([name.strip() for name in header[0].split("|")], cells)


def _between(document: str, start: int, end: int, lead: int, tail: int) -> Iterator[Piece]:
    if end - start <= lead + tail + SHORTEST_GAP:
        yield Piece(start, document[start:end])
        return
    # Cuts fall between words where there are any.
    cut = max(start, document.rfind(" ", start, start + lead))
    resume = document.find(" ", end - tail, end) + 1 or end
    yield from (
        Piece(start, document[start:cut]),
        Piece(cut, skipped=resume - cut),
        Piece(resume, document[resume:end]),
    )
