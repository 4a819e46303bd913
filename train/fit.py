"""One training run, from tables to a folder that loads as a model."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from accelerate import PartialState
from transformers import set_seed

from factify.errors import InputError
from factify.hardware import best_device
from factify.hub.download import RESULTS_FILE, model_folder
from factify.labels import STANCES, stance_of
from factify.metrics import score
from factify.model.compare_fusion import CompareFusion
from factify.model.modeling import FactifyModel
from factify.processor import FactifyProcessor, ProcessorSettings
from train.anchors import anchor_rows
from train.assemble import assemble
from train.card import write_card
from train.cues import passage_cues
from train.data.tables import (
    Example,
    Table,
    load_table,
    log,
    prefer_true_labels,
    refuse_shared_folders,
    true_labels_only,
)
from train.denials import learn_denials
from train.frozen import StateCache
from train.generated import generate
from train.picture_head import fit_picture_head
from train.recipe import Recipe
from train.scoring.calibrate import calibrate
from train.scoring.overlap import overlap, write_seen
from train.trainer import FactifyTrainer, logits_at
from train.unruled import without_rulings

WORK_FOLDER = "checkpoints"


def fit_tables(recipe: Recipe, train: Sequence[str], val: Sequence[str], out: Path) -> None:
    _check_out(out)
    mixes = recipe.mix.split() or [""] * len(train)
    if len(mixes) != len(train):
        raise InputError(
            f"The recipe's mix is for {len(mixes)} train tables, not {len(train)}; give one entry a table."
        )
    refuse_shared_folders([*train, *val])
    # One process fills the picture cache, and the others then find it full.
    with PartialState(cpu=best_device().type == "cpu").local_main_process_first():
        tables = [
            load_table(name, recipe.rows_per_table, recipe.seed, mix=mix)
            for name, mix in zip(train, mixes, strict=True)
        ]
        validation = [true_labels_only(load_table(name, recipe.val_rows_per_table, recipe.seed)) for name in val]
    fit(recipe, tables, validation, out)


def fit(
    recipe: Recipe,
    tables: Sequence[Table],
    validation: Sequence[Table],
    out: Path,
    cache: StateCache | None = None,
) -> None:
    set_seed(recipe.seed)
    examples = prefer_true_labels([example for table in tables for example in table.examples])
    held_out = [example for table in validation for example in table.examples]
    shared = overlap(held_out, examples)
    if note := shared.note():
        log.warning("Validation: %s", note)
    model, processor = assemble(recipe)
    # Checkpoints of other settings or rows must not be resumed.
    work = out / WORK_FOLDER / fingerprint(recipe, examples, held_out)
    rows = examples + generate(examples, recipe.generated_rows, recipe.seed)
    compares = isinstance(model.fusion, CompareFusion)
    if compares:
        anchors = anchor_rows(model, processor, examples, recipe.anchor_rows, recipe.seed)
        _learn_words(processor.settings, [table.examples for table in tables], recipe.seed)
        rows += without_rulings(examples, processor.settings.cues, recipe.unruled_rows, recipe.seed)
        rows = [_as_text(row, recipe.label_smoothing) for row in rows] + anchors
    trainer = FactifyTrainer(model, processor, recipe, rows, held_out, work)
    if compares:
        fit_picture_head(model, processor, examples, recipe.seed)
    with (cache or StateCache(work / "states")).serving(model):
        outputs = trainer.run()
    if not trainer.is_world_process_zero():
        return
    earlier = _earlier_results(recipe.start_from)
    results: dict[str, Any] = {
        "recipe": _without_paths(asdict(recipe)),
        "train": earlier["train"] + [table.summary() for table in tables if table.examples],
        "generated_rows": earlier["generated_rows"] + len(rows) - len(examples),
        "validation": [table.summary() for table in validation],
    }
    if outputs is not None:
        calibrate(model.config, outputs, held_out)
        scores = score(
            [example.label for example in held_out], logits_at(outputs, model.config.temperature).exp().numpy()
        )
        results |= {"scores": asdict(scores), "note": shared.note()}
    _export(model, processor, results, out)
    write_seen(out, examples, recipe.start_from)
    shutil.rmtree(out / WORK_FOLDER)


def _learn_words(settings: ProcessorSettings, tables: Sequence[Sequence[Example]], seed: int) -> None:
    """A model that goes on training keeps its own, which came from more rows than a round of review has."""
    settings.denials = settings.denials or learn_denials(tables, seed)
    settings.cues = settings.cues or passage_cues(tables, settings.denials, seed)


def _as_text(row: Example, smoothing: float) -> Example:
    stance = stance_of(row.label)
    shares = [(1 - smoothing) * (one == stance) + smoothing / len(STANCES) for one in STANCES]
    return replace(row, label=stance, shares=shares, claim_image="", document_image="")


def _earlier_results(start_from: str) -> dict[str, Any]:
    """A card lists all that the weights were trained on, in this run and in those before it."""
    path = model_folder(start_from) / RESULTS_FILE if start_from else None
    return (
        json.loads(path.read_text(encoding="utf-8")) if path and path.exists() else {"train": [], "generated_rows": 0}
    )


def _check_out(out: Path) -> None:
    ours = (out / RESULTS_FILE).exists() or (out / WORK_FOLDER).exists()
    if out.is_file() or (not ours and any((out / name).exists() for name in ("README.md", "config.json"))):
        raise InputError(f'--out "{out}" holds files that training would overwrite; name a new folder.')


def fingerprint(recipe: Recipe, *sets: Sequence[Example]) -> str:
    digest = hashlib.sha256(repr(recipe).encode())
    for examples in sets:
        for example in examples:
            digest.update(repr((example.claim, example.document, example.label, example.both_images)).encode())
    return digest.hexdigest()[:16]


def _without_paths(values: dict[str, Any]) -> dict[str, Any]:
    """A folder's name without the rest of its path, which has no place in a published model."""
    return values | {
        key: Path(values[key]).absolute().name
        for key in ("start_from", "text_encoder", "image_encoder")
        if values.get(key) and Path(values[key]).is_dir()
    }


def _export(model: FactifyModel, processor: FactifyProcessor, results: dict[str, Any], out: Path) -> None:
    config = model.config
    config.trained = True
    config.update(_without_paths({"text_encoder": config.text_encoder, "image_encoder": config.image_encoder}))
    model.save_pretrained(out)
    processor.save_pretrained(out)
    (out / RESULTS_FILE).write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
    write_card(out, config, results)
