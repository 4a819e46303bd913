"""Makes a model's probabilities mean what they say, and sets when it asks for review, on validation rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor

from factify.labels import STANCES
from factify.model.cascade import quick_settles, together
from factify.model.config import FactifyConfig
from train.data.batches import allowed_labels
from train.data.example import Example
from train.losses import label_loss
from train.scoring.outputs import findings_at, with_pictures

# Fewer rows would fit noise.
FEWEST_ROWS = 50
TEMPERATURES = [round(one, 3) for one in torch.logspace(-1, 3, 81, base=2).tolist()]
THRESHOLDS = [number / 100 for number in range(60, 96)]
QUICK_WEIGHTS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
QUICK_THRESHOLDS = [number / 200 for number in range(170, 200)]
# The small reader answers alone only where it was this often right, over this many rows, and the large one no better.
QUICK_ACCURACY, FEWEST_QUICK_ROWS = 0.97, 25


@dataclass(frozen=True)
class QuickFindings:
    """The small reader's calibrated findings on the validation rows, and which of them the large one can read."""

    scores: Tensor
    latin: Tensor


def as_served(config: FactifyConfig, outputs: Tensor, quick: QuickFindings | None = None) -> Tensor:
    """The five labels' log-probabilities that a check of each row would give."""
    if quick is None:
        return with_pictures(findings_at(outputs, config.temperature), outputs)
    both = together(config, quick.scores, findings_at(outputs, 1))
    reread = quick.latin & ~quick_settles(config, quick.scores)
    return with_pictures(torch.where(reread[:, None], both, quick.scores), outputs)


def calibrate(
    config: FactifyConfig,
    outputs: Tensor,
    examples: Sequence[Example],
    wanted_accuracy: float,
    start: FactifyConfig | None = None,
    quick: QuickFindings | None = None,
) -> None:
    """Sets the config's temperature and thresholds.

    Validation rows show only their own kind of text, so a model is never left less cautious than it was at `start`.
    """
    if len(examples) < FEWEST_ROWS:
        return
    allowed = allowed_labels(examples)

    def misfit(values: tuple[float, float]) -> float:
        config.temperature, config.quick_weight = values
        return float(label_loss(as_served(config, outputs, quick), allowed))

    temperatures = [one for one in TEMPERATURES if not start or one >= start.temperature] or [config.temperature]
    weights = QUICK_WEIGHTS if quick and not start else [config.quick_weight]
    config.quick_above = [1.0] * len(STANCES)
    config.temperature, config.quick_weight = min(product(temperatures, weights), key=misfit)
    if quick:
        found = _quick_thresholds(config, outputs, allowed, quick)
        config.quick_above = [*map(max, found, start.quick_above)] if start else found
    served = as_served(config, outputs, quick)
    confidence, right = served.exp().amax(-1), _right(served, allowed)
    enough = (one for one in THRESHOLDS if right[confidence >= one].float().mean() >= wanted_accuracy)
    config.review_below = max(next(enough, THRESHOLDS[-1]), start.review_below if start else 0)


def _quick_thresholds(config: FactifyConfig, outputs: Tensor, allowed: Tensor, quick: QuickFindings) -> list[float]:
    alone = _right(with_pictures(quick.scores, outputs), allowed)
    with_large = _right(as_served(config, outputs, quick), allowed)
    confidence, findings = quick.scores.exp().max(-1)

    def is_safe(finding: int, threshold: float) -> bool:
        rows = quick.latin & (findings == finding) & (confidence > threshold)
        count, right = int(rows.sum()), int(alone[rows].sum())
        return count >= FEWEST_QUICK_ROWS and right >= max(QUICK_ACCURACY * count, int(with_large[rows].sum()))

    return [next((one for one in QUICK_THRESHOLDS if is_safe(finding, one)), 1.0) for finding in range(len(STANCES))]


def _right(log_probabilities: Tensor, allowed: Tensor) -> Tensor:
    return allowed.gather(1, log_probabilities.argmax(-1, keepdim=True))[:, 0]
