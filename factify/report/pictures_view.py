"""What the explanation's template needs to draw pictures."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from PIL import Image

from factify.explain.explanation import Grid, MatchedRegion
from factify.inputs.images import original_size, shrunk, to_jpeg
from factify.inputs.pair import Pair
from factify.pictures.differences import laid_over
from factify.report.rendering import data_uri

PICTURE_SIDE = 640
COMPARED_SIDE = 1000
LINES_SHOWN = 10
# The matched pictures are drawn this high, and this far apart.
HEIGHT, GUTTER = 300, 36


def changed_photo(changes: Sequence[tuple[int, int, int, int]], pair: Pair) -> dict[str, Any] | None:
    """The claim's picture with its changes, and the source's picture in the same frame."""
    if not (changes and pair.claim_image and pair.document_image):
        return None
    original = laid_over(pair.claim_image, pair.document_image)
    width, height = original_size(pair.claim_image)
    return {
        "width": width,
        "height": height,
        "boxes": changes,
        "claim": data_uri(to_jpeg(pair.claim_image, COMPARED_SIDE)),
        "original": original and data_uri(to_jpeg(original, COMPARED_SIDE)),
    }


def matched_region(region: MatchedRegion, pair: Pair) -> dict[str, Any]:
    panels: list[dict[str, Any]] = []
    left = 0.0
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
    lines = list(zip(*(panel["points"][::step] for panel in panels), strict=True))
    return {"panels": panels, "lines": lines, "width": left - GUTTER, "height": HEIGHT}


def heat_overlay(image: Image.Image, grid: Grid) -> str:
    small = shrunk(image, PICTURE_SIDE)
    heat = Image.fromarray((np.array(grid) * 255).astype(np.uint8)).resize(small.size, Image.Resampling.BICUBIC)
    colours = Image.fromarray(cv2.applyColorMap(np.asarray(heat), cv2.COLORMAP_VIRIDIS)[..., ::-1])
    return data_uri(to_jpeg(Image.blend(small.convert("L").convert("RGB"), colours, 0.55)))
