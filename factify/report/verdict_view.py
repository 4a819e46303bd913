"""A verdict as HTML."""

from factify.report.excerpts import pieces
from factify.report.rendering import render
from factify.verdict import Verdict

# Characters shown on each side of a passage in a verdict.
VERDICT_CONTEXT = 70


def verdict_view(verdict: Verdict, document: str, context: int = VERDICT_CONTEXT) -> str:
    spans = [(passage.start, passage.end) for passage in verdict.evidence]
    return render("verdict", verdict=verdict, pieces=pieces(document, spans, context))
