"""Lays one grey picture over another, and finds where their detail is the same."""

from itertools import product

import cv2
import numpy as np

# Detail is compared in windows of this many pixels, where it varies by this many grey levels, by this correlation.
DETAIL_WINDOW, FAINTEST_DETAIL, SAME_DETAIL = 15, 1.5, 0.7
# The share of both pictures that must overlap for their frames to count as the same.
SAME_FRAME = 0.8
# Captions and frames sit at the edges, so a search leaves out this share on each side.
MARGIN = 0.15
# The middle of one picture is tried at each of these widths and heights, in a thumbnail of the other.
THUMBNAIL, TRIED_SIDES = 40, (15, 17, 20, 23, 26, 30, 34, 39)
WORTH_REFINING = 0.65
REFINING_SHRINK = 3
# Different pictures reach about a fifth.
LEAST_SAME_SHARE = 0.45


def find_overlay(inner: np.ndarray, outer: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The transform that lays `inner` on `outer`, and the points of `inner` at which they then agree.

    It needs no keypoints, so it finds copies that are stretched, blurred or nearly bare of texture.
    """
    corner = np.round(np.array(inner.shape[::-1]) * MARGIN).astype(int)
    middle = inner[corner[1] : -corner[1], corner[0] : -corner[0]]
    rough = _search(middle, outer)
    if rough is None or (transform := _refine(middle, outer, rough)) is None:
        return None
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    laid = cv2.warpAffine(outer, transform, middle.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    detailed, same = _compare_detail(middle, laid)
    if same.sum() <= LEAST_SAME_SHARE * detailed.any(0).sum():
        return None
    transform[:, 2] -= transform[:, :2] @ corner
    return transform, np.argwhere(same[::DETAIL_WINDOW, ::DETAIL_WINDOW])[:, ::-1] * DETAIL_WINDOW + corner


def only_the_template_agrees(claim: np.ndarray, document: np.ndarray, transform: np.ndarray) -> bool:
    """Two photos under one channel's banner, or in one app's screenshot, line up frame on frame and differ inside."""
    overlap = cv2.warpAffine(np.ones_like(claim), transform, document.shape[::-1]) > 0
    if overlap.sum() < SAME_FRAME * max(document.size, claim.size * abs(np.linalg.det(transform[:, :2]))):
        return False
    laid = cv2.warpAffine(claim, transform, document.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    detailed, same = _compare_detail(laid, document)
    compared = overlap & detailed.all(0)
    if (compared & same).sum() >= compared.sum() / 2:
        return False
    # Two frames of one video differ in detail too, but keep their broad shapes.
    shapes = [cv2.medianBlur(grey, 9)[compared & ~same] for grey in (laid, document)]
    with np.errstate(invalid="ignore", divide="ignore"):
        return bool(np.corrcoef(shapes)[0, 1] < SAME_DETAIL)


def _search(middle: np.ndarray, outer: np.ndarray) -> np.ndarray | None:
    thumbnail, source = _shrunk(outer, THUMBNAIL, THUMBNAIL), _shrunk(middle, 64, 64)
    best, place = WORTH_REFINING, None
    for width, height in product(TRIED_SIDES, repeat=2):
        scores = cv2.matchTemplate(thumbnail, _shrunk(source, width, height), cv2.TM_CCOEFF_NORMED)
        _, score, _, (left, top) = cv2.minMaxLoc(scores)
        if score > best:
            best, place = score, [[width / middle.shape[1], 0, left], [0, height / middle.shape[0], top]]
    return None if place is None else np.array(place) * [[outer.shape[1]], [outer.shape[0]]] / THUMBNAIL


def _refine(middle: np.ndarray, outer: np.ndarray, rough: np.ndarray) -> np.ndarray | None:
    small = [
        cv2.resize(grey, None, fx=1 / REFINING_SHRINK, fy=1 / REFINING_SHRINK, interpolation=cv2.INTER_AREA)
        for grey in (middle, outer)
    ]
    start = (rough / [1, 1, REFINING_SHRINK]).astype(np.float32)
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-3)
    try:
        _, transform = cv2.findTransformECC(small[0], small[1], start, cv2.MOTION_AFFINE, until, None, 3)  # type: ignore[call-overload]
    except cv2.error:
        # OpenCV's way to say that the pictures do not line up.
        return None
    return transform * [1, 1, REFINING_SHRINK] if 1 / 50 < np.linalg.det(transform[:, :2]) < 50 else None


def _shrunk(grey: np.ndarray, width: int, height: int) -> np.ndarray:
    return cv2.resize(grey.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)


def _compare_detail(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each picture has detail, and where both have the same."""

    def around(values: np.ndarray) -> np.ndarray:
        return cv2.blur(values, (DETAIL_WINDOW, DETAIL_WINDOW))

    first, second = (cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.2) for grey in (one, other))
    first, second = first - around(first), second - around(second)
    spreads = np.sqrt(np.maximum([around(first * first), around(second * second)], 0))
    detailed = spreads > FAINTEST_DETAIL
    return detailed, detailed.all(0) & (around(first * second) > SAME_DETAIL * spreads.prod(0))
