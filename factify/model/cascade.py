"""How the findings of a model's two readers become one. Both take one row of log-probabilities, or many."""

import torch
from torch import Tensor

from factify.model.config import FactifyConfig


def quick_settles(config: FactifyConfig, quick: Tensor) -> Tensor:
    """Whether the small reader is sure enough to answer alone."""
    best, finding = quick.exp().max(-1)
    return best > torch.tensor(config.quick_above)[finding]


def together(config: FactifyConfig, quick: Tensor, large: Tensor) -> Tensor:
    """The calibrated finding on a pair that both have read."""
    return (torch.lerp(large.log_softmax(-1), quick, config.quick_weight) / config.temperature).log_softmax(-1)
