"""Scores a model on a table, and writes the report."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from factify import Checker, InputError
from factify.inputs.tables.layout import Layout
from factify.inputs.tables.rows import USUAL, read_rows
from factify.metrics import Scores, paired_gain
from factify.wording import printable
from train.card import scores_text
from train.data.example import Example, Table
from train.data.tables import load_table, true_labels_only
from train.results import gain_in_words
from train.scoring.breakdown import breakdown, breakdown_text, column_named
from train.scoring.overlap import overlap
from train.scoring.plots import plot_calibration, plot_confusion
from train.scoring.predict import Prediction, predict, probabilities, scorable, scores_of
from train.scoring.prediction_files import surest_errors, write_answer, write_errors, write_predictions

SCORES_FILE = "scores.json"
ERRORS_SHOWN = 5


@dataclass(frozen=True)
class Evaluation:
    """`scores` is what scores.json holds, and is empty if no row has a true label."""

    scores: dict[str, Any]
    predictions: list[Prediction]
    text: str

    def __str__(self) -> str:
        return self.text


def evaluate(
    table: Any,
    model: str | Path | None = None,
    *,
    out: str | Path | None = None,
    by: str | Sequence[str] = (),
    against: str | Path | None = None,
    answers_from: str | Path | None = None,
    answer: str | Path | None = None,
    layout: Layout = USUAL,
) -> Evaluation:
    """Scores `model`, also for each value of the columns in `by`, and beside the model `against`."""
    loaded = _load(table, answers_from, layout, needs_labels=answer is None)
    columns = [column_named(name, loaded) for name in ([by] if isinstance(by, str) else by)]
    checker, folder = Checker.from_pretrained(model), Path(out) if out else None
    predictions = predict(checker, loaded.examples)
    lines, record = [], {}
    if answer:
        write_answer(Path(answer), predictions)
        lines.append(f"Wrote {len(predictions)} answers to {answer}.")
    others = predict(Checker.from_pretrained(against), loaded.examples) if against else []
    if scored := scorable(predictions):
        note = overlap([one.example for one in scored], checker.folder).note()
        details = breakdown(scored, columns)
        if against:
            details["against"] = _comparison(scored, scorable(others), str(against))
        record = {"model": checker.name, "table": loaded.name, "note": note, **asdict(scores_of(scored)), **details}
        lines += [report(scores_of(scored), checker.name, loaded.name, note, folder, details), breakdown_text(details)]
        if against:
            other = details["against"]
            lines.append(f"{against} scores accuracy {other['accuracy']:.3f}, weighted F1 {other['weighted_f1']:.3f}.")
            lines.append(gain_in_words(other["gain"], checker.name, str(against)))
        lines.append(_errors_text(scored, folder))
    if folder:
        write_predictions(folder / "predictions.csv", predictions, others, columns)
    return Evaluation(record, predictions, "\n\n".join(filter(None, lines)))


def report(
    scores: Scores, model: str, table: str, note: str, out: Path | None, details: Mapping[str, Any] | None = None
) -> str:
    """The scores as text, and with `out` as JSON and two plots as well."""
    if out:
        out.mkdir(parents=True, exist_ok=True)
        record = {"model": model, "table": table, "note": note, **asdict(scores), **(details or {})}
        (out / SCORES_FILE).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
        plot_confusion(scores, out / "confusion.png")
        plot_calibration(scores, out / "calibration.png")
    return f"{model} on {table}. {note}".strip() + "\n" + scores_text(asdict(scores))


def _load(source: Any, answers_from: str | Path | None, layout: Layout, needs_labels: bool) -> Table:
    """Every row, so that each has its line in the predictions."""
    table = load_table(source, labelled=False, layout=layout)
    if answers_from:
        table = replace(table, examples=_with_answers(table.examples, Path(answers_from), layout))
    if needs_labels:
        if not any(example.label for example in table.examples):
            raise InputError(f"{table.name} has no row with a Category; give its labels with --answers-from.")
        true_labels_only(table)
    return table


def _with_answers(examples: Sequence[Example], path: Path, layout: Layout) -> list[Example]:
    columns = {ours: theirs for ours, theirs in layout.columns.items() if ours.lower() in ("id", "label", "category")}
    answers: dict[str, str] = {}
    for row in read_rows(path, replace(layout, columns=columns, required=("id", "label"))):
        label = row.parsed_label() or ""
        if answers.setdefault(row.id, label) != label:
            raise InputError(f'"{path.name}" gives two answers for Id {row.id}; remove one.')
    if not any(example.id in answers for example in examples):
        raise InputError(f'No Id of "{path.name}" is in the table; check that the two belong together.')
    return [replace(row, label=answers[row.id], pseudo=False) if row.id in answers else row for row in examples]


def _comparison(ours: Sequence[Prediction], theirs: Sequence[Prediction], name: str) -> dict[str, Any]:
    gain = paired_gain([one.example.label for one in ours], probabilities(theirs), probabilities(ours))
    scores = scores_of(theirs)
    return {"model": name, "accuracy": scores.accuracy, "weighted_f1": scores.weighted_f1, "gain": asdict(gain)}


def _errors_text(scored: Sequence[Prediction], folder: Path | None) -> str:
    errors = surest_errors(scored)
    lines = ["The surest errors:"] * bool(errors)
    for one in errors[:ERRORS_SHOWN]:
        line = f"Id {one.example.id}: {one.verdict.label} at {one.verdict.confidence:.0%}, not {one.example.label}: "
        lines.append("  " + printable(line + one.example.claim[:100]))
    if folder:
        write_errors(folder / "errors.csv", errors)
        lines += [f"To review all {len(errors):,}: factify review import {folder / 'errors.csv'}"] * bool(errors)
    return "\n".join(lines)
