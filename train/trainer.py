"""The transformers Trainer, with our loss and with checkpoints that keep every weight."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save_file
from torch import Tensor
from transformers import EvalPrediction, Trainer, TrainingArguments

from factify.errors import InputError, ModelError
from factify.files import replacing
from factify.hardware import best_device
from factify.metrics import score
from factify.model.modeling import FactifyModel
from factify.reading.passages import PassageProcessor
from factify.reading.processor import FactifyProcessor
from train.assemble import precision_of
from train.callbacks import SaveByTheClock, StopEarly
from train.data.batches import TARGETS, Collator, ReaderCollator
from train.data.example import Example
from train.losses import false_support_loss, label_loss, marks_loss
from train.recipe import Recipe
from train.scoring.outputs import logits_at, output_rows

# On a CPU, the tensors of more rows than this are fetched anew from the system at each step, which halves the speed.
CPU_ROWS = 4
MARKS_LEARNING_RATE = 1e-3
WEIGHTS, BEST = "trained.safetensors", "best.safetensors"


def save_tensors(tensors: dict[str, Tensor], path: Path, **metadata: object) -> None:
    try:
        with replacing(path) as draft:
            save_file(tensors, draft, {name: json.dumps(value) for name, value in metadata.items()})
    except SafetensorError as error:
        raise OSError(str(error)) from None


def load_tensors(path: Path) -> dict[str, Tensor]:
    # A mapped file cannot be deleted on Windows.
    return load(path.read_bytes())


def saved_metadata(path: Path) -> dict[str, Any]:
    with safe_open(path, "pt") as file:
        return {name: json.loads(value) for name, value in file.metadata().items()}


def trained_state(model: FactifyModel) -> dict[str, Tensor]:
    frozen = {name for name, value in model.named_parameters() if not value.requires_grad}
    return {name: value.contiguous() for name, value in model.state_dict().items() if name not in frozen}


def restore(model: FactifyModel, state: Mapping[str, Tensor]) -> None:
    if different := state.keys() ^ trained_state(model).keys():
        raise RuntimeError(f"the checkpoint does not fit the model: {min(different)}")
    model.load_state_dict(state, strict=False)


class FactifyTrainer(Trainer):
    """Trainer's own checkpoints rename a nested ViT's weights and then drop them on resume, so these are ours."""

    def __init__(
        self,
        model: FactifyModel,
        processor: FactifyProcessor,
        recipe: Recipe,
        train: Sequence[Example],
        validation: Sequence[Example],
        folder: Path,
        report_to: Sequence[str] = (),
    ) -> None:
        self.factify_model, self.recipe, self.validation, self.folder = model, recipe, validation, folder
        self._as_checked = Collator(processor)
        is_reader = isinstance(processor, PassageProcessor)
        # With one epoch there is nothing to choose between.
        self._picks_an_epoch = bool(validation) and recipe.epochs > 1
        try:
            super().__init__(
                model=model,
                args=_arguments(recipe, folder, self._picks_an_epoch, is_reader, report_to),
                data_collator=ReaderCollator(processor, recipe.short_reads) if is_reader else self._as_checked,  # type: ignore[arg-type]
                train_dataset=train,
                eval_dataset=validation or None,
                compute_metrics=self._validate,
                callbacks=[SaveByTheClock(), StopEarly(recipe.patience)],
            )
        except (ValueError, RuntimeError, ImportError) as error:
            if not report_to:
                raise
            raise InputError(f"--report-to {' '.join(report_to)} cannot be used: {error}") from None

    def run(self) -> float:
        """Trains from the last whole checkpoint. Ends on the best weights, and returns their epoch."""
        self.train(resume_from_checkpoint=self._last_checkpoint())
        self.accelerator.wait_for_everyone()
        if not (self.folder / BEST).exists():
            return round(self.state.epoch or 0, 2)
        restore(self.factify_model, load_tensors(self.folder / BEST))
        return float(saved_metadata(self.folder / BEST)["epoch"])

    def validation_outputs(self) -> Tensor:
        """The model's outputs on the validation rows, each read as a check reads it."""
        scoring, self.compute_metrics = self.compute_metrics, None
        try:
            with self._reading_as_checked():
                return torch.as_tensor(self.predict(self.validation).predictions)  # type: ignore[arg-type]
        finally:
            self.compute_metrics = scoring

    def evaluate(self, *arguments: Any, **options: Any) -> dict[str, float]:
        with self._reading_as_checked():
            return super().evaluate(*arguments, **options)

    def compute_loss(self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, **_: Any) -> Any:  # type: ignore[override]
        output = model(**{name: value for name, value in inputs.items() if name not in TARGETS})
        if return_outputs:
            return label_loss(output.logits, inputs["labels"]), {"outputs": output_rows(output)}
        loss = label_loss(output.logits, inputs["labels"], self.recipe.label_smoothing)
        loss += self.recipe.false_support_cost * false_support_loss(output.logits, inputs["labels"])
        return loss if output.fused.marks is None else loss + marks_loss(output.fused.marks, inputs["marks"])

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            by_rate: dict[float, list[Tensor]] = {}
            for name, value in self.factify_model.named_parameters():
                if value.requires_grad:
                    by_rate.setdefault(self._rate_of(name), []).append(value)
            groups = [{"params": values, "lr": rate} for rate, values in by_rate.items()]
            self.optimizer = torch.optim.Adam(groups, fused=True)
        return self.optimizer

    def _rate_of(self, name: str) -> float:
        if name.startswith("fusion.marks.") and not self.recipe.start_from:
            return max(MARKS_LEARNING_RATE, self.recipe.head_learning_rate)
        return self.recipe.head_learning_rate if name.startswith("fusion.") else self.recipe.learning_rate

    @contextmanager
    def _reading_as_checked(self) -> Iterator[None]:
        training, self.data_collator = self.data_collator, self._as_checked
        try:
            yield
        finally:
            self.data_collator = training

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        assert output_dir
        save_tensors(trained_state(self.factify_model), Path(output_dir) / WEIGHTS)

    def _save_checkpoint(self, *arguments: Any, **options: Any) -> None:
        try:
            super()._save_checkpoint(*arguments, **options)
        # torch.save reports a full disk as a RuntimeError.
        except (OSError, RuntimeError) as error:
            raise ModelError(
                f'A checkpoint could not be written in "{self.folder}" ({error}); '
                "free some space and run the same command, which resumes."
            ) from None

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        restore(self.factify_model, load_tensors(Path(resume_from_checkpoint) / WEIGHTS))

    def _last_checkpoint(self) -> str | None:
        # The state file is written last, so a checkpoint without a whole one was cut off.
        steps = {}
        for state in self.folder.glob("checkpoint-*/trainer_state.json"):
            try:
                steps[json.loads(state.read_text())["global_step"]] = str(state.parent)
            except ValueError:
                continue
        return steps[max(steps)] if steps else None

    def _validate(self, prediction: EvalPrediction) -> dict[str, float]:
        probabilities = logits_at(torch.as_tensor(prediction.predictions), 1).exp().numpy()
        f1 = score([example.label for example in self.validation], probabilities).weighted_f1
        best = self.folder / BEST
        if self.is_world_process_zero() and (not best.exists() or f1 >= saved_metadata(best)["f1"]):
            save_tensors(trained_state(self.factify_model), best, f1=f1, epoch=round(self.state.epoch or 0, 2))
        return {"weighted_f1": f1}


