"""Scores, for batches, review and training alike."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from factify.labels import LABELS, STANCES, labels_meant, stance_of

RESAMPLES = 1000
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class ClassScore:
    label: str
    precision: float
    recall: float
    f1: float
    rows: int


@dataclass(frozen=True)
class CalibrationBin:
    confidence: float
    accuracy: float
    rows: int


@dataclass(frozen=True)
class Scores:
    rows: int
    accuracy: float
    weighted_f1: float
    weighted_f1_interval: tuple[float, float]
    mean_recall: float
    calibration_error: float
    classes: list[ClassScore]
    # A row for each true label and a column for each answer, in the order of `classes`.
    confusion: list[list[int]]
    calibration: list[CalibrationBin]


def score(truths: Sequence[str], probabilities: Sequence[Sequence[float]] | np.ndarray) -> Scores:
    """Scores five-label probabilities. If no truth speaks of pictures, the three text findings are scored."""
    table = np.asarray(probabilities, dtype=float)
    names: tuple[str, ...] = LABELS
    if all(truth in STANCES or truth == "Refute" for truth in truths) and any(truth in STANCES for truth in truths):
        names, table = STANCES, table @ [[stance_of(label) == stance for stance in STANCES] for label in LABELS]
        expected = np.array([STANCES.index(stance_of(truth)) for truth in truths])
    else:
        # A text-only truth among five-label ones is met by either picture finding.
        meant = np.array([[label in labels_meant(truth) for label in LABELS] for truth in truths])
        expected = np.where(meant, table, -1).argmax(1)
    answers = table.argmax(1)
    confusion = np.zeros((len(names), len(names)), int)
    np.add.at(confusion, (expected, answers), 1)
    precision, recall, f1 = _class_scores(confusion)
    counts = confusion.sum(1)
    resampled = np.random.default_rng(0).multinomial(len(truths), confusion.ravel() / len(truths), RESAMPLES)
    low, high = np.percentile(_weighted_f1(resampled.reshape(-1, *confusion.shape)), [2.5, 97.5])
    bins = _calibration(table.max(1), answers == expected)
    return Scores(
        rows=len(truths),
        accuracy=float((answers == expected).mean()),
        weighted_f1=float(_weighted_f1(confusion)),
        weighted_f1_interval=(float(low), float(high)),
        mean_recall=float(recall[counts > 0].mean()),
        calibration_error=sum(abs(one.confidence - one.accuracy) * one.rows for one in bins) / len(truths),
        classes=[
            ClassScore(*row)
            for row in zip(names, precision.tolist(), recall.tolist(), f1.tolist(), counts.tolist(), strict=True)
        ],
        confusion=confusion.tolist(),
        calibration=bins,
    )


def wilson_interval(right: int, total: int, z: float = 1.96) -> tuple[float, float]:
    """A 95% interval for a share, which stays sensible for small samples and for shares near 1."""
    centre = (right + z * z / 2) / (total + z * z)
    spread = z * math.sqrt(right * (total - right) / total + z * z / 4) / (total + z * z)
    return max(0.0, centre - spread), min(1.0, centre + spread)


def krippendorff_alpha(items: Iterable[Sequence[str]]) -> float | None:
    """Agreement beyond chance on nominal labels, from each item's labels; None where it is undefined."""
    paired = [labels for labels in items if len(labels) > 1]
    pooled = [label for labels in paired for label in labels]
    if len(set(pooled)) < 2:
        return None
    observed = sum(_disagreement(labels) * len(labels) for labels in paired) / len(pooled)
    return 1 - observed / _disagreement(pooled)


def _disagreement(labels: Sequence[str]) -> float:
    agreeing = sum(count * (count - 1) for count in Counter(labels).values())
    return 1 - agreeing / (len(labels) * (len(labels) - 1))


def _class_scores(confusion: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    right, true, answered = confusion.diagonal(axis1=-2, axis2=-1), confusion.sum(-1), confusion.sum(-2)
    return right / answered.clip(1), right / true.clip(1), 2 * right / (true + answered).clip(1)


def _weighted_f1(confusion: np.ndarray) -> np.ndarray:
    counts = confusion.sum(-1)
    return np.asarray((_class_scores(confusion)[2] * counts).sum(-1) / counts.sum(-1))


def _calibration(confidence: np.ndarray, right: np.ndarray) -> list[CalibrationBin]:
    place = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    members = (place == number for number in np.unique(place))
    return [CalibrationBin(float(confidence[m].mean()), float(right[m].mean()), int(m.sum())) for m in members]
