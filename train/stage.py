"""Trains one network. A model with two readers takes two such stages, and a finished one is not trained again."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import set_seed

from factify.model.config import FactifyConfig
from factify.model.modeling import FactifyModel
from factify.reading.processor import FactifyProcessor
from train.assemble import assemble
from train.callbacks import ReportProgress
from train.data.example import Example
from train.frozen import StateCache
from train.picture_head import fit_picture_head
from train.progress import Progress
from train.recipe import Recipe
from train.trainer import FactifyTrainer, load_tensors, restore, save_tensors, saved_metadata, trained_state

FINISHED, BEFORE = "finished.safetensors", "before.safetensors"
LAST_RATE_SHARE = 1 / 3


@dataclass(frozen=True)
class Rows:
    train: Sequence[Example]
    # For `compare`'s picture head, whatever the recipe's mix.
    with_pictures: Sequence[Example]
    validation: Sequence[Example]
    last: Sequence[Example] = ()

    @property
    def seen(self) -> list[Example]:
        return [*self.train, *self.last]


@dataclass(frozen=True)
class Setting:
    """What a run needs that does not change its weights."""

    work: Path
    cache: StateCache | None = None
    progress: Progress = field(default_factory=Progress)
    report_to: Sequence[str] = ()


@dataclass(frozen=True)
class Stage:
    model: FactifyModel
    processor: FactifyProcessor
    # The config, and the outputs on the validation rows, of the model that training started from, if there was one.
    start: FactifyConfig | None
    before: Tensor | None
    after: Tensor | None
    epoch: float
    history: list[dict[str, Any]]


def train_stage(recipe: Recipe, rows: Rows, setting: Setting, name: str) -> Stage:
    set_seed(recipe.seed)
    model, processor = assemble(recipe, teaches_marks=any(row.at_fault for row in rows.train))
    start = FactifyConfig.from_dict(model.config.to_dict()) if recipe.start_from else None
    # Checkpoints of other settings or rows must not be resumed.
    work = setting.work / fingerprint(recipe, rows.seen, rows.validation)
    if not (work / FINISHED).exists():
        with (setting.cache or StateCache(work / "states")).serving(model, rereads=recipe.epochs > 1):
            _train(model, processor, recipe, rows, replace(setting, work=work), name)
    saved = load_tensors(work / FINISHED)
    after = saved.pop("outputs", None)
    model.load_state_dict({name: saved.pop(name) for name in _picture_head(model)}, strict=False)
    restore(model, saved)
    before = load_tensors(work / BEFORE)["outputs"] if (work / BEFORE).exists() else None
    return Stage(model, processor, start, before, after, **saved_metadata(work / FINISHED))


def outputs_of(recipe: Recipe, rows: Sequence[Example], setting: Setting) -> Tensor:
    """The outputs of the model that a recipe starts from, helped by the encoder states that earlier runs kept."""
    model, processor = assemble(recipe)
    with (setting.cache or StateCache(setting.work / "states")).serving(model):
        return FactifyTrainer(model, processor, recipe, [], rows, setting.work).validation_outputs()


def _train(
    model: FactifyModel, processor: FactifyProcessor, recipe: Recipe, rows: Rows, setting: Setting, name: str
) -> None:
    trainer = FactifyTrainer(model, processor, recipe, rows.train, rows.validation, setting.work, setting.report_to)
    trainer.add_callback(ReportProgress(setting.progress, name))
    writes = trainer.args.should_save
    if recipe.start_from and rows.validation:
        setting.progress.report("Scoring the model as it was")
        before = trainer.validation_outputs()
        if writes:
            save_tensors({"outputs": before}, setting.work / BEFORE)
    if model.config.compares:
        fit_picture_head(model, processor, rows.with_pictures, recipe.seed)
    start = {name: value.clone() for name, value in trained_state(model).items()} if recipe.kept_share < 1 else {}
    epoch = trainer.run()
    _move_back(model, start, recipe.kept_share)
    if rows.last:
        setting.progress.report(f"{name}: the last pass")
        FactifyTrainer(model, processor, _for_last_pass(recipe), rows.last, [], setting.work / "last").run()
    outputs = {"outputs": trainer.validation_outputs()} if rows.validation else {}
    if writes:
        tensors = trained_state(model) | _picture_head(model) | outputs
        save_tensors(tensors, setting.work / FINISHED, epoch=epoch, history=trainer.state.log_history)
    trainer.accelerator.wait_for_everyone()


def _for_last_pass(recipe: Recipe) -> Recipe:
    rate, head_rate = (LAST_RATE_SHARE * one for one in (recipe.learning_rate, recipe.head_learning_rate))
    return replace(recipe, epochs=1, learning_rate=rate, head_learning_rate=head_rate)


@torch.no_grad()
def _move_back(model: FactifyModel, start: dict[str, Tensor], kept_share: float) -> None:
    """Anchors a run to its start, which wins back general skill and costs little of what was learned."""
    for name, value in model.named_parameters():
        # An adapter's effect is the product of its halves, so moving one moves the whole. New marks have no start.
        if name in start and not name.endswith(".down.weight") and not name.startswith("fusion.marks."):
            value.lerp_(start[name].to(value.device), 1 - kept_share)


def _picture_head(model: FactifyModel) -> dict[str, Tensor]:
    return {name: value for name, value in model.state_dict().items() if name.startswith("fusion.match.")}


def fingerprint(recipe: Recipe, *sets: Sequence[Example]) -> str:
    # Neither the card's notes nor the threshold for review changes a weight.
    digest = hashlib.sha256(repr(replace(recipe, notes="", wanted_accuracy=0.9)).encode())
    for examples in sets:
        for example in examples:
            digest.update(repr((example.claim, example.document, example.label, example.both_images)).encode())
    return digest.hexdigest()[:16]
