"""An explanation as HTML: heat on the words as typed, heat on the pictures, and the matched region."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from PIL import Image

from factify.explain.explanation import INPUTS, Explanation, Grid, MatchedRegion, WordHeat
from factify.inputs.images import shrunk, to_jpeg
from factify.inputs.pair import Pair
from factify.report.excerpts import pieces
from factify.report.rendering import data_uri, render

CONTEXT = 1500
PICTURE_SIDE = 640
LINKS_SHOWN = 8
LINES_SHOWN = 10
# The matched pictures are drawn this high, and this far apart.
HEIGHT, GUTTER = 300, 36


def explanation_view(explanation: Explanation, pair: Pair, raw_attention: bool = False) -> str:
    raw = raw_attention and explanation.layers > 0
    spans = [(passage.start, passage.end) for passage in explanation.verdict.evidence]
    words = explanation.document_words
    # The paper's models read more than their evidence: all of the document's start.
    if any(not any(start <= word.start < end for start, end in spans) for word in words):
        spans = [(words[0].start, words[-1].end)]
    spans = [(start, max(word.end for word in words if word.end <= end)) for start, end in spans]
    document = [
        (piece, _runs(pair.document, piece.start, piece.start + len(piece.text), words, raw, None))
        for piece in pieces(pair.document, spans, CONTEXT)
    ]
    heats = (explanation.claim_picture, explanation.document_picture)
    pictures = [
        (side, _overlay(image, heat.attention if raw and heat.attention else heat.heat))
        for side, image, heat in zip(("Claim", "Document"), pair.images, heats, strict=True)
        if image and heat
    ]
    return render(
        "explanation",
        explanation=explanation,
        raw=raw,
        inputs=[name.replace("_image", " picture").capitalize() for name in INPUTS],
        claim=_runs(pair.claim, 0, len(pair.claim), explanation.claim_words, raw, explanation.links),
        document=document,
        length=len(pair.document),
        pictures=pictures,
        region=explanation.region and _region(explanation.region, pair),
    )


def _runs(
    text: str, start: int, end: int, words: Sequence[WordHeat], raw: bool, links: Grid | None
) -> list[dict[str, Any]]:
    """The text from `start` to `end`, cut into words that have heat and what lies between them."""
    runs: list[dict[str, Any]] = []
    for number, word in enumerate(words):
        if start <= word.start and word.end <= end:
            heat = word.attention if raw else word.heat
            run = {
                "text": word.text,
                "number": number,
                "heat": heat,
                "links": _strongest(links[number]) if links else "",
            }
            runs += [{"text": text[start : word.start]}, run]
            start = word.end
    return [*runs, {"text": text[start:end]}]


def _strongest(shares: Sequence[float]) -> str:
    best = sorted(range(len(shares)), key=lambda number: -shares[number])[:LINKS_SHOWN]
    return " ".join(f"{number}:{shares[number] / shares[best[0]]:.2f}" for number in best if shares[number])


def _overlay(image: Image.Image, grid: Grid) -> str:
    small = shrunk(image, PICTURE_SIDE)
    heat = Image.fromarray((np.array(grid) * 255).astype(np.uint8)).resize(small.size, Image.Resampling.BICUBIC)
    colours = Image.fromarray(cv2.applyColorMap(np.asarray(heat), cv2.COLORMAP_VIRIDIS)[..., ::-1])
    return data_uri(to_jpeg(Image.blend(small.convert("L").convert("RGB"), colours, 0.55)))


def _region(region: MatchedRegion, pair: Pair) -> dict[str, Any]:
    panels, left = [], 0.0
    shapes = ((region.claim_points, region.claim_outline), (region.document_points, region.document_outline))
    for image, (points, outline) in zip(filter(None, pair.images), shapes, strict=True):
        width = HEIGHT * image.width / image.height
        placed, corners = (
            [(round(left + x * width, 1), round(y * HEIGHT, 1)) for x, y in one] for one in (points, outline)
        )
        source = data_uri(to_jpeg(image, PICTURE_SIDE))
        panels.append({"left": left, "width": width, "source": source, "outline": corners, "points": placed})
        left += width + GUTTER
    step = max(1, len(region.claim_points) // LINES_SHOWN)
    lines = list(zip(*(panel["points"][::step] for panel in panels), strict=True))  # type: ignore[index]
    return {"panels": panels, "lines": lines, "width": left - GUTTER, "height": HEIGHT}
