"""Text and image encoders of the usual families, behind one shape of output."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor
from transformers import AutoConfig, AutoModel, PreTrainedConfig, PreTrainedModel

from factify.hub.quiet import quiet_loading

_WITH_POOLER = {"bert", "roberta", "xlm-roberta", "longformer", "big_bird", "vit"}


@dataclass(frozen=True)
class Encoded:
    """Token states (batch, sequences, tokens, width) and their mask (batch, sequences, tokens)."""

    states: Tensor
    mask: Tensor


def describe(folder: Path, layers: int | None = None) -> dict[str, Any]:
    """An encoder's architecture as plain data, optionally cut to its lowest layers."""
    config = AutoConfig.from_pretrained(folder).to_dict()
    for key in ("id2label", "label2id", "_name_or_path", "architectures", "dtype", "out_features", "out_indices"):
        config.pop(key, None)
    if layers and "num_hidden_layers" in config:
        config["num_hidden_layers"] = min(layers, config["num_hidden_layers"])
    if config["model_type"] == "big_bird":
        # Block-sparse attention gives results that depend on the padding.
        config["attention_type"] = "original_full"
    return config


def build(
    architecture: dict[str, Any] | None, weights: Path | None = None, dtype: torch.dtype | str = torch.float32
) -> PreTrainedModel:
    """With the dtype "auto", the weights are mapped as they are on disk, for the caller to cast what it needs."""
    assert architecture, "the config describes no encoder"
    config = AutoConfig.for_model(**architecture)
    options: dict[str, Any] = {"add_pooling_layer": False} if config.model_type in _WITH_POOLER else {}
    if weights is None:
        return AutoModel.from_config(config, **options)
    with quiet_loading():
        encoder = AutoModel.from_pretrained(weights, config=config, dtype=dtype, **options)
    if dtype == "auto" and (weights / "model.safetensors").exists():
        _map_vocabulary_alone(encoder.get_input_embeddings().weight, weights / "model.safetensors")
    return encoder


def _map_vocabulary_alone(vocabulary: Tensor, path: Path) -> None:
    """All that was read of a mapped file stays in memory while any tensor points into it, as the vocabulary does."""
    with safe_open(path, "pt") as file:
        for name in file.offset_keys():
            if name.endswith("word_embeddings.weight"):
                vocabulary.data = file.get_tensor(name).to(vocabulary.dtype)


def width(config: PreTrainedConfig) -> int:
    return int(config.hidden_sizes[-1] if config.model_type == "resnet" else config.hidden_size)


def run_text(encoder: PreTrainedModel, ids: Tensor, mask: Tensor, types: Tensor, **options: Any) -> Any:
    if getattr(encoder.config, "type_vocab_size", 0) > 1:
        options["token_type_ids"] = types
    if encoder.config.model_type == "longformer":
        options["global_attention_mask"] = (torch.arange(ids.shape[1], device=ids.device) == 0).expand_as(ids).long()
    return encoder(input_ids=ids, attention_mask=mask.long(), **options)


def run_images(encoder: PreTrainedModel, pixels: Tensor, **options: Any) -> Any:
    if encoder.config.model_type == "vit":
        options["interpolate_pos_encoding"] = True
    return encoder(pixel_values=pixels.to(encoder.dtype), **options)


def image_tokens(hidden: Tensor) -> Tensor:
    """One summary token, then a square grid of patches. A feature map's summary is its mean."""
    if hidden.dim() == 3:
        return hidden
    patches = hidden.flatten(2).mT
    return torch.cat([patches.mean(1, keepdim=True), patches], dim=1)


def in_place(states: Tensor, given: Tensor) -> Encoded:
    """Puts the states of the pictures that were given in their slots. A missing one is masked, never a blank."""
    slots = states.new_zeros(*given.shape, *states.shape[1:]).index_put((given,), states).float()
    return Encoded(slots, given[..., None].expand(slots.shape[:3]))
