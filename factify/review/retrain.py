"""Retrains on the reviewed items in child processes, and compares the result with the current model."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from factify import settings
from factify.errors import FactifyError, InputError
from factify.metrics import wilson_interval
from factify.review import models
from factify.review.export import export_table
from factify.review.item import Item
from factify.review.records import digest, new_uid
from factify.review.store import Store

FEWEST_REVIEWED = 10
HELD_OUT_SHARE = 0.25
POLL_SECONDS = 0.5
_SCRATCH = "retraining-"


class Cancelled(FactifyError):
    pass


@dataclass(frozen=True)
class Split:
    reviewed: list[Item]
    # Reviewers see mostly the model's mistakes. As many surer labels keep it from unlearning the rest.
    unreviewed: list[Item]
    held_out: list[Item]


@dataclass(frozen=True)
class Result:
    """A model's answers on the held-out items. A resampled interval would have no width when all are right."""

    right: int
    low: float
    high: float

    @classmethod
    def of(cls, accuracy: float, total: int) -> "Result":
        right = round(accuracy * total)
        return cls(right, *wilson_interval(right, total))


def split(store: Store) -> Split:
    """A claim that is held out once always is, so no model has seen it."""

    def is_held_out(item: Item) -> bool:
        return int(digest(item.content["claim"])[:8], 16) / 16**8 < HELD_OUT_SHARE

    reviewed = list(store.items(store.reviewed_ids()))
    held_out = [item for item in reviewed if is_held_out(item)]
    train = [item for item in reviewed if not is_held_out(item)]
    if len(reviewed) < FEWEST_REVIEWED or not held_out or not train:
        raise InputError(
            f"Retraining needs at least {FEWEST_REVIEWED} reviewed items, some to hold out; review more first."
        )
    return Split(train, [item for item in store.items(store.surer_ids(len(train))) if not is_held_out(item)], held_out)


class Retraining:
    """One run. `cancel` may be called from any thread."""

    def __init__(self, store: Store, report: Callable[[str], None] = lambda status: None) -> None:
        self.store, self._report = store, report
        self.name = f"retrained-{time.strftime('%Y%m%d-%H%M')}-{new_uid()[:4]}"
        self._child: subprocess.Popen[bytes] | None = None
        self._cancelled = False
        self._turn = threading.Lock()

    def run(self, start_from: Path) -> dict[str, Any]:
        from factify.hub.model_files import MODEL_FILES

        self._report("Preparing the rows")
        # Left by a run that was killed.
        for leftover in self.store.folder.glob(f"{_SCRATCH}*"):
            shutil.rmtree(leftover, ignore_errors=True)
        out = models.folder_of(self.store, self.name)
        with tempfile.TemporaryDirectory(dir=self.store.folder, prefix=_SCRATCH) as scratch:
            comparison = self._train_and_compare(start_from.absolute(), Path(scratch))
            out.parent.mkdir(exist_ok=True)
            shutil.move(Path(scratch) / "model", out)
        files = [path for pattern in MODEL_FILES for path in out.glob(pattern)]
        models.keep_model(self.store, self.name, files, comparison)
        return comparison

    def cancel(self) -> None:
        with self._turn:
            self._cancelled = True
            if self._child:
                self._child.kill()

    def _train_and_compare(self, start_from: Path, work: Path) -> dict[str, Any]:
        rows = split(self.store)
        train, held_out, model = work / "train.csv", work / "held_out.csv", work / "model"
        comparison: dict[str, Any] = {
            "trained_rows": export_table(self.store, train, rows.reviewed + rows.unreviewed),
            "reviewed_rows": len(rows.reviewed),
            "held_out_rows": export_table(self.store, held_out, rows.held_out),
        }
        progress = work / "progress.json"
        fit = ("fit", "--start-from", start_from, "--train", train, "--out", model, "--progress", progress)
        self._run_child("Training", fit, progress)
        for key, name, folder in (("before", "current", start_from), ("after", "new", model)):
            self._run_child(f"Scoring the {name} model", ("evaluate", held_out, "--model", folder, "--out", work / key))
            scores = json.loads((work / key / "scores.json").read_text(encoding="utf-8"))
            comparison[key] = {name: scores[name] for name in ("accuracy", "weighted_f1")}
        return comparison

    def _run_child(self, stage: str, arguments: tuple[object, ...], progress: Path | None = None) -> None:
        self._report(stage)
        with tempfile.TemporaryFile() as errors:
            with self._turn:
                self._stop_if_cancelled()
                self._child = child = subprocess.Popen(
                    _command(arguments), stdout=subprocess.DEVNULL, stderr=errors, env=_environment()
                )
            while not _has_ended(child):
                if progress and progress.exists():
                    self._report(_progress_in_words(json.loads(progress.read_bytes())))
            self._stop_if_cancelled()
            if child.returncode:
                errors.seek(0)
                raise FactifyError(f"Retraining failed: {_cause(child.returncode, errors.read())}")

    def _stop_if_cancelled(self) -> None:
        if self._cancelled:
            raise Cancelled("Retraining was cancelled.")


def _command(arguments: tuple[object, ...]) -> list[str]:
    """The child has a low priority, so that checks and reviewers come first."""
    politely = ["nice", "-n", "10"] if shutil.which("nice") else []
    return [*politely, sys.executable, "-P", "-m", "train", *map(str, arguments)]


def _environment() -> dict[str, str]:
    package_root = str(Path(__file__).parents[2])
    search_path = os.pathsep.join(filter(None, (package_root, os.environ.get("PYTHONPATH"))))
    # A Space's operating system reports many more cores than the Space may use.
    names = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
    cores = settings.cpu_cores()
    threads = dict.fromkeys(names, str(cores)) if cores < (os.cpu_count() or 1) else {}
    return threads | dict(os.environ) | {"OMP_WAIT_POLICY": "PASSIVE", "PYTHONPATH": search_path}


def _has_ended(child: subprocess.Popen[bytes]) -> bool:
    try:
        child.wait(POLL_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return True


def _progress_in_words(progress: dict[str, Any]) -> str:
    steps = f": step {progress['done']:,} of {progress['total']:,}" if progress["total"] else ""
    return f"{progress['stage']}{steps}"


def _cause(exit_code: int, errors: bytes) -> str:
    if exit_code < 0:
        return "the system stopped it, most likely for lack of memory."
    lines = errors.decode(errors="replace").strip().splitlines()
    return lines[-1].removeprefix("error: ")[-300:] if lines else f"it ended with code {exit_code}."
