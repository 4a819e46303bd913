"""The paper's comparison: each of its models without and with pseudo labels, and the baseline."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from factify import Checker
from factify.hub.download import RESULTS_FILE
from train.card import markdown_table
from train.data.tables import Table, load_table, refuse_shared_folders, true_labels_only
from train.fit import fingerprint, fit
from train.frozen import StateCache
from train.pseudo_label import pseudo_label
from train.recipe import Recipe, load_recipe
from train.scoring.baseline import baseline
from train.scoring.overlap import overlap

RECIPES = ("paper-conv1d", "paper-attention", "paper-joint", "paper-resnet")
TABLE_FILE = "comparison.md"
DONE_FILE = ".finished"


def compare(train: str, val: str, unlabelled: str | None, out: Path, overrides: dict[str, Any]) -> str:
    recipes = {name: load_recipe(name, **overrides) for name in RECIPES}
    if "image_encoder" in overrides:
        del recipes["paper-resnet"]
    budget = recipes[RECIPES[0]]
    refuse_shared_folders([train, val, unlabelled or val])
    labelled = load_table(train, budget.rows_per_table, budget.seed)
    validation = true_labels_only(load_table(val, budget.val_rows_per_table, budget.seed))
    extra = load_table(unlabelled, budget.val_rows_per_table, budget.seed, labelled=False) if unlabelled else validation
    hidden = [replace(example, label="", pseudo=True) for example in extra.examples]
    cache = StateCache(out / "states")

    def run(recipe: Recipe, folder: Path, before: Path | None = None) -> str:
        stamp = fingerprint(recipe, labelled.examples, validation.examples, hidden)
        if not (folder / DONE_FILE).exists() or (folder / DONE_FILE).read_text() != stamp:
            tables = [labelled]
            if before:
                checker = Checker.from_pretrained(before)
                with cache.serving(checker.engine.model):
                    tables.append(Table(extra.name, [row for row, _ in pseudo_label(checker, hidden) if row.label]))
            fit(recipe, tables, [validation], folder, cache)
            (folder / DONE_FILE).write_text(stamp)
        return _cell(json.loads((folder / RESULTS_FILE).read_text(encoding="utf-8"))["scores"])

    rows = [["baseline", _cell(asdict(baseline(labelled.examples, validation.examples, budget.seed))), ""]]
    for name, recipe in recipes.items():
        first = out / name
        rows.append(
            [name, run(recipe, first), run(replace(recipe, start_from=str(first)), out / f"{name}-pseudo", first)]
        )
    shutil.rmtree(cache.folder)
    text = (
        f"Accuracy / weighted F1 (95% interval) on {len(validation.examples)} rows of {validation.name}, which "
        f"also chose each run's best epoch. Trained on {len(labelled.examples)} rows of {labelled.name} for "
        f"{budget.epochs:g} epochs (tune: {budget.tune}), then for as many again with {len(hidden)} "
        f"pseudo-labelled rows of {extra.name}. "
        f"{overlap(validation.examples, [*hidden, *labelled.examples]).note()}".strip()
        + "\n\n"
        + markdown_table(["model", "true labels only", "with pseudo labels"], rows)
    )
    (out / TABLE_FILE).write_text(text + "\n", encoding="utf-8")
    return text


def _cell(scores: dict[str, Any]) -> str:
    low, high = scores["weighted_f1_interval"]
    return f"{scores['accuracy']:.2f} / {scores['weighted_f1']:.2f} ({low:.2f} to {high:.2f})"
