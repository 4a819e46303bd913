"""Where the model runs, and in what precision."""

import torch
from torch import Tensor, nn

from factify import settings


def best_device() -> torch.device:
    # ZeroGPU reports a GPU that exists only inside a call that waits for it and spends the visitor's quota.
    if settings.on_zero_gpu():
        return torch.device("cpu")
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Elsewhere it is emulated, and far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


class OneDnnLinear(nn.Linear):
    """PyTorch multiplies float32 with MKL, which is slow on AMD cores. This is the kernel that its compiler picks."""

    def forward(self, states: Tensor) -> Tensor:
        # The kernel has no gradient.
        learning = torch.is_grad_enabled() and (states.requires_grad or self.weight.requires_grad)
        if learning or not states.is_cpu or states.dtype != torch.float32 or torch.is_autocast_enabled("cpu"):
            return super().forward(states)
        return torch.ops.mkldnn._linear_pointwise(states, self.weight, self.bias, "none", [], "")


def use_onednn(encoder: nn.Module) -> None:
    if torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available():
        for module in encoder.modules():
            if type(module) is nn.Linear:
                module.__class__ = OneDnnLinear
