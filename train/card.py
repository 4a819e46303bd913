"""The model card, written from the run itself."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCardData

from factify.hub.download import CARD_FILE
from factify.model.config import FactifyConfig
from factify.verdict import CAVEAT


def write_card(folder: Path, config: FactifyConfig, results: Mapping[str, Any]) -> None:
    pinned = [(config.text_encoder, config.text_revision), (config.image_encoder, config.image_revision)]
    header = ModelCardData(
        library_name="factify-studio",
        tags=["factify", "fact-checking", "multimodal"],
        base_model=[name for name, revision in pinned if revision] or None,
    )
    held = "only its own weights; the encoders come from the Hub" if config.own_weights_only else "every weight"
    data = [[one["table"], one["rows"], one["pseudo_labelled"], one["dead_images"]] for one in results["train"]]
    if results["generated_rows"]:
        data.append(["constructed from those documents", results["generated_rows"], 0, 0])
    sections = [
        f"---\n{header.to_yaml()}\n---",
        f"# A Factify Studio model with the `{config.fusion}` fusion",
        f"It says whether a document supports a claim, refutes it or does not settle it, and whether their pictures "
        f"match. {CAVEAT}",
        f"Text encoder: `{config.text_encoder}`. Image encoder: `{config.image_encoder}`. This folder holds {held}.",
        '```python\nfrom factify import Checker\n\nchecker = Checker.from_pretrained("<this folder or repository>")\n'
        "print(checker.check(claim, document, claim_image, document_image).label)\n```",
        "## Results",
        _results(results),
        "## Training data",
        markdown_table(["table", "rows", "pseudo-labelled", "dead pictures"], data),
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
        return f"{value:.3f}" if isinstance(value, float) and not 0 < value < 0.001 else str(value).replace("|", "\\|")

    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in [header, ["---"] * len(header), *rows])


def _results(results: Mapping[str, Any]) -> str:
    if "scores" not in results:
        return "Not measured: the run had no validation table."
    tables = ", ".join(f"{one['table']} ({one['rows']} rows)" for one in results["validation"])
    method = f"Validation: {tables}. These rows also chose the checkpoint and the calibration. {results['note']}"
    return f"{method.strip()}\n\n{scores_text(results['scores'])}"
