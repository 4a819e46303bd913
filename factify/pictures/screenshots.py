"""Screenshots of one app line up whatever they show, so what they say and the photo in them are compared instead."""

import cv2
import numpy as np
from PIL import Image

Box = tuple[float, float, float, float]
# A ground is a grey level that this share of the picture has, evenly; a page is this share ground.
GROUND_SHARE, PAGE_SHARE = 0.04, 0.3
# Outside its photos a page is this share ground, since letters are thin.
BARE_SHARE = 0.55
# Compression rings this far from the ground's level around letters.
RINGING = 8
# Anything smaller is an avatar, an icon or a button.
LEAST_PHOTO_SHARE = 0.04
# Lettering is compared at this size, in windows of about a word, by this correlation.
LETTERING_SIDE, WORD, SAME_LETTERS = 448, (21, 5), 0.55
# With less of a line differing than this, it is one post with a word or a count changed.
OTHER_RUN = 0.35


def photo_mask(image: Image.Image, size: tuple[int, int]) -> np.ndarray | None:
    """Where a page, such as a screenshot, holds photos; None if the picture is not a page."""
    # Sampling keeps the ground between the letters, which smoothing would grey.
    ground = _ground(np.asarray(image.resize(size, Image.Resampling.NEAREST).convert("RGB")))
    if ground.mean() < PAGE_SHARE:
        return None
    busy = (cv2.blur(ground.astype(np.float32), (9, 9)) < 0.25).astype(np.uint8)
    measures = cv2.connectedComponentsWithStats(cv2.morphologyEx(busy, cv2.MORPH_OPEN, np.ones((9, 9))))[2]
    mask = np.zeros(ground.shape, bool)
    for left, top, width, height, area in measures[1:]:
        is_large = width * height > LEAST_PHOTO_SHARE * ground.size and area > LEAST_PHOTO_SHARE * ground.size / 2
        if is_large and ground.shape[1] / 5 < width < 5 * height:
            mask[max(0, top - 3) : top + height + 3, max(0, left - 3) : left + width + 3] = True
    return mask if ground[~mask].sum() > BARE_SHARE * (~mask).sum() else None


def photo_box(mask: np.ndarray) -> Box | None:
    """The box around a page's photos, in fractions."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    rows, columns = mask.shape
    return (left / columns, top / rows, (left + width) / columns, (top + height) / rows) if width else None


def share_only_a_layout(claim: Image.Image, document: Image.Image, transform: np.ndarray, photos: np.ndarray) -> bool:
    """Whether two pages that line up have other words or other photos. `photos` is the document's `photo_mask`."""
    scale = LETTERING_SIDE / np.sqrt(document.width * document.height)
    size = np.maximum(16, np.round(np.array(document.size) * scale)).astype(int)
    # The claim is shrunk to the scale at which it lies on the document, or its letters would break up.
    claim_size = np.clip(np.linalg.norm(transform[:, :2] * size[:, None], axis=0), 16, 4 * size.max()).astype(int)
    one, other = (
        np.asarray(image.convert("L").resize(tuple(to), Image.Resampling.BILINEAR), np.float32)
        for image, to in ((claim, claim_size), (document, size))
    )
    in_pixels = transform * size[:, None] / [*claim_size, 1]
    in_pixels[:, 2] += in_pixels[:, :2].sum(1) / 2 - 0.5
    laid = cv2.warpAffine(one, in_pixels, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
    compared = cv2.warpAffine(np.ones_like(one), in_pixels, size.tolist()) == 1
    is_photo = cv2.resize(photos.astype(np.uint8), size.tolist(), interpolation=cv2.INTER_NEAREST) > 0
    lettered, same = _compare_letters(laid, other)
    in_photos = lettered.all(0) & compared & is_photo
    if (in_photos & ~same).sum() > in_photos.sum() / 2:
        return True
    lettered &= compared & ~is_photo
    longest_line = max(1, lettered.sum(2).max())
    runs = [cv2.erode((own & ~same).astype(np.uint8), np.ones((3, 1))).sum(1).max() / longest_line for own in lettered]
    # Words that only one of them has are a caption or a stamp on the same page.
    return bool(max(runs) > OTHER_RUN and min(runs) > OTHER_RUN / 3)


def _ground(pixels: np.ndarray) -> np.ndarray:
    grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    even = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) <= 1
    # A chat's patterned wallpaper is nowhere even, so a level that is common enough counts too.
    where_even, anywhere = (np.bincount(levels, minlength=256) for levels in (grey[even], grey.ravel()))
    counts = np.maximum(where_even, anywhere / 3)
    ground = np.zeros(grey.shape, bool)
    while counts.max() > GROUND_SHARE * grey.size:
        near = np.abs(np.arange(256) - counts.argmax()) <= RINGING
        counts[near] = 0
        level = near[grey]
        # What shows between colourful things is part of a photo or a drawing, not the ground of a card or a bubble.
        spread = cv2.morphologyEx(level.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((21, 21))) > 0
        marks = pixels[spread & ~ground & ~level]
        colourful = np.minimum(np.ptp(marks, axis=1), np.ptp(marks - np.median(pixels[level], axis=0), axis=1)) > 60
        if colourful.sum() < level.sum() / 5:
            ground |= level
    return ground


def _compare_letters(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each has letters, and where these are the same. Only upright strokes count, as any two lines lie level."""
    first, second = (cv2.Sobel(cv2.GaussianBlur(grey, (0, 0), 1.3), -1, 1, 0, scale=1 / 8) for grey in (one, other))
    spreads = np.sqrt(np.maximum([cv2.blur(first * first, WORD), cv2.blur(second * second, WORD)], 0))
    return spreads > 2, cv2.blur(first * second, WORD) > SAME_LETTERS * spreads.prod(0)
