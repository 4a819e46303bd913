"""What happens between the steps of a run."""

import time
from typing import Any

import torch
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from train.progress import Progress

CHECKPOINT_SECONDS = 180
SCORE = "eval_weighted_f1"


class SaveByTheClock(TrainerCallback):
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


class StopEarly(TrainerCallback):
    """The library's own needs `load_best_model_at_end`, which drops the weights of a nested ViT."""

    def __init__(self, patience: int) -> None:
        self.patience = patience

    def on_evaluate(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        scores = [entry[SCORE] for entry in state.log_history if SCORE in entry]
        if self.patience and len(scores) - 1 - scores.index(max(scores)) >= self.patience:
            control.should_training_stop = True


class ReportProgress(TrainerCallback):
    def __init__(self, progress: Progress, stage: str) -> None:
        self.progress, self.stage = progress, stage

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        if state.is_world_process_zero:
            self.progress.report(self.stage, state.global_step, state.max_steps)
