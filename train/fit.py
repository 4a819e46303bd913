"""One training run, from tables to a folder that loads as a model."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState

from factify.errors import InputError
from factify.hardware import best_device
from factify.hub.model_files import MODEL_FILES, QUICK, RESULTS_FILE
from factify.inputs.tables.layout import Layout
from factify.inputs.tables.rows import USUAL
from factify.model.config import FactifyConfig
from factify.reading.passages import is_latin
from train.card import write_card
from train.data.example import Example, Table
from train.data.sampling import mixed, split_by_group
from train.data.tables import load_table, log, refuse_shared_folders, true_labels_only
from train.plan import Plan, plans
from train.progress import Progress
from train.recipe import Recipe, load_recipe
from train.results import describe_run, scored, summary, without_paths
from train.scoring.calibrate import QuickFindings, as_served, calibrate
from train.scoring.outputs import findings_at
from train.scoring.overlap import overlap, write_seen
from train.scoring.plots import save_curves
from train.stage import Setting, Stage, train_stage

WORK_FOLDER = "checkpoints"


@dataclass(frozen=True)
class Fitted:
    """`results` is what results.json holds. It is empty in all but the first of several processes."""

    folder: Path
    results: dict[str, Any]

    def __str__(self) -> str:
        return f"{summary(self.results)}\nSaved to {self.folder}. Open it with: factify app --model {self.folder}"


def fit(
    train: Any,
    out: str | Path,
    val: Any = (),
    *,
    recipe: str | Recipe = "default",
    layout: Layout = USUAL,
    overwrite: bool = False,
    report_to: str | Sequence[str] = (),
    progress: Path | None = None,
    **settings: Any,
) -> Fitted:
    """Trains a model. `train` and `val` are each a table or a list of tables, and `settings` override the recipe's."""
    recipe = recipe if isinstance(recipe, Recipe) else load_recipe(recipe, **settings)
    out, train, val = Path(out), _as_list(train), _as_list(val)
    _check_out(out, overwrite)
    setting = Setting(out / WORK_FOLDER, None, Progress(progress), _as_list(report_to))
    setting.progress.report("Reading the rows")
    refuse_shared_folders([*train, *val], layout)
    # One process fills the picture cache, and the others then find it full.
    with PartialState(cpu=best_device().type == "cpu").local_main_process_first():
        tables = [load_table(one, recipe.rows_per_table, recipe.seed, layout=layout) for one in train]
        validation = [
            true_labels_only(load_table(one, recipe.val_rows_per_table, recipe.seed, layout=layout)) for one in val
        ]
    if recipe.val_share:
        splits = [split_by_group(table, recipe.val_share) for table in tables]
        tables, validation = [kept for kept, _ in splits], [*(aside for _, aside in splits), *validation]
    return fit_loaded(recipe, tables, mixed(validation, recipe.val_mix, recipe.seed, "val_mix"), out, setting)


def fit_loaded(
    recipe: Recipe, tables: Sequence[Table], validation: Sequence[Table], out: Path, setting: Setting
) -> Fitted:
    main_plan, quick_plan = plans(recipe, tables, validation)
    if note := overlap(main_plan.rows.validation, main_plan.rows.seen).note():
        log.warning("Validation: %s", note)
    quick = None
    if quick_plan:
        quick = train_stage(quick_plan.recipe, quick_plan.rows, setting, "Training the small reader")
    main = train_stage(recipe, main_plan.rows, setting, "Training the large reader" if quick else "Training")
    if not PartialState().is_main_process:
        return Fitted(out, {})
    setting.progress.report("Saving the model")
    # The old model goes only now, since it may be the one that this run started from.
    draft = setting.work / "model"
    shutil.rmtree(draft, ignore_errors=True)
    if quick and quick_plan:
        _export(quick, quick_plan, validation, draft / QUICK)
    results = _export(main, main_plan, validation, draft, quick)
    _move_model(draft, out)
    shutil.rmtree(setting.work)
    return Fitted(out, results)


def _export(
    stage: Stage, plan: Plan, validation: Sequence[Table], folder: Path, quick: Stage | None = None
) -> dict[str, Any]:
    config = stage.model.config
    config.trained, config.has_quick = True, quick is not None
    results = describe_run(plan, validation) | _calibrated_scores(stage, plan, quick)
    results |= {"epoch": stage.epoch, "review_below": config.review_below}
    config.update(without_paths({"text_encoder": config.text_encoder, "image_encoder": config.image_encoder}))
    stage.model.save_pretrained(folder)
    stage.processor.save_pretrained(folder)
    (folder / RESULTS_FILE).write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
    write_card(folder, config, results)
    write_seen(folder, plan.rows.seen, plan.recipe.start_from)
    save_curves(stage.history, folder)
    return results


def _calibrated_scores(stage: Stage, plan: Plan, quick: Stage | None) -> dict[str, Any]:
    rows, config = plan.rows.validation, stage.model.config
    if stage.after is None:
        return {}
    latin = torch.tensor([_large_can_read(quick, row) for row in rows]) if quick else torch.empty(0)

    def findings(outputs: torch.Tensor | None, reader: FactifyConfig | None) -> QuickFindings | None:
        return (
            QuickFindings(findings_at(outputs, reader.temperature), latin) if reader and outputs is not None else None
        )

    now = findings(quick.after, quick.model.config) if quick else None
    calibrate(config, stage.after, rows, plan.recipe.wanted_accuracy, stage.start, now)
    before = None
    if stage.start and stage.before is not None:
        before = as_served(stage.start, stage.before, findings(quick.before, quick.start) if quick else None)
    return scored(rows, as_served(config, stage.after, now), before) | {"note": overlap(rows, plan.rows.seen).note()}


def _large_can_read(quick: Stage, row: Example) -> bool:
    # Choosing passages takes time, and changes nothing for a text that is all in one script.
    return (row.claim + row.document).isascii() or is_latin(quick.processor.read(row.claim, row.document))


def _move_model(draft: Path, out: Path) -> None:
    for stale in [path for pattern in MODEL_FILES for path in out.glob(pattern)]:
        stale.unlink()
    # results.json marks a finished model, so it goes last.
    files = sorted((path for path in draft.rglob("*") if path.is_file()), key=lambda path: path == draft / RESULTS_FILE)
    for path in files:
        target = out / path.relative_to(draft)
        target.parent.mkdir(exist_ok=True)
        path.replace(target)


def _check_out(out: Path, overwrite: bool) -> None:
    finished = (out / RESULTS_FILE).exists()
    if finished and not overwrite:
        raise InputError(f'--out "{out}" already holds a finished model; name a new folder, or pass --overwrite.')
    ours = finished or (out / WORK_FOLDER).exists()
    if out.is_file() or (not ours and any((out / name).exists() for name in ("README.md", "config.json"))):
        raise InputError(f'--out "{out}" holds files that training would overwrite; name a new folder.')


def _as_list(given: Any) -> list[Any]:
    """A list of dictionaries is one table, and any other list holds several."""
    several = isinstance(given, list | tuple) and not any(isinstance(one, dict) for one in given)
    return list(given) if several else [] if given is None else [given]
