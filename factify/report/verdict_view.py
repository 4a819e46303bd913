"""A verdict as HTML: the finding, the words at fault and the sentence that decided."""

from collections.abc import Sequence

from markupsafe import Markup

from factify.inputs.pair import Pair
from factify.report.excerpts import pieces, runs, table_row
from factify.report.rendering import render
from factify.verdict import Disputed, Verdict

# Characters shown on each side of a deciding sentence.
CONTEXT = 90
MOST_PASSAGES = 2


def verdict_view(verdict: Verdict, pair: Pair, source_name: str = "", photo_changed: bool = False) -> Markup:
    sentence = verdict.sentence.removesuffix(".") + ", with changes." if photo_changed else verdict.sentence
    return render(
        "verdict",
        verdict=verdict,
        sentence=sentence,
        claim=marked_claim(pair.claim, verdict.disputed),
        quote=deciding_quote(verdict, pair.document),
        source_name=source_name,
        photo_changed=photo_changed,
    )


def marked_claim(claim: str, disputed: Sequence[Disputed]) -> Markup:
    """The claim with its words at fault marked, and what the source says of each."""
    marks = {(words.start, words.end): words.finding for words in disputed}
    return render("marked_claim", runs=runs(claim, (0, len(claim)), marks), disputed=disputed)


def deciding_quote(verdict: Verdict, document: str, context: int = CONTEXT) -> Markup:
    """The best passages in their context. A table's row is shown under its header."""
    shown = verdict.evidence[: MOST_PASSAGES if verdict.evidence_bears else 1]
    spans = [(passage.start, passage.end) for passage in shown]
    against = {(words.source.start, words.source.end): True for words in verdict.disputed if words.source}
    rows = {span: row for span in spans if (row := table_row(document, span))}
    # A row brings its header along.
    spans = [span for span in spans if not any(row.is_headed_by(document[slice(*span)]) for row in rows.values())]
    tables: dict[tuple[str, ...], list[object]] = {}
    for row in rows.values():
        tables.setdefault(tuple(row.header), []).append([runs(document, cell, against) for cell in row.cells])
    sentences = [span for span in spans if span not in rows]
    prose = pieces(document, sentences, context) if sentences else []
    return render(
        "quote",
        tables=tables,
        prose=[(piece, runs(document, (piece.start, piece.end), against)) for piece in prose],
        tables_first=bool(spans) and spans[0] in rows,
        bears=verdict.evidence_bears,
    )
