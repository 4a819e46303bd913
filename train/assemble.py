"""Builds the model that a recipe describes, and decides what in it trains."""

import json
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForSequenceClassification

from factify.errors import InputError, ModelError
from factify.hardware import best_device, fast_dtype, use_allowed_cores
from factify.hub.download import local_folder, model_folder, pinned_revision
from factify.hub.quiet import quiet_loading
from factify.kernels import bound_kernel_caches
from factify.model import adapters, encoders
from factify.model.compare_fusion import CompareFusion
from factify.model.config import FactifyConfig
from factify.model.modeling import FactifyModel
from factify.passages import meaning
from factify.reading.loading import load_processor, new_processor
from factify.reading.processor import FactifyProcessor, ProcessorSettings
from train.recipe import Recipe

NLI_LABELS = ("entailment", "neutral", "contradiction")
# Before any picture label is seen: a match is keypoints that agree more than halfway.
MATCH_PRIOR = ([10.0, 0.0, 0.0], -5.0)


def assemble(recipe: Recipe, teaches_marks: bool = False) -> tuple[FactifyModel, FactifyProcessor]:
    use_allowed_cores()
    bound_kernel_caches()
    if recipe.start_from:
        folder = model_folder(recipe.start_from)
        model = FactifyModel.from_pretrained(folder)
        processor = load_processor(folder, model.config)
    else:
        model, processor = _from_encoders(recipe)
        model.config.marks = teaches_marks and model.config.compares
        model.add_marks()
    frozen_layers = _choose_what_trains(model, recipe)
    # Weights that are saved with the model must stay exact.
    halved = precision_of(recipe) == "bf16" and model.config.own_weights_only
    model.for_training(best_device(), torch.bfloat16 if halved else torch.float32, frozen_layers)
    return model, processor


def precision_of(recipe: Recipe) -> str:
    if recipe.precision != "auto":
        return recipe.precision
    device = best_device()
    return "bf16" if fast_dtype(device) == torch.bfloat16 else "fp16" if device.type == "cuda" else "fp32"


def _from_encoders(recipe: Recipe) -> tuple[FactifyModel, FactifyProcessor]:
    (text, text_revision, text_folder), (image, image_revision, image_folder) = map(
        _locate, (recipe.text_encoder, recipe.image_encoder)
    )
    config = FactifyConfig(
        fusion=recipe.fusion,
        joint_text=recipe.joint_text,
        text_encoder=text,
        text_revision=text_revision,
        text_architecture=encoders.describe(text_folder),
        image_encoder=image,
        image_revision=image_revision,
        image_architecture=encoders.describe(image_folder, recipe.image_layers),
    )
    if recipe.by_meaning and config.compares:
        config.passage_encoder, config.passage_revision = meaning.ENCODER, meaning.REVISION
    model = FactifyModel(config, pretrained_encoders=True)
    if config.compares:
        _start_compare_head(model.fusion, text_folder)
    # RoBERTa and its kin spend two positions on padding.
    positions = model.text_encoder.config.max_position_embeddings - (
        2 if hasattr(model.text_encoder.embeddings, "padding_idx") else 0
    )
    settings = ProcessorSettings(
        recipe.cleaning,
        min(recipe.text_tokens, positions // 2 if recipe.joint_text else positions),
        recipe.passage_tokens,
        recipe.whole_tokens,
        recipe.image_size,
        **_normalisation(image_folder),
    )
    return model, new_processor(config, settings, text_folder)


def _locate(encoder: str) -> tuple[str, str | None, Path]:
    name, _, revision = (encoder, "", "") if Path(encoder).is_dir() else encoder.partition("@")
    folder = local_folder(name, revision or None)
    if not (folder / "config.json").exists():
        raise ModelError(f'The encoder "{name}" has no config.json; name a transformers model.')
    return name, pinned_revision(name, folder), folder


def _normalisation(folder: Path) -> dict[str, Any]:
    path = folder / "preprocessor_config.json"
    values = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    return {name: values[name] for name in ("image_mean", "image_std") if name in values}


@torch.no_grad()
def _start_compare_head(fusion: CompareFusion, folder: Path) -> None:
    """Takes over an NLI checkpoint's own head, where it has one."""
    fusion.match.weight[0], fusion.match.bias[0] = torch.tensor(MATCH_PRIOR[0]), MATCH_PRIOR[1]
    labels = {name.lower(): number for number, name in AutoConfig.from_pretrained(folder).id2label.items()}
    if labels.keys() != set(NLI_LABELS):
        return
    with quiet_loading():
        classifier = AutoModelForSequenceClassification.from_pretrained(folder)
    pool, stance = [module for module in classifier.modules() if isinstance(module, torch.nn.Linear)][-2:]
    if pool.weight.shape == fusion.pool.weight.shape:
        order = [labels[name] for name in NLI_LABELS]
        fusion.pool.load_state_dict(pool.state_dict())
        fusion.stance.load_state_dict({name: value[order] for name, value in stance.state_dict().items()})


def _choose_what_trains(model: FactifyModel, recipe: Recipe) -> int:
    """Returns the number of the text encoder's lowest layers in which nothing changes."""
    config = model.config
    model.requires_grad_(False)
    model.fusion.requires_grad_(True)
    if recipe.tune == "whole":
        model.merge_adapters()
        config.adapter_rank, config.adapter_layers, config.encoders_tuned = 0, 0, True
        torch.nn.Module.float(model.text_encoder).requires_grad_(True)
        model.image_encoder.requires_grad_(True)
    elif recipe.tune == "adapters":
        if not config.adapter_rank:
            config.adapter_rank, config.adapter_layers = recipe.adapter_rank, recipe.adapter_layers
            model.add_adapters()
        if not model.adapters:
            raise InputError("No layer of this text encoder takes an adapter; use --tune whole or --tune frozen.")
        tuned = adapters.targets(model.text_encoder, recipe.tuned_layers or config.adapter_layers)
        for name, adapter in model.adapters.items():
            adapter.requires_grad_(name in tuned)
    if config.compares:
        # The picture head is fitted apart, on features that are computed once.
        model.fusion.match.requires_grad_(False)
        model.image_encoder.requires_grad_(False)
    layers = model.text_encoder.config.num_hidden_layers
    tuned_layers = {"whole": layers, "frozen": 0, "adapters": min(config.adapter_layers, recipe.tuned_layers or layers)}
    return max(0, layers - tuned_layers[recipe.tune])
