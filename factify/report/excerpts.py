"""A document cut down to its passages and the text around them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from factify.passages.sentences import Span


@dataclass(frozen=True)
class Piece:
    """Part of a document: a passage (`rank` from 1), the text around it, or a gap of `skipped` characters."""

    start: int
    text: str = ""
    rank: int = 0
    skipped: int = 0


def pieces(document: str, passages: Sequence[Span], context: int) -> list[Piece]:
    """The passages in the document's order, with up to `context` characters on each side."""
    result: list[Piece] = []
    position = 0
    for start, end in sorted(passages):
        result += _between(document, position, start, context if position else 0, context)
        result.append(Piece(start, document[start:end], rank=passages.index((start, end)) + 1))
        position = end
    return result + list(_between(document, position, len(document), context, 0))


def _between(document: str, start: int, end: int, lead: int, tail: int) -> Iterator[Piece]:
    if end - start <= lead + tail + 40:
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
