"""Scores, for batches, review and training alike."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from factify.labels import LABELS, STANCES, labels_meant, stance_of

RESAMPLES = 1000
CALIBRATION_BINS = 10
Probabilities = Sequence[Sequence[float]] | np.ndarray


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


@dataclass(frozen=True)
class Gain:
    weighted_f1: float
    interval: tuple[float, float]


def score(truths: Sequence[str], probabilities: Probabilities) -> Scores:
    """Scores five-label probabilities. If no truth speaks of pictures, the three text findings are scored."""
    from sklearn import metrics

    names, expected, table = _comparable(truths, probabilities)
    answers, classes = table.argmax(1), range(len(names))
    confusion = metrics.confusion_matrix(expected, answers, labels=classes)
    by_class = metrics.precision_recall_fscore_support(expected, answers, labels=classes, average=None, zero_division=0)
    f1, resampled = float(_weighted_f1(confusion)), _weighted_f1(_resampled(confusion))
    bins = _calibration(table.max(1), answers == expected)
    return Scores(
        rows=len(truths),
        accuracy=float((answers == expected).mean()),
        weighted_f1=f1,
        weighted_f1_interval=_interval(f1, resampled),
        mean_recall=mean_recall(expected.tolist(), answers.tolist()),
        calibration_error=sum(abs(one.confidence - one.accuracy) * one.rows for one in bins) / len(truths),
        classes=[ClassScore(*row) for row in zip(names, *(one.tolist() for one in by_class), strict=True)],
        confusion=confusion.tolist(),
        calibration=bins,
    )


def mean_recall(truths: Sequence[Any], answers: Sequence[Any]) -> float:
    """Over the labels that occur among the truths."""
    from sklearn.metrics import recall_score

    return float(recall_score(truths, answers, labels=sorted(set(truths)), average="macro"))


def paired_gain(truths: Sequence[str], before: Probabilities, after: Probabilities) -> Gain:
    """The change in weighted F1 on the same rows, with a 95% interval from resampling those rows."""
    cells = []
    for probabilities in (before, after):
        names, expected, table = _comparable(truths, probabilities)
        cells.append(expected * len(names) + table.argmax(1))
    joint = np.zeros((len(names) ** 2,) * 2)
    np.add.at(joint, tuple(cells), 1)

    def gain(counts: np.ndarray) -> np.ndarray:
        old, new = (counts.sum(axis).reshape(*counts.shape[:-2], len(names), -1) for axis in (-1, -2))
        return _weighted_f1(new) - _weighted_f1(old)

    # Two imagined rows, which only one model gets right, keep a handful of real ones from looking certain.
    truth = np.bincount(expected).argmax()
    right, wrong = truth * (len(names) + 1), truth * len(names) + (truth + 1) % len(names)
    imagined = np.zeros_like(joint)
    imagined[[right, wrong], [wrong, right]] = 1
    return Gain(float(gain(joint)), _interval(float(gain(joint)), gain(_drawn(joint + imagined, len(truths)))))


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


def _comparable(truths: Sequence[str], probabilities: Probabilities) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """The classes to score, each row's true class, and its probability of each."""
    table = np.asarray(probabilities, dtype=float)
    if all(truth in STANCES or truth == "Refute" for truth in truths) and any(truth in STANCES for truth in truths):
        by_stance = table @ [[stance_of(label) == stance for stance in STANCES] for label in LABELS]
        return STANCES, np.array([STANCES.index(stance_of(truth)) for truth in truths]), by_stance
    # A text-only truth among five-label ones is met by either picture finding.
    meant = np.array([[label in labels_meant(truth) for label in LABELS] for truth in truths])
    return LABELS, np.where(meant, table, -1).argmax(1), table


def _resampled(confusion: np.ndarray) -> np.ndarray:
    """One imagined right row and one wrong keep six right answers from giving an interval of 1.00 to 1.00."""
    classes, eye = confusion.sum(1, keepdims=True) / confusion.sum(), np.eye(len(confusion))
    return _drawn(confusion + classes * (eye + (1 - eye) / (len(confusion) - 1)), confusion.sum())


def _drawn(counts: np.ndarray, rows: int) -> np.ndarray:
    drawn = np.random.default_rng(0).multinomial(rows, counts.ravel() / counts.sum(), RESAMPLES)
    return drawn.reshape(-1, *counts.shape)


def _interval(estimate: float, resampled: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(resampled, [2.5, 97.5])
    return min(estimate, float(low)), max(estimate, float(high))


def _weighted_f1(confusion: np.ndarray) -> np.ndarray:
    """For many confusion matrices at once, which scikit-learn would take seconds over."""
    right, true, answered = confusion.diagonal(axis1=-2, axis2=-1), confusion.sum(-1), confusion.sum(-2)
    return np.asarray((2 * right / (true + answered).clip(1) * true).sum(-1) / true.sum(-1))


def _calibration(confidence: np.ndarray, right: np.ndarray) -> list[CalibrationBin]:
    place = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    members = (place == number for number in np.unique(place))
    return [CalibrationBin(float(confidence[m].mean()), float(right[m].mean()), int(m.sum())) for m in members]
