"""A model's answers as files: every row, the errors for review, and a shared-task submission."""

import csv
import io
import zipfile
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from factify import InputError
from factify.files import replacing
from factify.inputs.tables.spreadsheet import EXPORT_COLUMNS, fitted, guard, write_table
from factify.labels import LABELS
from train.data.export import export_cells
from train.data.tables import log
from train.scoring.predict import Prediction

COLUMNS = ("Id", "claim", "truth", "answer", "right", "confidence", "needs_review", *LABELS, "image_match", "evidence")


def write_predictions(
    path: Path, predictions: Sequence[Prediction], others: Sequence[Prediction], columns: Sequence[str]
) -> None:
    """`others` are a second model's predictions, if any, and `columns` those of the table's that are kept."""
    rows = []
    for one, other in zip_longest(predictions, others):
        row = {name: one.example.cells.get(name, "") for name in columns} | _cells(one)
        rows.append(row | {"other_answer": _cells(other).get("answer", "")} if other else row)
    header = dict.fromkeys([*COLUMNS, "error", *["other_answer"] * bool(others), *columns])
    write_table(path, list(header), rows)


def surest_errors(scored: Sequence[Prediction]) -> list[Prediction]:
    return sorted((one for one in scored if not one.is_right), key=lambda one: -one.verdict.confidence)


def write_errors(path: Path, errors: Sequence[Prediction]) -> None:
    """A sure error is as often the table's as the model's, so each row goes to review with the table's label."""
    rows = (
        export_cells(one.example, "table", path.parent)
        | {"note": f"The model said {one.verdict.label} at {one.verdict.confidence:.0%}."}
        for one in errors
    )
    write_table(path, EXPORT_COLUMNS, rows)


def write_answer(path: Path, predictions: Sequence[Prediction]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["Id", "Category"])
    for one in predictions:
        if isinstance(one.outcome, InputError):
            log.warning(
                "Id %s is answered Insufficient_Text, since every row needs one. %s", one.example.id, one.outcome
            )
        writer.writerow([guard(one.example.id), _cells(one).get("answer", "Insufficient_Text")])
    with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("answer.csv", text.getvalue())


def _cells(prediction: Prediction) -> dict[str, object]:
    example, verdict = prediction.example, prediction.outcome
    cells: dict[str, object] = {"Id": example.id, "claim": fitted(example.claim)}
    cells["truth"] = "" if example.pseudo else example.label
    if isinstance(verdict, InputError):
        return cells | {"error": str(verdict)}
    return cells | {
        "answer": verdict.label,
        "right": str(prediction.is_right) if prediction.is_scorable else "",
        "confidence": round(verdict.confidence, 6),
        "needs_review": str(verdict.needs_review),
        **{label: round(probability, 6) for label, probability in verdict.probabilities.items()},
        "image_match": "" if verdict.image_match is None else round(verdict.image_match, 6),
        "evidence": verdict.evidence[0].text if verdict.evidence else "",
    }
