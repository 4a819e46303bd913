"""A picture's keypoints, packed small enough to keep those of a whole library in memory.

Each SIFT descriptor becomes a cell, by the nearest of 256 centres for each of its halves, and 64 bits that say where
in the cell it lies (Jégou et al. 2008; Babenko and Lempitsky 2012). This is part of the library's format.
"""

import functools
import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from factify.inputs.opencv import keep_to_our_cores

VOCABULARY = Path(__file__).with_name("vocabulary.npz")
CENTRES, HALF = 256, 64
# Pictures are scaled to the area of a square of this side.
SIDE = 256
LANDMARK = np.dtype([("cell", "<u2"), ("bits", "<u8"), ("x", "u1"), ("y", "u1"), ("size", "u1"), ("angle", "u1")])
KEPT = 400
# `size` counts steps of this many to a doubling.
SIZE_STEPS = 16


@dataclass(frozen=True)
class Spots:
    """Keypoints, with `places` as LANDMARK rows whose cells and bits are still empty."""

    places: np.ndarray
    descriptors: np.ndarray

    def mirrored(self) -> "Spots":
        places = self.places.copy()
        places["x"], places["angle"] = 255 - places["x"], 128 - places["angle"]
        # A descriptor is 4 x 4 cells of 8 directions.
        return Spots(places, self.descriptors.reshape(-1, 4, 4, 8)[:, ::-1, :, -np.arange(8) % 8].reshape(-1, 2 * HALF))


def find_spots(image: Image.Image, most: int) -> Spots:
    keep_to_our_cores()
    scale = SIDE / math.sqrt(image.width * image.height)
    width, height = (min(max(16, round(side * scale)), 8 * SIDE) for side in image.size)
    grey = np.asarray(image.convert("L").resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3.0))
    detector = cv2.SIFT.create(contrastThreshold=0.01)
    # Large spots are the ones that outlast shrinking and blur.
    largest = sorted(detector.detect(grey, None), key=lambda spot: -spot.response * spot.size)[:most]
    if not largest:
        return Spots(np.zeros(0, LANDMARK), np.zeros((0, 2 * HALF), np.float32))
    found, descriptors = detector.compute(grey, largest)
    places = np.zeros(len(found), LANDMARK)
    places["x"], places["y"] = (np.array([spot.pt for spot in found]) * 255 / max(grey.shape)).T
    places["size"] = [SIZE_STEPS * math.log2(max(spot.size, 1)) for spot in found]
    places["angle"] = [int(spot.angle * 256 / 360) % 256 for spot in found]
    return Spots(places, np.sqrt(descriptors / descriptors.sum(1, keepdims=True).clip(1)))


def landmarks_of(image: Image.Image) -> bytes:
    spots = find_spots(image, KEPT)
    cells = nearest_cells(spots.descriptors, 1)[:, 0]
    spots.places["cell"], spots.places["bits"] = cells, bits_in(spots.descriptors, np.arange(len(cells)), cells)
    return spots.places.tobytes()


def nearest_cells(descriptors: np.ndarray, count: int) -> np.ndarray:
    """(descriptors, count), nearest first."""
    centres, _ = _vocabulary()
    distances, nearest = [], []
    for half, own in zip(np.hsplit(descriptors, 2), centres, strict=True):
        distance = (own**2).sum(1) - 2 * half @ own.T
        nearest.append(distance.argsort(1)[:, :count])
        distances.append(np.take_along_axis(distance, nearest[-1], 1))
    pairs = (distances[0][:, :, None] + distances[1][:, None, :]).reshape(-1, count * count)
    first, second = np.divmod(pairs.argsort(1)[:, :count], count)
    return np.take_along_axis(nearest[0], first, 1) * CENTRES + np.take_along_axis(nearest[1], second, 1)


def bits_in(descriptors: np.ndarray, rows: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """For each of `rows`, on which side of its cell's centre that descriptor lies, in 64 directions."""
    centres, directions = _vocabulary()
    first, second = centres[0] @ directions[:HALF], centres[1] @ directions[HALF:]
    sides = (descriptors @ directions)[rows] > first[cells // CENTRES] + second[cells % CENTRES]
    return np.packbits(sides, axis=1).view("<u8")[:, 0]


@functools.cache
def _vocabulary() -> tuple[np.ndarray, np.ndarray]:
    with np.load(VOCABULARY) as saved:
        return saved["centres"].astype(np.float32), saved["directions"].astype(np.float32)
