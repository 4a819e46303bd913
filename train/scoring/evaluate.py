"""Scores a model on a table, and writes the report."""

import csv
import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from factify import Checker, InputError, Verdict
from factify.files import replacing
from factify.metrics import Scores, score
from train.card import scores_text
from train.data.tables import Example, load_table, log, true_labels_only
from train.scoring.overlap import overlap
from train.scoring.plots import plot_calibration, plot_confusion
from train.scoring.predict import predict

SCORES_FILE = "scores.json"


def evaluate(model: str | None, table_name: str, out: Path | None, answer: Path | None) -> str:
    table = load_table(table_name, labelled=answer is None)
    if answer is None:
        table = true_labels_only(table)
    checker = Checker.from_pretrained(model)
    verdicts = predict(checker, table.examples)
    lines = []
    if answer:
        _write_answer(answer, table.examples, verdicts)
        lines.append(f"Wrote {len(verdicts)} answers to {answer}.")
    scored = [
        (example, verdict)
        for example, verdict in zip(table.examples, verdicts, strict=True)
        if example.label and not example.pseudo and isinstance(verdict, Verdict)
    ]
    if scored:
        examples = [example for example, _ in scored]
        scores = score([one.label for one in examples], [list(verdict.probabilities.values()) for _, verdict in scored])
        lines.append(report(scores, checker.name, table.name, overlap(examples, checker.folder).note(), out))
    return "\n".join(lines)


def report(scores: Scores, model: str, table: str, note: str, out: Path | None) -> str:
    """The scores as text, and with `out` as JSON and two plots as well."""
    if out:
        out.mkdir(parents=True, exist_ok=True)
        record = {"model": model, "table": table, "note": note, **asdict(scores)}
        (out / SCORES_FILE).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
        plot_confusion(scores, out / "confusion.png")
        plot_calibration(scores, out / "calibration.png")
    return f"{model} on {table}. {note}".strip() + "\n" + scores_text(asdict(scores))


def _write_answer(path: Path, examples: Sequence[Example], verdicts: Sequence[Verdict | InputError]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["Id", "Category"])
    for example, verdict in zip(examples, verdicts, strict=True):
        if isinstance(verdict, InputError):
            log.warning("Id %s is answered Insufficient_Text, since every row needs an answer. %s", example.id, verdict)
        writer.writerow([example.id, verdict.label if isinstance(verdict, Verdict) else "Insufficient_Text"])
    with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("answer.csv", text.getvalue())
