"""An explanation as HTML: heat on the words as typed, and what the pictures show."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from factify.explain.explanation import INPUTS, Explanation, WordHeat
from factify.inputs.pair import Pair
from factify.passages.sentences import Span
from factify.report.excerpts import SHORTEST_GAP, pieces, runs
from factify.report.pictures_view import changed_photo, heat_overlay, matched_region
from factify.report.rendering import render

CONTEXT = 1500
LINKS_SHOWN = 8


@dataclass(frozen=True)
class HeatChoice:
    """What the heat shows: each word's effect, or raw attention. A layer or head of 0 is the mean of all."""

    raw: bool = False
    layer: int = 0
    head: int = 0

    @property
    def name(self) -> str:
        if not self.raw:
            return "effect on the verdict"
        layer = f"layer {self.layer}" if self.layer else "all layers"
        head = f"head {self.head}" if self.head else "all heads"
        return f"attention received in {layer}, {head}"

    def name_within(self, layers: int, heads: int) -> str:
        """A picture encoder may be smaller than the reader, and then gives its last layer or head."""
        if not self.raw or not layers:
            return HeatChoice().name
        name = HeatChoice(True, min(self.layer or layers, layers), min(self.head, heads)).name
        if self.layer > layers or self.head > heads:
            return f"{name} (the picture encoder has only {layers} layers and {heads} heads)"
        return name


EFFECT = HeatChoice()


@dataclass(frozen=True)
class _Word:
    number: int
    heat: float
    links: str = ""
    decides: bool = False


def explanation_view(explanation: Explanation, pair: Pair, heat: HeatChoice = EFFECT, pickers: bool = False) -> Markup:
    if not explanation.layers:
        heat = EFFECT
    read = _spans_read(explanation.document_words)
    document_words = _document_words(explanation, heat)
    document = [
        (piece, runs(pair.document, (piece.start, piece.end), document_words if piece.rank else {}))
        for piece in pieces(pair.document, read, CONTEXT)
    ]
    return render(
        "explanation",
        explanation=explanation,
        heat=heat,
        pickers=pickers and explanation.layers > 0,
        inputs=[name.replace("_image", " picture").capitalize() for name in INPUTS],
        claim=runs(pair.claim, (0, len(pair.claim)), _claim_words(explanation, heat)),
        document=document,
        length=len(pair.document),
        read_whole=len(pair.document) - sum(end - start for start, end in read) <= SHORTEST_GAP,
        changed=changed_photo(explanation.changes, pair),
        region=explanation.region and matched_region(explanation.region, pair),
        picture_heat=_picture_heat(explanation, pair, heat) if explanation.fused else [],
    )


def _spans_read(words: Sequence[WordHeat]) -> list[Span]:
    spans: list[Span] = []
    for start, end in sorted((word.start, word.end) for word in words):
        if spans and start - spans[-1][1] <= SHORTEST_GAP:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _claim_words(explanation: Explanation, heat: HeatChoice) -> dict[Span, _Word]:
    links = explanation.links
    return {
        (word.start, word.end): _Word(number, _heat_of(word, heat), _strongest(links[number]) if links else "")
        for number, word in enumerate(explanation.claim_words)
    }


def _document_words(explanation: Explanation, heat: HeatChoice) -> dict[Span, _Word]:
    verdict = explanation.verdict
    deciding = range(verdict.evidence[0].start, verdict.evidence[0].end) if verdict.evidence_bears else range(0)
    return {
        (word.start, word.end): _Word(number, _heat_of(word, heat), decides=word.start in deciding)
        for number, word in enumerate(explanation.document_words)
    }


def _heat_of(word: WordHeat, heat: HeatChoice) -> float:
    return (word.attention or 0.0) if heat.raw else word.heat


def _strongest(shares: Sequence[float]) -> str:
    best = sorted(range(len(shares)), key=lambda number: -shares[number])[:LINKS_SHOWN]
    return " ".join(f"{number}:{shares[number] / shares[best[0]]:.2f}" for number in best if shares[number])


def _picture_heat(explanation: Explanation, pair: Pair, heat: HeatChoice) -> list[tuple[str, str]]:
    maps = (explanation.claim_picture, explanation.document_picture)
    return [
        (side, heat_overlay(image, grids.attention if heat.raw and grids.attention else grids.heat))
        for side, image, grids in zip(("Claim", "Document"), pair.images, maps, strict=True)
        if image and grids
    ]
