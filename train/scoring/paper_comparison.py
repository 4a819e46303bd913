"""The paper's comparison: each of its models without and with pseudo labels, and the baseline."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from factify.hub.model_files import RESULTS_FILE
from factify.inputs.pair import Pair
from factify.inputs.tables.layout import Layout
from factify.labels import LABELS
from train.card import markdown_table
from train.data.example import Example, Table
from train.data.tables import load_table, refuse_shared_folders, true_labels_only
from train.fit import WORK_FOLDER, fit_loaded
from train.frozen import StateCache
from train.recipe import Recipe, load_recipe
from train.scoring.baseline import baseline
from train.scoring.outputs import logits_at
from train.scoring.overlap import overlap
from train.stage import Setting, fingerprint, outputs_of

RECIPES = ("paper-conv1d", "paper-attention", "paper-joint", "paper-resnet")
TABLE_FILE, SCORES_FILE = "comparison.md", "comparison.json"
DONE_FILE = ".finished"


def compare_paper_models(
    train: str, val: str, unlabelled: str | None, out: Path, overrides: dict[str, Any], layout: Layout
) -> str:
    recipes = {name: load_recipe(name, **overrides) for name in RECIPES}
    if "image_encoder" in overrides:
        del recipes["paper-resnet"]
    budget = recipes[RECIPES[0]]
    refuse_shared_folders([train, val, unlabelled or val], layout)
    labelled = load_table(train, budget.rows_per_table, budget.seed, layout=layout)
    validation = true_labels_only(load_table(val, budget.val_rows_per_table, budget.seed, layout=layout))
    extra = load_table(unlabelled, budget.val_rows_per_table, budget.seed, False, layout) if unlabelled else validation
    hidden = [replace(example, label="", pseudo=True) for example in extra.examples if _can_be_judged(example)]
    cache = StateCache(out / "states")

    def run(recipe: Recipe, folder: Path) -> dict[str, Any]:
        stamp = fingerprint(recipe, labelled.examples, validation.examples, hidden)
        if not (folder / DONE_FILE).exists() or (folder / DONE_FILE).read_text() != stamp:
            setting = Setting(folder / WORK_FOLDER, cache)
            pseudo = [Table(extra.name, _pseudo_labelled(recipe, hidden, setting))] if recipe.start_from else []
            fit_loaded(recipe, [labelled, *pseudo], [validation], folder, setting)
            (folder / DONE_FILE).write_text(stamp)
        return json.loads((folder / RESULTS_FILE).read_text(encoding="utf-8"))["scores"]

    scores = {"baseline": asdict(baseline(labelled.examples, validation.examples, budget.seed))}
    for name, recipe in recipes.items():
        scores[name] = run(recipe, out / name)
        scores[f"{name}-pseudo"] = run(replace(recipe, start_from=str(out / name)), out / f"{name}-pseudo")
    shutil.rmtree(cache.folder)
    (out / SCORES_FILE).write_text(json.dumps(scores, indent=1) + "\n", encoding="utf-8")
    rows = [["baseline", _cell(scores["baseline"]), ""]]
    rows += [[name, _cell(scores[name]), _cell(scores[f"{name}-pseudo"])] for name in recipes]
    chose = ", which also chose each run's best epoch" if budget.epochs > 1 else ""
    text = (
        f"Accuracy / weighted F1 (95% interval) on {len(validation.examples)} rows of {validation.name}{chose}. "
        f"Trained on {len(labelled.examples)} rows of {labelled.name} for "
        f"{budget.epochs:g} epochs (tune: {budget.tune}), then for as many again with {len(hidden)} "
        f"pseudo-labelled rows of {extra.name}. "
        f"{overlap(validation.examples, [*hidden, *labelled.examples]).note()}".strip()
        + "\n\n"
        + markdown_table(["model", "true labels only", "with pseudo labels"], rows)
    )
    (out / TABLE_FILE).write_text(text + "\n", encoding="utf-8")
    return text


def _can_be_judged(example: Example) -> bool:
    return isinstance(Pair.or_error(example.claim, example.document), Pair)


def _pseudo_labelled(recipe: Recipe, rows: list[Example], setting: Setting) -> list[Example]:
    """The labels of the model that the recipe starts from. The paper keeps every one."""
    answers = logits_at(outputs_of(recipe, rows, setting), 1).argmax(1).tolist()
    return [replace(row, label=LABELS[answer]) for row, answer in zip(rows, answers, strict=True)]


def _cell(scores: dict[str, Any]) -> str:
    low, high = scores["weighted_f1_interval"]
    return f"{scores['accuracy']:.2f} / {scores['weighted_f1']:.2f} ({low:.2f} to {high:.2f})"
