"""The model card, written from the run itself."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCardData

from factify.hub.model_files import CARD_FILE, QUICK, pinned_encoders
from factify.model.config import FactifyConfig
from factify.verdict import CAVEAT
from factify.wording import printable


def write_card(folder: Path, config: FactifyConfig, results: Mapping[str, Any]) -> None:
    header = ModelCardData(
        library_name="factify-studio",
        tags=["factify", "fact-checking", "multimodal"],
        base_model=list(pinned_encoders(folder)) or None,
    )
    held = "only its own weights; the encoders come from the Hub" if config.own_weights_only else "every weight"
    sections = [
        f"---\n{header.to_yaml()}\n---",
        f"# A Factify Studio model with the `{config.fusion}` fusion",
        f"It says whether a document supports a claim, refutes it or does not settle it, and whether their pictures "
        f"match. {CAVEAT}",
        f"Text encoder: `{config.text_encoder}`. Image encoder: `{config.image_encoder}`. This folder holds {held}."
        + config.has_quick * f" A small reader reads each pair first; `{QUICK}/` holds it, with a card of its own.",
        '```python\nfrom factify import Checker\n\nchecker = Checker.from_pretrained("<this folder or repository>")\n'
        "print(checker.check(claim, document, claim_image, document_image).label)\n```",
        "## Results",
        _results(results),
        "## Training data",
        _tables("This run trained on these tables.", results["train"]),
        _tables("The model that it started from had been trained on these.", results["inherited"]),
        results["recipe"]["notes"].strip(),
        "## Recipe",
        markdown_table(
            ["setting", "value"],
            [[name, value] for name, value in results["recipe"].items() if name != "notes" and value != ""],
        ),
    ]
    (folder / CARD_FILE).write_text("\n\n".join(filter(None, sections)) + "\n", encoding="utf-8")


def scores_text(scores: Mapping[str, Any]) -> str:
    low, high = scores["weighted_f1_interval"]
    rows = [list(one.values()) for one in scores["classes"]]
    return (
        f"On {scores['rows']} rows: accuracy {scores['accuracy']:.3f}, weighted F1 {scores['weighted_f1']:.3f} "
        f"(95% interval {low:.3f} to {high:.3f}), calibration error {scores['calibration_error']:.3f}.\n\n"
        + markdown_table(["label", "precision", "recall", "F1", "rows"], rows)
    )


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float) and not 0 < value < 0.001:
            return f"{value:.3f}"
        return printable(str(value)).replace("|", "\\|")

    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in [header, ["---"] * len(header), *rows])


def _results(results: Mapping[str, Any]) -> str:
    if "scores" not in results:
        return "Not measured: the run had no validation table."
    tables = ", ".join(f"{one['table']} ({one['rows']} rows)" for one in results["validation"])
    method = f"Validation: {tables}. These rows also chose the checkpoint and the calibration. {results['note']}"
    return f"{method.strip()}\n\n{scores_text(results['scores'])}"


def _tables(introduction: str, tables: Sequence[Mapping[str, Any]]) -> str:
    rows = [[one["table"], one["rows"], one["pseudo_labelled"], one["dead_images"]] for one in tables]
    header = ["table", "rows", "pseudo-labelled", "dead pictures"]
    return f"{introduction}\n\n{markdown_table(header, rows)}" if rows else ""
