"""How the paper's fusions turn a sequence into one vector, and what every fusion returns."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Fused:
    logits: Tensor
    # `compare` gives the odds that the pictures match, and its marks; the others, how much each text token counted.
    match_logit: Tensor | None = None
    marks: Tensor | None = None
    salience: Tensor | None = None
    attention: Tensor | None = None


class ConvPool(nn.Module):
    """A Conv1D of kernel 3, then each channel's largest activation."""

    def __init__(self, in_width: int, out_width: int) -> None:
        super().__init__()
        self.conv = nn.Conv1d(in_width, out_width, kernel_size=3, padding=1)

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The vector, and the share of it that each position gave. A wholly masked sequence gives zeros."""
        # Pad tokens would leak into their neighbours, and could win the max-pool.
        keep = mask[..., None, :]
        activations = self.conv((states.mT * keep).flatten(0, -3)).relu().view(*mask.shape[:-1], -1, mask.shape[-1])
        vector, winners = (activations * keep).max(-1)
        salience = torch.zeros_like(mask, dtype=vector.dtype).scatter_add(-1, winners, vector.detach())
        return vector, salience
