"""Finds one photo inside another: SIFT keypoints that agree on one shift, turn and scale, mirrored or not."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from factify.inputs.locate import in_parallel

# Pictures are scaled to the area of a square of this side.
SIDE = 256
MOST_KEYPOINTS = 600
# A match must be this much closer than the runner-up.
DISTINCT = 0.88
TOLERANCE_PIXELS = 2.5
# Matches that cover less than this share of both pictures, such as a shared logo, count in proportion.
TELLING_AREA = 0.08
# More matches than this prove nothing more.
CONCLUSIVE = 30
# A descriptor is 4 x 4 cells of 8 directions; this order of them describes the mirror image.
_MIRRORED = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8) % 8].ravel()


@dataclass(frozen=True)
class Keypoints:
    points: np.ndarray
    descriptors: np.ndarray
    size: tuple[int, int]


@dataclass(frozen=True)
class Agreement:
    """Points that show the same spot, as (x, y) fractions of each picture."""

    claim_points: np.ndarray
    document_points: np.ndarray
    mirrored: bool = False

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
    claim, document = in_parallel(_detect, (claim_image, document_image), ahead=2)
    return max((_agree(claim, document, mirrored) for mirrored in (False, True)), key=lambda one: len(one.claim_points))


def outline(points: np.ndarray) -> np.ndarray:
    return cv2.convexHull(points)[:, 0]


def _detect(image: Image.Image) -> Keypoints:
    scale = SIDE / math.sqrt(image.width * image.height)
    size = (max(16, round(image.width * scale)), max(16, round(image.height * scale)))
    grey = np.asarray(image.convert("L").resize(size, Image.Resampling.BICUBIC, reducing_gap=3.0))
    found, descriptors = cv2.SIFT.create(MOST_KEYPOINTS, contrastThreshold=0.01).detectAndCompute(grey, None)
    if not found:
        return Keypoints(_NONE.claim_points, np.zeros((0, 128), np.float32), size)
    # A regular pattern ties for the best response, and every tie is returned.
    found, descriptors = found[: 2 * MOST_KEYPOINTS], descriptors[: 2 * MOST_KEYPOINTS]
    points = np.array([keypoint.pt for keypoint in found], np.float32)
    return Keypoints(points, np.sqrt(descriptors / descriptors.sum(1, keepdims=True).clip(1)), size)


def _agree(claim: Keypoints, document: Keypoints, mirrored: bool) -> Agreement:
    if min(len(claim.points), len(document.points)) < 4:
        return _NONE
    descriptors = np.ascontiguousarray(claim.descriptors[:, _MIRRORED]) if mirrored else claim.descriptors
    nearest = cv2.BFMatcher().knnMatch(descriptors, document.descriptors, k=2)
    distinct = [best for best, second in nearest if best.distance < DISTINCT * second.distance]
    # One match a spot: a pile of them on one point would agree with anything.
    closest = {match.trainIdx: match.queryIdx for match in sorted(distinct, key=lambda match: -match.distance)}
    if len(closest) < 4:
        return _NONE
    source, target = claim.points[list(closest.values())], document.points[list(closest)]
    flip = np.array([-1 if mirrored else 1, 1], np.float32)
    transform, inliers = cv2.estimateAffinePartial2D(source * flip, target, ransacReprojThreshold=TOLERANCE_PIXELS)
    if transform is None or not 1 / 50 < np.linalg.det(transform[:, :2]) < 50:
        return _NONE
    source, target = source[inliers[:, 0] > 0], target[inliers[:, 0] > 0]
    _, once = np.unique(source.round(), axis=0, return_index=True)
    return Agreement(
        (source[once] / claim.size).astype(np.float32), (target[once] / document.size).astype(np.float32), mirrored
    )
