"""Keeps what a frozen encoder, or the frozen layers of one, gave for each input, so that it is computed once."""

import functools
import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import pad

from factify.files import replacing
from factify.model.modeling import FactifyModel

# Past either bound, further outputs are computed each time.
MOST_BYTES = 20 * 10**9
SHARE_OF_FREE_DISK = 0.5


class StateCache:
    """One file for each input. Runs that use the same pretrained encoders can share it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.room = min(MOST_BYTES, int(shutil.disk_usage(folder).free * SHARE_OF_FREE_DISK))

    @contextmanager
    def serving(self, model: FactifyModel, rereads: bool = False) -> Iterator[None]:
        """Answers for the encoders that do not train and, if the run `rereads` rows, for a reader's fixed layers."""
        config = model.config
        encode_text, encode_images = model.text_states, model.image_states
        # A tuned encoder's outputs are its own.
        owner = id(model) if config.encoders_tuned or model.adapters else 0

        def text_states(ids: Tensor, types: Tensor, mask: Tensor, layers: int | None = None) -> Tensor:
            def alone(row: int) -> list[Tensor]:
                return [tensor[row : row + 1, : int(mask[row].sum())] for tensor in (ids, types, mask)]

            key = [owner, config.text_encoder, config.text_architecture, layers]
            encode = functools.partial(encode_text, part=slice(layers))
            states = [self._states(key, alone(row), encode) for row in range(len(ids))]
            return torch.cat([pad(one, (0, 0, 0, ids.shape[1] - one.shape[1])) for one in states])

        def tuned_states(ids: Tensor, types: Tensor, mask: Tensor) -> Tensor:
            below = text_states(ids, types, mask, model.fixed_layers)
            return encode_text(ids, types, mask, part=slice(model.fixed_layers, None), below=below)

        def image_states(pixels: Tensor) -> Tensor:
            key = [owner, config.image_encoder, config.image_architecture]
            return torch.cat([self._states(key, [one], encode_images) for one in pixels.split(1)])

        if not _trains(model.text_encoder, model.adapters):
            vars(model)["text_states"] = text_states
        # Rows are computed and kept one by one, which would leave a GPU idle.
        elif rereads and model.fixed_layers and model.device.type == "cpu":
            vars(model)["text_states"] = tuned_states
        if not _trains(model.image_encoder):
            vars(model)["image_states"] = image_states
        try:
            yield
        finally:
            vars(model).pop("text_states", None)
            vars(model).pop("image_states", None)

    def _states(self, encoder: object, inputs: Sequence[Tensor], encode: Callable[..., Tensor]) -> Tensor:
        digest = hashlib.sha256(json.dumps(encoder, sort_keys=True, default=str).encode())
        for tensor in inputs:
            digest.update(tensor.cpu().numpy().tobytes())
        path = self.folder / digest.hexdigest()
        if path.exists():
            return load_file(path)["states"].to(inputs[0].device)
        states = encode(*inputs).float().contiguous()
        if states.nbytes <= self.room:
            self.room -= states.nbytes
            with replacing(path) as draft:
                save_file({"states": states}, draft)
        return states


def _trains(*modules: torch.nn.Module) -> bool:
    return any(parameter.requires_grad for module in modules for parameter in module.parameters())
