"""Labels a table with a model. A label that people gave is never replaced."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from factify import Checker, InputError, Verdict
from factify.inputs.tables.layout import Layout
from factify.inputs.tables.rows import USUAL
from factify.inputs.tables.spreadsheet import EXPORT_COLUMNS, refuse_overwriting, write_table
from train.data.example import Example
from train.data.export import export_cells
from train.data.tables import load_table, log
from train.scoring.predict import predict


@dataclass(frozen=True)
class PseudoLabelled:
    path: Path
    rows: int
    model_labelled: int

    def __str__(self) -> str:
        return f"Wrote {self.rows} rows to {self.path}, of which {self.model_labelled} are model-labelled."


def pseudo_label(
    table: Any, out: str | Path, model: str | Path | None = None, *, threshold: float = 0.0, layout: Layout = USUAL
) -> PseudoLabelled:
    """Writes the table to `out`, with the model's label on each row that has none and reaches `threshold`."""
    if not 0 <= threshold <= 1:
        raise InputError(f"--threshold is {threshold}; give a probability from 0 to 1.")
    out = Path(out)
    if isinstance(table, str | Path):
        refuse_overwriting(Path(table), out)
    examples = load_table(table, labelled=False, layout=layout).examples
    rows = _labelled(Checker.from_pretrained(model), examples, threshold)
    cells = (
        export_cells(example, "model" if example.pseudo else "reviewer", out.parent)
        | {"confidence": "" if confidence is None else round(confidence, 4)}
        for example, confidence in rows
    )
    write_table(out, EXPORT_COLUMNS, cells)
    return PseudoLabelled(out, len(rows), sum(example.pseudo and bool(example.label) for example, _ in rows))


def _labelled(checker: Checker, examples: Sequence[Example], threshold: float) -> list[tuple[Example, float | None]]:
    """Each row with its confidence. A row below the threshold, or one that cannot be judged, gets no label."""
    predictions = iter(predict(checker, [example for example in examples if example.pseudo or not example.label]))
    rows: list[tuple[Example, float | None]] = []
    for example in examples:
        if example.label and not example.pseudo:
            rows.append((example, None))
        elif isinstance(verdict := next(predictions).outcome, Verdict):
            label = verdict.label if verdict.confidence >= threshold else ""
            rows.append((replace(example, label=label, pseudo=True), verdict.confidence))
        else:
            log.warning("Id %s gets no label. %s", example.id, verdict)
            rows.append((replace(example, label="", pseudo=True), None))
    return rows
