"""Makes a model's probabilities mean what they say, on validation rows."""

from collections.abc import Sequence

import torch
from torch import Tensor

from factify.model.config import FactifyConfig
from train.data.tables import Example
from train.trainer import allowed_labels, logits_at, loss_of

# Fewer rows would fit noise.
FEWEST_ROWS = 50
TEMPERATURES = torch.logspace(-1, 3, 81, base=2).tolist()
THRESHOLDS = torch.linspace(0.6, 0.9, 31).tolist()
WANTED_ACCURACY = 0.9


def calibrate(config: FactifyConfig, outputs: Tensor, examples: Sequence[Example]) -> None:
    """Sets the temperature, and the lowest confidence above which nine answers in ten were right."""
    if len(examples) < FEWEST_ROWS:
        return
    allowed = allowed_labels(examples)
    config.temperature = round(min(TEMPERATURES, key=lambda one: float(loss_of(logits_at(outputs, one), allowed))), 3)
    confidence, answers = logits_at(outputs, config.temperature).exp().max(-1)
    right = allowed.gather(1, answers[:, None])[:, 0].float()
    enough = (one for one in THRESHOLDS if right[confidence >= one].mean() >= WANTED_ACCURACY)
    config.review_below = round(next(enough, THRESHOLDS[-1]), 2)
