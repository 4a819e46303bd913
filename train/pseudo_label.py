"""Labels a table with a model. A label that people gave is never replaced."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from factify import Checker, InputError, Verdict
from factify.inputs.tables.spreadsheet import EXPORT_COLUMNS, refuse_overwriting, write_table
from train.data.tables import Example, load_table, log
from train.scoring.predict import predict


def pseudo_label(
    checker: Checker, examples: Sequence[Example], threshold: float = 0.0
) -> list[tuple[Example, float | None]]:
    """Each row with its confidence. A row below the threshold, or one that cannot be judged, gets no label."""
    verdicts = iter(predict(checker, [example for example in examples if example.pseudo or not example.label]))
    rows: list[tuple[Example, float | None]] = []
    for example in examples:
        if example.label and not example.pseudo:
            rows.append((example, None))
        elif isinstance(verdict := next(verdicts), Verdict):
            label = verdict.label if verdict.confidence >= threshold else ""
            rows.append((replace(example, label=label, pseudo=True), verdict.confidence))
        else:
            log.warning("Id %s gets no label. %s", example.id, verdict)
            rows.append((replace(example, label="", pseudo=True), None))
    return rows


def pseudo_label_table(model: str | None, table: str, out: Path, threshold: float) -> str:
    if not 0 <= threshold <= 1:
        raise InputError(f"--threshold is {threshold}; give a probability from 0 to 1.")
    refuse_overwriting(Path(table), out)
    examples = load_table(table, labelled=False).examples
    rows = pseudo_label(Checker.from_pretrained(model), examples, threshold)

    def picture(path: str, named: str) -> str:
        return os.path.relpath(path, out.parent.resolve()) if path else named

    cells = (
        {
            "Id": example.id,
            "claim": example.claim,
            "claim_image": picture(example.claim_image, example.dead_cells[0]),
            "document": example.document,
            "document_image": picture(example.document_image, example.dead_cells[1]),
            "Category": example.label,
            "label_origin": "model" if example.pseudo else "reviewer",
            "confidence": "" if confidence is None else round(confidence, 4),
        }
        for example, confidence in rows
    )
    write_table(out, EXPORT_COLUMNS, cells)
    labelled = sum(example.pseudo and bool(example.label) for example, _ in rows)
    return f"Wrote {len(rows)} rows to {out}, of which {labelled} are model-labelled."
