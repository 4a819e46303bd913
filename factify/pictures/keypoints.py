"""Finds one photo inside another: SIFT keypoints that agree on one shift, turn and scale, mirrored or not."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from PIL import Image

from factify.inputs.opencv import keep_to_our_cores
from factify.parallel import in_parallel
from factify.pictures.overlay import find_overlay, only_the_template_agrees
from factify.pictures.screenshots import Box, photo_box, photo_mask, share_only_a_layout

# Pictures are scaled to the area of a square of this side.
SIDE = 256
MOST_KEYPOINTS = 600
# A match must be this much closer than the runner-up.
DISTINCT = 0.88
TOLERANCE_PIXELS = 2.5
# Matches that cover less than this share of both pictures, such as a shared logo, count in proportion.
TELLING_AREA = 0.02
# More matches than this prove nothing more.
CONCLUSIVE = 30
# Below this strength, keypoints have found too little to go by.
UNCONVINCING = 0.5
WORTH_DOUBTING = 0.25
# A descriptor is 4 x 4 cells of 8 directions; this order of them describes the mirror image.
_MIRRORED = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8) % 8].ravel()


@dataclass(frozen=True)
class Keypoints:
    points: np.ndarray
    descriptors: np.ndarray
    grey: np.ndarray

    @property
    def size(self) -> tuple[int, int]:
        return self.grey.shape[1], self.grey.shape[0]


@dataclass(frozen=True)
class Agreement:
    """Points that show the same spot, as (x, y) fractions of each picture."""

    claim_points: np.ndarray
    document_points: np.ndarray
    # From fractions of the claim's picture to fractions of the document's.
    transform: np.ndarray | None = None

    @property
    def mirrored(self) -> bool:
        return self.transform is not None and bool(np.linalg.det(self.transform[:, :2]) < 0)

    @property
    def area(self) -> float:
        if len(self.claim_points) < 3:
            return 0.0
        return max(cv2.contourArea(outline(points)) for points in (self.claim_points, self.document_points))

    @property
    def strength(self) -> float:
        """From 0 for chance to 1 for beyond doubt."""
        count = len(self.claim_points) * min(1.0, self.area / TELLING_AREA)
        return math.log(min(max(count, 3), CONCLUSIVE) / 3) / math.log(CONCLUSIVE / 3)


_NONE = Agreement(np.zeros((0, 2), np.float32), np.zeros((0, 2), np.float32))


def agreement(claim_image: Image.Image, document_image: Image.Image) -> Agreement:
    """Where two pictures show the same photo. A layout that two screenshots share is not one."""
    keep_to_our_cores()
    images = (claim_image, document_image)
    claim, document = in_parallel(_detect, images, ahead=2)
    found = _match(claim, document)
    if found.transform is None or found.strength < WORTH_DOUBTING:
        return found
    claim_photos, document_photos = photo_mask(claim_image, claim.size), photo_mask(document_image, document.size)
    if claim_photos is None or document_photos is None:
        return found
    columns, rows = (found.document_points * np.subtract(document.size, 1)).astype(int).T
    rests_on_a_photo = document_photos[rows, columns].mean() > 0.5
    if rests_on_a_photo or not share_only_a_layout(*images, found.transform, document_photos):
        return found
    claim_box, document_box = photo_box(claim_photos), photo_box(document_photos)
    return _between_parts(images, claim_box, document_box) if claim_box and document_box else _NONE


def _between_parts(images: tuple[Image.Image, Image.Image], *boxes: Box) -> Agreement:
    """The agreement of a part of each picture, in fractions of the whole pictures."""
    parts = [image.crop(tuple(np.multiply(box, image.size * 2))) for image, box in zip(images, boxes, strict=True)]
    found = _match(*in_parallel(_detect, parts, ahead=2))
    if found.transform is None:
        return _NONE
    claim, document = (
        np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]]) for left, top, right, bottom in boxes
    )
    return Agreement(
        _moved(found.claim_points, claim),
        _moved(found.document_points, document),
        (document @ np.vstack([found.transform, [0, 0, 1]]) @ np.linalg.inv(claim))[:2],
    )


def _moved(points: np.ndarray, transform: np.ndarray) -> np.ndarray:
    return (points @ transform[:2, :2].T + transform[:2, 2]).astype(np.float32)


def _match(claim: Keypoints, document: Keypoints) -> Agreement:
    best = max((_agree(claim, document, mirrored) for mirrored in (False, True)), key=lambda one: len(one.claim_points))
    if best.strength < UNCONVINCING:
        best = _overlaid(claim, document) or best
    if best.transform is None or only_the_template_agrees(claim.grey, document.grey, best.transform):
        return _NONE
    # Until here the transform is between pixels, whose numbers stand for their middles.
    in_pixels = best.transform.copy()
    in_pixels[:, 2] += 0.5 - in_pixels[:, :2].sum(1) / 2
    return replace(best, transform=in_pixels * [*claim.size, 1] / np.array(document.size)[:, None])


def outline(points: np.ndarray) -> np.ndarray:
    return cv2.convexHull(points)[:, 0]


def _detect(image: Image.Image) -> Keypoints:
    scale = SIDE / math.sqrt(image.width * image.height)
    size = (max(16, round(image.width * scale)), max(16, round(image.height * scale)))
    grey = np.asarray(image.convert("L").resize(size, Image.Resampling.BICUBIC, reducing_gap=3.0))
    found, descriptors = cv2.SIFT.create(MOST_KEYPOINTS, contrastThreshold=0.01).detectAndCompute(grey, None)
    if not found:
        return Keypoints(_NONE.claim_points, np.zeros((0, 128), np.float32), grey)
    # A regular pattern ties for the best response, and every tie is returned.
    found, descriptors = found[: 2 * MOST_KEYPOINTS], descriptors[: 2 * MOST_KEYPOINTS]
    points = np.array([keypoint.pt for keypoint in found], np.float32)
    return Keypoints(points, np.sqrt(descriptors / descriptors.sum(1, keepdims=True).clip(1)), grey)


def _agree(claim: Keypoints, document: Keypoints, mirrored: bool) -> Agreement:
    if min(len(claim.points), len(document.points)) < 4:
        return _NONE
    descriptors = np.ascontiguousarray(claim.descriptors[:, _MIRRORED]) if mirrored else claim.descriptors
    # Descriptors have unit length, so a dot product gives their distance.
    similarity, nearest = (torch.from_numpy(descriptors) @ torch.from_numpy(document.descriptors).T).topk(2)
    best, second = (2 - 2 * similarity).clamp(min=0).sqrt().numpy().T
    distinct = sorted(np.flatnonzero(best < DISTINCT * second), key=lambda number: -best[number])
    # One match a spot: a pile of them on one point would agree with anything.
    closest = dict(zip(nearest.numpy()[distinct, 0], distinct, strict=True))
    if len(closest) < 4:
        return _NONE
    source, target = claim.points[list(closest.values())], document.points[list(closest)]
    flip = np.array([-1 if mirrored else 1, 1], np.float32)
    transform, inliers = cv2.estimateAffinePartial2D(source * flip, target, ransacReprojThreshold=TOLERANCE_PIXELS)
    if transform is not None and 8 <= inliers.sum() < len(source) / 2:
        # A stretched copy agrees on one scale only along a band.
        stretch, fits = cv2.estimateAffine2D(source * flip, target, ransacReprojThreshold=TOLERANCE_PIXELS)
        if stretch is not None and fits.sum() > 2 * inliers.sum():
            transform, inliers = stretch, fits
    if transform is None or not 1 / 50 < np.linalg.det(transform[:, :2]) < 50:
        return _NONE
    source, target = source[inliers[:, 0] > 0], target[inliers[:, 0] > 0]
    _, once = np.unique(source.round(), axis=0, return_index=True)
    claim_points, document_points = source[once] / claim.size, target[once] / document.size
    return Agreement(claim_points.astype(np.float32), document_points.astype(np.float32), transform * [*flip, 1])


def _overlaid(claim: Keypoints, document: Keypoints) -> Agreement | None:
    for inner, outer in ((claim, document), (document, claim)):
        if found := find_overlay(inner.grey, outer.grey):
            transform, points = found
            moved = _moved(points, transform)
            own, other = (points / inner.size).astype(np.float32), (moved / outer.size).clip(0, 1).astype(np.float32)
            if inner is claim:
                return Agreement(own, other, transform)
            return Agreement(other, own, cv2.invertAffineTransform(transform))
    return None
