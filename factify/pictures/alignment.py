"""Lays the source's picture exactly over the claim's, starting from the points at which they agree."""

import math

import cv2
import numpy as np
from PIL import Image

from factify.pictures.keypoints import Agreement

Size = tuple[int, int]
# Corners are followed at this size; each round corrects what the last one left.
SIDE, ROUNDS = 320, 3
LEAST_CORNERS = 16


def align(claim_image: Image.Image, document_image: Image.Image, found: Agreement) -> np.ndarray:
    """A homography from fractions of the claim's picture to the document's. It also follows a stretch or a slant."""
    assert found.transform is not None
    transform = np.vstack([found.transform, [0, 0, 1]])
    size = shared_size(claim_image, document_image, transform, SIDE)
    claim, document = _detail(np.asarray(claim_image.convert("L").resize(size))), document_image.convert("L")
    fractions = np.linalg.inv(_to_pixels(size))
    for _ in range(ROUNDS):
        laid, covered = warp(document, transform, size)
        correction = _correction(claim, _detail(laid), covered)
        if correction is None:
            break
        transform = transform @ fractions @ correction @ _to_pixels(size)
        if np.abs(correction[:2, 2]).max() < 0.5 and np.abs(correction[:2, :2] - np.eye(2)).max() < 0.003:
            break
    return transform / transform[2, 2]


def shared_size(claim_image: Image.Image, document_image: Image.Image, transform: np.ndarray, side: int) -> Size:
    """A size for the claim's picture at which the shared part is about `side` square, and neither is enlarged."""
    area = abs(np.linalg.det(transform[:2, :2]))
    pixels = math.prod(claim_image.size)
    wanted = min(pixels, math.prod(document_image.size) * area, side**2 * min(max(1, area), 4))
    scale = math.sqrt(max(wanted, 128**2) / pixels)
    return max(16, round(claim_image.width * scale)), max(16, round(claim_image.height * scale))


def warp(document_image: Image.Image, transform: np.ndarray, size: Size) -> tuple[np.ndarray, np.ndarray]:
    """The document's picture in a claim's frame of `size`, and where it covers that frame."""
    # Shrinking is left to Pillow, as a warp samples and does not average.
    spans = np.linalg.norm(np.linalg.inv(transform[:2, :2]) * np.array(size)[:, None], axis=0)
    width, height = np.clip(np.round(spans), 1, document_image.size).astype(int).tolist()
    pixels = np.asarray(document_image.resize((width, height)))
    between = _to_pixels((width, height)) @ transform @ np.linalg.inv(_to_pixels(size))
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
    laid = cv2.warpPerspective(pixels, between, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_NEAREST
    return laid, cv2.warpPerspective(np.ones((height, width), np.uint8), between, size, flags=flags) > 0


def _to_pixels(size: Size) -> np.ndarray:
    return np.array([[size[0], 0, -0.5], [0, size[1], -0.5], [0, 0, 1]])


def _detail(grey: np.ndarray) -> np.ndarray:
    """What is left of a picture when its brightness and contrast are evened out."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.0)
    detail = smooth - cv2.blur(smooth, (15, 15))
    return (128 + 45 * detail / np.sqrt(cv2.blur(detail * detail, (21, 21)).clip(0) + 9)).clip(0, 255).astype(np.uint8)


def _correction(claim: np.ndarray, laid: np.ndarray, covered: np.ndarray) -> np.ndarray | None:
    corners = cv2.goodFeaturesToTrack(laid, 400, 0.02, 8, mask=covered.astype(np.uint8))
    if corners is None:
        return None
    moved, followed, errors = cv2.calcOpticalFlowPyrLK(
        laid, claim, corners, corners.copy(), winSize=(17, 17), maxLevel=2
    )
    kept = (followed.ravel() > 0) & (errors.ravel() < 18)
    if kept.sum() < LEAST_CORNERS:
        return None
    source, target = moved.reshape(-1, 2)[kept], corners.reshape(-1, 2)[kept]
    affine, fits = cv2.estimateAffine2D(source, target, ransacReprojThreshold=0.8)
    if affine is None or fits.sum() < LEAST_CORNERS or not 0.5 < np.linalg.det(affine[:, :2]) < 2:
        return None
    # A slant is allowed only where it is plainly there, since it swings wide beyond the corners that it rests on.
    slanted, slant_fits = cv2.findHomography(source, target, cv2.RANSAC, 0.8)
    return slanted if slanted is not None and slant_fits.sum() > 1.15 * fits.sum() else np.vstack([affine, [0, 0, 1]])