class _Arguments(TrainingArguments):
    @property
    def n_gpu(self) -> int:
        """With more, Trainer would use DataParallel, which cannot gather our output. torchrun uses several."""
        return min(1, super().n_gpu)


def _arguments(
    recipe: Recipe, folder: Path, validate: bool, is_reader: bool, report_to: Sequence[str]
) -> TrainingArguments:
    device, precision = best_device(), precision_of(recipe)
    in_pieces = device.type == "cpu" and is_reader and recipe.batch_size % CPU_ROWS == 0
    rows = CPU_ROWS if in_pieces else recipe.batch_size
    workers = 0 if is_reader or device.type != "cuda" else 4
    return _Arguments(
        output_dir=str(folder),
        num_train_epochs=recipe.epochs,
        per_device_train_batch_size=rows,
        per_device_eval_batch_size=rows,
        gradient_accumulation_steps=recipe.batch_size // rows,
        lr_scheduler_type=recipe.schedule,
        warmup_steps=0.06 if recipe.schedule == "linear" else 0,
        bf16=precision == "bf16",
        fp16=precision == "fp16",
        use_cpu=device.type == "cpu",
        seed=recipe.seed,
        eval_strategy="epoch" if validate else "no",
        save_strategy="epoch",
        save_total_limit=2,
        save_on_each_node=True,
        # A share of the steps, so that a short run has a curve too.
        logging_steps=0.025,
        label_names=["labels"],
        remove_unused_columns=False,
        dataloader_num_workers=workers,
        # Python's own default would run the caller's script again in each worker.
        dataloader_multiprocessing_context="fork" if workers and sys.platform == "linux" else None,
        dataloader_pin_memory=device.type == "cuda",
        # A batch with no picture leaves the image weights unused.
        ddp_find_unused_parameters=True,
        report_to=list(report_to),
    )
