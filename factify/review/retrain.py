"""Retrains on the reviewed items in child processes, and compares the result with the current model."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from factify.errors import FactifyError, InputError
from factify.review import models
from factify.review.export import export_table
from factify.review.records import digest
from factify.review.store import Item, Store, new_uid

FEWEST_REVIEWED = 10
HELD_OUT_SHARE = 0.25
_PROGRESS = re.compile(r"(\d+)/(\d+) \[[\d:]+<([\d:]+)")


class Cancelled(FactifyError):
    pass


def split(store: Store) -> tuple[list[Item], list[Item]]:
    """Training items and held-out items. A claim that is held out once always is, so no model has seen it."""

    def is_held_out(item: Item) -> bool:
        return int(digest(item.content["claim"])[:8], 16) / 16**8 < HELD_OUT_SHARE

    reviewed = list(store.items("label != ''"))
    held_out = [item for item in reviewed if is_held_out(item)]
    train = [item for item in reviewed if not is_held_out(item)]
    if len(reviewed) < FEWEST_REVIEWED or not held_out or not train:
        raise InputError(
            f"Retraining needs at least {FEWEST_REVIEWED} reviewed items, some to hold out; review more first."
        )
    # Reviewers see mostly the model's mistakes. As many of its surer labels keep it from unlearning the rest.
    surer_half = (
        f"SELECT id FROM items WHERE status = 'open' ORDER BY confidence DESC LIMIT {store.totals()['open'] // 2}"
    )
    sample = f"id IN (SELECT id FROM items WHERE id IN ({surer_half}) ORDER BY draw LIMIT {len(train)})"
    return train + [item for item in store.items(sample) if not is_held_out(item)], held_out


class Retraining:
    """One run. `status` may be read, and `cancel` called, from any thread."""

    def __init__(self, store: Store, start_from: Path) -> None:
        self.store, self.start_from = store, start_from
        self.name = f"retrained-{time.strftime('%Y%m%d-%H%M')}-{new_uid()[:4]}"
        self.status = "Preparing the rows"
        self._child: subprocess.Popen[str] | None = None
        self._cancelled = False
        self._turn = threading.Lock()

    def run(self) -> dict[str, Any]:
        from factify.hub.download import MODEL_FILES

        train, held_out = split(self.store)
        out = models.folder_of(self.store, self.name)
        with tempfile.TemporaryDirectory(dir=self.store.folder, prefix="retraining-") as scratch:
            work = Path(scratch)
            export_table(self.store, work / "train.csv", train)
            export_table(self.store, work / "held_out.csv", held_out)
            self._train(
                "Training",
                "fit",
                "--start-from",
                self.start_from,
                "--train",
                work / "train.csv",
                "--out",
                work / "model",
            )
            comparison: dict[str, Any] = {"trained_rows": len(train), "held_out_rows": len(held_out)}
            for key, model in (("before", self.start_from), ("after", work / "model")):
                self._train(f"Scoring {key}", "evaluate", work / "held_out.csv", "--model", model, "--out", work / key)
                scores = json.loads((work / key / "scores.json").read_text(encoding="utf-8"))
                comparison[key] = {name: scores[name] for name in ("accuracy", "weighted_f1", "weighted_f1_interval")}
            out.parent.mkdir(exist_ok=True)
            shutil.move(work / "model", out)
        models.keep_model(
            self.store, self.name, [path for pattern in MODEL_FILES for path in out.glob(pattern)], comparison
        )
        return comparison

    def cancel(self) -> None:
        with self._turn:
            self._cancelled = True
            if self._child:
                self._child.kill()

    def _train(self, stage: str, *arguments: object) -> None:
        self.status = stage
        # The child has a low priority and does not spin, so that checks and reviewers come first.
        package_root = str(Path(__file__).parents[2])
        search_path = os.pathsep.join(filter(None, (package_root, os.environ.get("PYTHONPATH"))))
        environment = os.environ | {"OMP_WAIT_POLICY": "PASSIVE", "PYTHONPATH": search_path}
        command = [*(["nice", "-n", "10"] if shutil.which("nice") else []), sys.executable, "-P", "-m", "train"]
        with self._turn:
            if self._cancelled:
                raise Cancelled("Retraining was cancelled.")
            self._child = child = subprocess.Popen(
                [*command, *map(str, arguments)],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env=environment,
                text=True,
                errors="replace",
            )
        last = ""
        with child:
            for line in child.stderr or ():
                last = line.strip() or last
                if step := _PROGRESS.search(line):
                    self.status = f"{stage}: step {step[1]} of {step[2]}, {step[3]} left"
        if self._cancelled:
            raise Cancelled("Retraining was cancelled.")
        if child.returncode:
            raise FactifyError(f"Retraining failed: {last.removeprefix('error: ')[-300:]}")
