"""Faster linear layers for an x86 CPU with bfloat16, on oneDNN."""

import os

import torch
from torch import Tensor, nn

USUAL_TOKENS = 160
# In float32 the default kernel is as fast, and takes less memory.
PACKED_DTYPES = (torch.bfloat16,)
KERNEL_CACHES = ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY")


def bound_kernel_caches() -> None:
    """PyTorch and oneDNN each keep kernels for 1,024 shapes. Texts of every length fill them with up to a gigabyte."""
    for name in KERNEL_CACHES:
        os.environ.setdefault(name, "128")


class OneDnnLinear(nn.Linear):
    """The kernel that PyTorch's compiler picks. The default is slow on AMD cores, and repacks weights each call.

    Its operators are private, which is why requirements.txt bounds the version of torch.
    """

    packed: Tensor

    def forward(self, states: Tensor) -> Tensor:
        # The kernel has no gradient.
        if states.requires_grad:
            return super().forward(states)
        return torch.ops.mkldnn._linear_pointwise(states, self.packed, self.bias, "none", [], "")


def use_onednn(encoder: nn.Module, keep_gradients: bool = False) -> None:
    """For an x86 CPU, and weights that no longer change. Keeping gradients keeps a second copy of each."""
    bound_kernel_caches()
    if not (torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()):
        return
    for module in encoder.modules():
        if type(module) is nn.Linear and module.weight.is_cpu and module.weight.dtype in PACKED_DTYPES:
            module.__class__ = OneDnnLinear
            module.packed = torch.ops.mkldnn._reorder_linear_weight(module.weight, USUAL_TOKENS)
            if not keep_gradients:
                module.weight.data = module.weight.new_empty(0)
