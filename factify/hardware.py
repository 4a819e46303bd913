"""Where the model runs, and in what precision."""

import torch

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


def use_allowed_cores() -> None:
    if torch.get_num_threads() > settings.cpu_cores():
        torch.set_num_threads(settings.cpu_cores())
