"""A document cut down to its passages and the text around them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from factify.passages.context import CELL_BORDER, header_above
from factify.passages.sentences import Span

# A gap this short takes as much room to announce as to show.
SHORTEST_GAP = 40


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

    def is_headed_by(self, line: str) -> bool:
        return CELL_BORDER.sub(" ", line).split() == " ".join(self.header).split()


def pieces(document: str, passages: Sequence[Span], context: int) -> list[Piece]:
    """The passages in the document's order, with up to `context` characters on each side."""
    result: list[Piece] = []
    position = 0
    for start, end in sorted(passages):
        result += _between(document, position, start, context if position else 0, context)
        result.append(Piece(start, document[max(start, position) : end], rank=passages.index((start, end)) + 1))
        position = max(position, end)
    return result + list(_between(document, position, len(document), context, 0))


def runs[Mark](text: str, span: Span, marks: Mapping[Span, Mark]) -> list[tuple[str, Mark | None]]:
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
    """A passage that is a whole row of a table, with the header that the model read it under."""
    start, end = span
    borders = [border.start() for border in CELL_BORDER.finditer(document, start, end)]
    header = header_above(document, document.rfind("\n", 0, start) + 1) if borders else []
    if len(header) != len(borders) + 1:
        return None
    cells = zip([start, *(border + 1 for border in borders)], [*borders, end], strict=True)
    # Markdown puts a border at each end of a row.
    columns = [(name, cell) for name, cell in zip(header, cells, strict=True) if name or cell[0] < cell[1]]
    return TableRow([name for name, _ in columns], [cell for _, cell in columns])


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
