"""Renders templates. Every value is escaped, so users' text stays text."""

import base64
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from factify.labels import LABELS, stance_of
from factify.passages.sentences import Span
from factify.verdict import CAVEAT, Verdict

STATIC = Path(__file__).parent / "static"
# Characters shown on each side of a passage in a verdict.
VERDICT_CONTEXT = 70


@dataclass(frozen=True)
class Piece:
    """Part of a document: a passage (`rank` from 1), the text around it, or a gap of `skipped` characters."""

    start: int
    text: str = ""
    rank: int = 0
    skipped: int = 0


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.html").render(values)


def static(*names: str) -> str:
    return "\n".join((STATIC / name).read_text(encoding="utf-8") for name in names)


def notice(text: object, kind: str = "info") -> str:
    return render("notice", text=text, kind=kind) if text else ""


def verdict_view(verdict: Verdict, document: str, context: int = VERDICT_CONTEXT) -> str:
    spans = [(passage.start, passage.end) for passage in verdict.evidence]
    return render("verdict", verdict=verdict, pieces=pieces(document, spans, context))


def pieces(document: str, passages: Sequence[Span], context: int) -> list[Piece]:
    """The passages in the document's order, with up to `context` characters on each side."""
    result: list[Piece] = []
    position = 0
    for start, end in sorted(passages):
        result += _between(document, position, start, context if position else 0, context)
        result.append(Piece(start, document[start:end], rank=passages.index((start, end)) + 1))
        position = end
    return result + list(_between(document, position, len(document), context, 0))


def data_uri(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def percent(share: float) -> str:
    """No model is certain, so rounding must not say so."""
    return ">99%" if share > 0.995 else "<1%" if 0 < share < 0.005 else f"{share:.0%}"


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


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
    )
    environment.filters |= {"percent": percent, "stance": stance_of, "count": "{:,}".format}
    environment.globals |= {"LABELS": LABELS, "CAVEAT": CAVEAT}
    return environment
