"""Finds what was changed in a photo, beyond its cropping, frame, size, colours and compression."""

import cv2
import numpy as np
from PIL import Image

from factify.inputs.images import original_size
from factify.pictures.alignment import align, shared_size, warp
from factify.pictures.keypoints import UNCONVINCING, Agreement, agreement

Box = tuple[int, int, int, int]
# Pictures are compared at about this size, blurred by this much so that sharpening and compression do not show.
SIDE, BLUR = 400, 1.3
# A change differs by this many levels of 255 and this many times the pair's own noise; its edge by half of that.
LEAST_DIFFERENCE, OVER_NOISE = 20.0, 6.0
# A smaller share of what both pictures show is a speck.
LEAST_SHARE = 0.0006
# A strip along an edge that differs over this much of its length is a frame, a caption bar or the next photo.
FRAME_SHARE = 0.7
MOST_BOXES = 8


def changed_boxes(claim_image: Image.Image, document_image: Image.Image, found: Agreement | None = None) -> list[Box]:
    """Largest first, as (left, top, right, bottom) in the pixels that the claim's picture had before it was shrunk."""
    transform = _transform(claim_image, document_image, found)
    if transform is None:
        return []
    size = shared_size(claim_image, document_image, transform, SIDE)
    laid, covered = warp(document_image, transform, size)
    claim, document = (
        cv2.GaussianBlur(np.asarray(one, np.float32), (0, 0), BLUR) for one in (claim_image.resize(size), laid)
    )
    covered = cv2.erode(covered.astype(np.uint8), np.ones((5, 5)), borderValue=0) > 0
    alike = covered & _has_same_detail(claim, document)
    if alike.sum() < 200:
        return []
    change = _change(claim, document, alike)
    shared = _inside_the_frame(change > 0.5, covered, alike)
    scale = np.tile(np.divide(original_size(claim_image), size), 2)
    boxes = (np.round(box * scale).astype(int).tolist() for box in _boxes(change * shared, int(shared.sum())))
    return [(left, top, right, bottom) for left, top, right, bottom in boxes]


def laid_over(
    claim_image: Image.Image, document_image: Image.Image, found: Agreement | None = None
) -> Image.Image | None:
    """The document's picture in the claim's frame and size, grey where it does not reach; None if they do not match."""
    transform = _transform(claim_image, document_image, found)
    if transform is None:
        return None
    laid, covered = warp(document_image, transform, claim_image.size)
    laid[~covered] = 128
    return Image.fromarray(laid)


def _transform(claim_image: Image.Image, document_image: Image.Image, found: Agreement | None) -> np.ndarray | None:
    found = found or agreement(claim_image, document_image)
    return align(claim_image, document_image, found) if found.strength > UNCONVINCING else None


def _has_same_detail(claim: np.ndarray, document: np.ndarray) -> np.ndarray:
    def around(values: np.ndarray) -> np.ndarray:
        return cv2.blur(values, (15, 15))

    one, other = (grey - around(grey) for grey in (cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) for rgb in (claim, document)))
    return around(one * other) > 0.8 * np.sqrt((around(one * one) * around(other * other)).clip(0.1))


def _change(claim: np.ndarray, document: np.ndarray, alike: np.ndarray) -> np.ndarray:
    """How much each pixel was changed, where 1 is beyond doubt.

    A filter can lose colours or highlights, so each picture is recoloured as the other, and the better fit counts.
    """
    gaps = [
        _gap(target, _recoloured(source, target, alike)) for source, target in ((document, claim), (claim, document))
    ]
    noises = [float(np.percentile(gap[alike], 90)) for gap in gaps]
    changes = [gap / max(LEAST_DIFFERENCE, OVER_NOISE * noise) for gap, noise in zip(gaps, noises, strict=True)]
    return changes[int(noises[1] < noises[0] - 0.5)]


