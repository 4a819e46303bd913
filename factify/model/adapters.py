"""Low-rank adapters, kept beside the encoder so that its own weights keep their names."""

import re

import torch
from torch import Tensor, nn

SCALE = 2.0


class Adapter(nn.Module):
    def __init__(self, target: nn.Linear, rank: int) -> None:
        super().__init__()
        self.down = nn.Linear(target.in_features, rank, bias=False)
        self.up = nn.Linear(rank, target.out_features, bias=False)
        nn.init.zeros_(self.up.weight)
        self._hook = target.register_forward_hook(self._adapt)

    @torch.no_grad()
    def merge_into(self, target: nn.Linear) -> None:
        target.weight.data = torch.addmm(target.weight.float(), self.up.weight, self.down.weight, alpha=SCALE)
        self._hook.remove()

    def _adapt(self, _target: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
        return output + self.up(self.down(inputs[0]) * SCALE)


def targets(encoder: nn.Module, top_layers: int) -> dict[str, nn.Linear]:
    """The linear maps of an encoder's top layers, under names that a ModuleDict accepts."""
    found = [
        (int(number[1]), name, module)
        for name, module in encoder.named_modules()
        if isinstance(module, nn.Linear) and (number := re.search(r"layers?\.(\d+)\.", name))
    ]
    last = max((number for number, _, _ in found), default=0)
    return {name.replace(".", "-"): module for number, name, module in found if number > last - top_layers}
