"""Finds the sources that hold the same photo as a picture, however it was cropped, mirrored or captioned."""

import threading
from collections import Counter
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from factify.inputs.images import read_image
from factify.pictures.keypoints import agreement
from factify.sources.landmarks import CENTRES, LANDMARK, SIZE_STEPS, Spots, bits_in, find_spots, nearest_cells
from factify.sources.store import AMONG, Store

SPOTS_ASKED = 800
# Each spot is looked for in its nearest cells, until they hold this many landmarks. That bounds a search's time.
CELLS_A_SPOT, LANDMARKS_A_SPOT = 8, 1_500
# Of 64 bits, how many may differ, and how fast a match's weight falls with them.
MOST_DIFFERING_BITS, BITS_SCALE = 22, 13
# Pictures with the most votes, whose matches are then tested for one shift, turn and scale.
SHORTLIST = 40
TOLERANCE = 5.0
# Matches that agree: fewer than the first happen by chance, and from the second on they hardly ever do.
FEWEST_AGREEING, MANY_AGREEING = 6, 10
# Once this many pictures have been compared in full and found different, the rest are not tried.
MOST_FALSE_LEADS = 2
MOST_COMPARED = 20
SAME_PHOTO = 0.35


@dataclass(frozen=True)
class _Index:
    """Landmarks sorted by cell, with the source of each and where each cell starts."""

    landmarks: np.ndarray
    sources: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, landmarks: np.ndarray, sources: np.ndarray) -> "_Index":
        order = np.argsort(landmarks["cell"], kind="stable")
        counts = np.bincount(landmarks["cell"], minlength=CENTRES**2)
        return cls(landmarks[order], sources[order], np.pad(np.cumsum(counts), (1, 0)))


class PhotoIndex:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._loading = threading.Lock()
        self._index = _Index.of(np.zeros(0, LANDMARK), np.zeros(0, np.int32))
        self._last = 0

    def find(self, picture: Image.Image, top: int) -> list[int]:
        """Source numbers, earliest first."""
        leads = self.leads(picture)
        dates = self._store.mapping(f"SELECT number, date FROM sources WHERE number {AMONG}", list(leads))

        def age(number: int) -> tuple[bool, str]:
            return not dates[number], dates[number]

        # A photo that has gone round for years is in many sources, and the earliest must be among those compared.
        strong = sorted((number for number in leads if number in dates and leads[number] >= MANY_AGREEING), key=age)
        weak = [number for number in leads if number in dates and number not in strong]
        found: list[int] = []
        false_leads = 0
        for number in [*strong, *weak][:MOST_COMPARED]:
            if len(found) == top or (number in weak and false_leads >= MOST_FALSE_LEADS):
                break
            if self._shows(number, picture):
                found.append(number)
            else:
                false_leads += 1
        return sorted(found, key=age)

    def leads(self, picture: Image.Image) -> dict[int, int]:
        """For the likeliest sources, best first, how many of their landmarks line up with the picture's."""
        index = self._loaded()
        if not len(index.sources):
            return {}
        spots = find_spots(picture, SPOTS_ASKED)
        counts = Counter(_agreeing(index, spots)) | Counter(_agreeing(index, spots.mirrored()))
        return {number: count for number, count in counts.most_common() if count >= FEWEST_AGREEING}

    def _shows(self, number: int, picture: Image.Image) -> bool:
        jpeg = self._store.value("SELECT jpeg FROM pictures WHERE source = ?", number)
        return bool(jpeg) and agreement(picture, read_image(jpeg, "source's picture")).strength >= SAME_PHOTO

    def _loaded(self) -> _Index:
        """Another process may have added pictures since last time."""
        with self._loading:
            if rows := self._store.rows(
                "SELECT source, landmarks FROM pictures WHERE source > ? ORDER BY 1", self._last
            ):
                kept = np.isin(self._index.sources, [row[0] for row in self._store.rows("SELECT source FROM pictures")])
                counts = [len(packed) // LANDMARK.itemsize for _, packed in rows]
                landmarks = np.frombuffer(b"".join(packed for _, packed in rows), LANDMARK)
                sources = np.repeat(np.array([number for number, _ in rows], np.int32), counts)
                self._last = rows[-1][0]
                self._index = _Index.of(
                    np.append(self._index.landmarks[kept], landmarks), np.append(self._index.sources[kept], sources)
                )
            return self._index


def _agreeing(index: _Index, spots: Spots) -> dict[int, int]:
    asked, matched, weights = _matches(index, spots)
    own, theirs, sources = spots.places[asked], index.landmarks[matched], index.sources[matched]
    # A repost is hardly ever turned by much, and then its matches agree on the turn and on the change of size.
    turn = (theirs["angle"] - own["angle"] + np.uint8(16)) // 32
    growth = theirs["size"].astype(np.int64) - own["size"]
    ballots = [(sources.astype(np.int64) * 8 + turn) * 64 + (growth + shift) // SIZE_STEPS % 64 for shift in (0, 8)]
    counts: dict[int, int] = {}
    for ballot in ballots:
        choices, choice = np.unique(ballot, return_inverse=True)
        for winner in np.argsort(-np.bincount(choice, weights))[:SHORTLIST]:
            chosen, number = np.flatnonzero(choice == winner), int(choices[winner] // (8 * 64))
            if len(chosen) > max(counts.get(number, 0), FEWEST_AGREEING - 1):
                counts[number] = max(counts.get(number, 0), _lined_up(own[chosen], theirs[chosen]))
    return counts


def _matches(index: _Index, spots: Spots) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of a spot and a landmark like it, and the weight of each."""
    cells = nearest_cells(spots.descriptors, CELLS_A_SPOT)
    sizes = index.starts[cells + 1] - index.starts[cells]
    affordable = sizes.cumsum(1) <= LANDMARKS_A_SPOT
    affordable[:, 0] = sizes[:, 0] <= 4 * LANDMARKS_A_SPOT
    asked, cells, sizes = np.nonzero(affordable)[0], cells[affordable], sizes[affordable]
    matched = np.arange(sizes.sum()) + np.repeat(index.starts[cells] - sizes.cumsum() + sizes, sizes)
    bits = np.repeat(bits_in(spots.descriptors, asked, cells), sizes)
    differing = np.bitwise_count(bits ^ index.landmarks["bits"][matched])
    near = differing <= MOST_DIFFERING_BITS
    asked, weights = np.repeat(asked, sizes)[near], np.exp(-((differing[near] / BITS_SCALE) ** 2))
    # A spot that is like many, such as a letter of a caption, says little.
    return asked, matched[near], weights * np.sqrt(weights / np.bincount(asked, weights)[asked])


def _lined_up(own: np.ndarray, theirs: np.ndarray) -> int:
    source, target = (np.stack([places["x"], places["y"]], 1).astype(np.float32) for places in (own, theirs))
    transform, inliers = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=TOLERANCE, maxIters=200)
    if transform is None:
        return 0
    # A pile of matches on one point would agree with anything.
    return min(len(set(map(bytes, points[inliers[:, 0] > 0] // 3))) for points in (source, target))