def _recoloured(source: np.ndarray, target: np.ndarray, alike: np.ndarray) -> np.ndarray:
    """`source` under the smooth change of colours, with a vignette, that brings it closest to `target`."""
    height, width = alike.shape
    red, green, blue = cv2.split(source / 128 - 1)
    grey = (red + green + blue) / 3
    x, y = np.meshgrid(np.linspace(-1, 1, width, dtype=np.float32), np.linspace(-1, 1, height, dtype=np.float32))
    shading = [term * (grey + 1) for term in (x, y, x * x, y * y)]
    curves = [term for colour in (red, green, blue) for term in (colour * colour, colour * colour * colour)]
    terms = np.stack([np.ones_like(x), red, green, blue, *curves, *shading]).reshape(-1, height * width).T
    # The fit starts where the detail is the same, and then takes in all that it explains, such as a bare sky.
    sample = slice(None, None, max(1, height * width // 6000) | 1)
    known, wanted, trusted = terms[sample].astype(float), target.reshape(-1, 3)[sample], alike.ravel()[sample]
    used = trusted
    for _ in range(4):
        ridge = np.diag([0, 1e-5, 1e-5, 1e-5, *[2e-4] * (terms.shape[1] - 4)]) * used.sum() + 1e-6 * np.eye(
            terms.shape[1]
        )
        weights = np.linalg.solve(known[used].T @ known[used] + ridge, known[used].T @ wanted[used])
        errors = np.abs((known @ weights).clip(0, 255) - wanted).max(1)
        used = errors < max(10, 4 * np.median(errors[trusted]) if trusted.any() else 0)
    return (terms @ weights.astype(np.float32)).clip(0, 255).reshape(source.shape)


def _gap(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How far each pixel is from anything within a pixel of it in the other picture, which forgives a slight shift."""
    one, other = (cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb) for rgb in (one, other))
    near = np.ones((3, 3), np.uint8)
    gaps = [
        np.maximum(first - cv2.dilate(second, near), cv2.erode(second, near) - first)
        for first, second in ((one, other), (other, one))
    ]
    light, red, blue = cv2.split(np.maximum(*gaps).clip(0))
    return np.sqrt(light**2 + red**2 + blue**2)


def _inside_the_frame(differs: np.ndarray, covered: np.ndarray, alike: np.ndarray) -> np.ndarray:
    """What both pictures show, without the strips that were put over or beside the edges of one."""
    shared = covered.copy()
    for turns in (0, 1, 2, 3, 0, 1):
        view, other, same = (np.rot90(mask, turns) for mask in (shared, differs, alike))
        lengths = view.sum(1).clip(1)
        is_photo = (same & view & ~other).sum(1) / lengths > 0.15
        is_foreign = (other & view).sum(1) / lengths > FRAME_SHARE
        first = int(is_photo.argmax())
        if is_foreign[: first + 8].any():
            view[: max(first, int(np.flatnonzero(is_foreign[: first + 8])[-1])) + 4] = False
    return shared


def _boxes(change: np.ndarray, shared_pixels: int) -> list[np.ndarray]:
    sure = cv2.morphologyEx((change > 1).astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2))) > 0
    reach = max(3, round(shared_pixels**0.5 / 25)) | 1
    likely = cv2.morphologyEx((change > 0.5).astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2)))
    count, parts, measures, _ = cv2.connectedComponentsWithStats(
        cv2.morphologyEx(likely, cv2.MORPH_CLOSE, np.ones((reach, reach)), borderValue=0)
    )
    evidence = np.bincount(parts[sure], minlength=count)
    boxes = [
        np.array([left, top, left + width, top + height]) + [-2, -2, 2, 2]
        for (left, top, width, height, _), pixels in zip(measures[1:], evidence[1:], strict=True)
        if pixels > max(12, LEAST_SHARE * shared_pixels)
    ]
    return sorted(_merged(boxes, reach), key=lambda box: -np.prod(box[2:] - box[:2]))[:MOST_BOXES]


def _merged(boxes: list[np.ndarray], reach: int) -> list[np.ndarray]:
    """One pasted object differs in pieces, where parts of it happen to match what it covers."""
    apart: list[np.ndarray] = []
    while boxes:
        box = boxes.pop()
        near = [bool((box[:2] < other[2:] + reach).all() and (other[:2] < box[2:] + reach).all()) for other in apart]
        if any(near):
            other = apart.pop(near.index(True))
            boxes.append(np.concatenate([np.minimum(box, other)[:2], np.maximum(box, other)[2:]]))
        else:
            apart.append(box)
    return apart
