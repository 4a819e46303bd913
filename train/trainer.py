"""The transformers Trainer, with our loss and with checkpoints that keep every weight."""

import json
import random
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import EvalPrediction, Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from factify.files import replacing
from factify.hardware import best_device, fast_dtype
from factify.labels import LABELS, labels_meant, pictures_match
from factify.metrics import score
from factify.model.modeling import NEVER, FactifyModel, log_probabilities
from factify.processor import FactifyProcessor
from train.data.tables import Example, to_dataset
from train.recipe import Recipe

CHECKPOINT_SECONDS = 180
# On a CPU, the tensors of more rows than this are fetched anew from the system at each step, which halves the speed.
CPU_ROWS = 8
WITHOUT_PICTURES = [number for number, label in enumerate(LABELS) if not pictures_match(label)]
WEIGHTS, BEST, OUTPUTS = "trained.safetensors", "best.safetensors", "validation_outputs"


class Collator:
    def __init__(self, processor: FactifyProcessor, longer_reads: float) -> None:
        self.processor, self.longer_reads = processor, longer_reads

    def __call__(self, rows: Sequence[dict[str, Any]]) -> dict[str, Tensor]:
        examples = [Example(**row) for row in rows]
        # One length a batch wastes no padding, and seeding it by the rows lets a resumed run repeat it.
        chance, settings = random.Random("".join(example.claim for example in examples)), self.processor.settings
        longest = max(settings.reread_tokens, settings.passage_tokens)
        tokens = chance.randint(settings.passage_tokens, longest) if chance.random() < self.longer_reads else 0
        targets = {"labels": allowed_labels(examples), "shares": torch.tensor([one.shares for one in examples])}
        return self.processor([example.pair() for example in examples], tokens) | targets


def allowed_labels(examples: Sequence[Example]) -> Tensor:
    return torch.tensor([[name in labels_meant(one.label, one.both_images) for name in LABELS] for one in examples])


def loss_of(logits: Tensor, allowed: Tensor, shares: Tensor | None = None) -> Tensor:
    """Cross-entropy, in which a text-only label is met by either picture finding. Shares replace a row's label."""
    fit = logits.masked_fill(~allowed, NEVER).logsumexp(-1)
    if shares is not None:
        fit = torch.where(shares.any(-1), (shares * logits[:, WITHOUT_PICTURES]).sum(-1), fit)
    return -fit.mean()


def logits_at(outputs: Tensor, temperature: float) -> Tensor:
    """Five-label log-probabilities from the rows that validation keeps: scores, match logit, both pictures."""
    scores, match_logit, both_images = outputs[:, :-2], outputs[:, -2], outputs[:, -1].bool()
    return log_probabilities(scores / temperature, None if scores.shape[1] == len(LABELS) else match_logit, both_images)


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
    ) -> None:
        self.factify_model, self.recipe, self.validation, self.folder = model, recipe, validation, folder
        super().__init__(
            model=model,
            args=_arguments(recipe, folder, bool(validation)),
            data_collator=Collator(processor, recipe.longer_reads),
            train_dataset=to_dataset(train),
            eval_dataset=to_dataset(validation) if validation else None,
            compute_metrics=self._validate,
            callbacks=[_SaveByTheClock()],
        )

    def run(self) -> Tensor | None:
        """Trains from the last whole checkpoint. Ends on the best weights, and returns their validation outputs."""
        self.train(resume_from_checkpoint=self._last_checkpoint())
        self.accelerator.wait_for_everyone()
        if not self.validation or not self.is_world_process_zero():
            return None
        best = load_file(self.folder / BEST)
        outputs = best.pop(OUTPUTS)
        self._restore(best)
        return outputs

    def compute_loss(self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, **_: Any) -> Any:  # type: ignore[override]
        output = model(**{name: value for name, value in inputs.items() if name not in ("labels", "shares")})
        loss = loss_of(output.logits, inputs["labels"], inputs["shares"])
        if not return_outputs:
            return loss
        both_images = output.both_images.float()
        match_logit = both_images * 0 if output.fused.match_logit is None else output.fused.match_logit
        return loss, {"outputs": torch.column_stack([output.fused.logits.float(), match_logit, both_images])}

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            trained = [(name, value) for name, value in self.factify_model.named_parameters() if value.requires_grad]
            groups = [
                {"params": [value for name, value in trained if name.startswith("fusion.") == is_head], "lr": rate}
                for is_head, rate in ((True, self.recipe.head_learning_rate), (False, self.recipe.learning_rate))
            ]
            self.optimizer = torch.optim.Adam([group for group in groups if group["params"]], fused=True)
        return self.optimizer

    def _trained_state(self) -> dict[str, Tensor]:
        frozen = {name for name, value in self.factify_model.named_parameters() if not value.requires_grad}
        return {
            name: value.contiguous() for name, value in self.factify_model.state_dict().items() if name not in frozen
        }

    def _restore(self, state: dict[str, Tensor]) -> None:
        if different := state.keys() ^ self._trained_state().keys():
            raise RuntimeError(f"the checkpoint does not fit the model: {min(different)}")
        self.factify_model.load_state_dict(state, strict=False)

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        assert output_dir
        with replacing(Path(output_dir) / WEIGHTS) as draft:
            save_file(self._trained_state(), draft)

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        self._restore(load_file(Path(resume_from_checkpoint) / WEIGHTS))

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
        outputs = torch.as_tensor(prediction.predictions)
        f1 = score([example.label for example in self.validation], logits_at(outputs, 1).exp().numpy()).weighted_f1
        if self.is_world_process_zero() and f1 >= self._best_f1():
            with replacing(self.folder / BEST) as draft:
                save_file(self._trained_state() | {OUTPUTS: outputs}, draft, metadata={"f1": str(f1)})
        return {"weighted_f1": f1}

    def _best_f1(self) -> float:
        if not (self.folder / BEST).exists():
            return 0.0
        with safe_open(self.folder / BEST, "pt") as best:
            return float(best.metadata()["f1"])


class _SaveByTheClock(TrainerCallback):
    """A count of steps would not do: a step takes milliseconds on a GPU and a minute on a laptop."""

    def __init__(self) -> None:
        self.saved_at = time.monotonic()

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        due = torch.tensor(int(time.monotonic() - self.saved_at >= CHECKPOINT_SECONDS), device=args.device)
        if torch.distributed.is_initialized():
            torch.distributed.broadcast(due, 0)
        # The last step is saved after its validation, which a resumed run would otherwise skip.
        if due and not float(state.epoch or 0).is_integer() and state.global_step < state.max_steps:
            control.should_save, self.saved_at = True, time.monotonic()


def _arguments(recipe: Recipe, folder: Path, validate: bool) -> TrainingArguments:
    device, precision = best_device(), recipe.precision
    if precision == "auto":
        precision = "bf16" if fast_dtype(device) == torch.bfloat16 else "fp16" if device.type == "cuda" else "fp32"
    in_pieces = device.type == "cpu" and recipe.fusion == "compare" and recipe.batch_size % CPU_ROWS == 0
    rows = CPU_ROWS if in_pieces else recipe.batch_size
    return TrainingArguments(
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
        logging_steps=25,
        label_names=["labels"],
        remove_unused_columns=False,
        dataloader_num_workers=4 if device.type == "cuda" else 0,
        dataloader_pin_memory=device.type == "cuda",
        # A batch with no picture leaves the image weights unused.
        ddp_find_unused_parameters=True,
        report_to=[],
    )
