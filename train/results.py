"""What a run found, as data for results.json and as sentences for whoever ran it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from torch import Tensor

from factify.hub.download import model_folder
from factify.hub.model_files import RESULTS_FILE
from factify.metrics import paired_gain, score
from train.data.example import Example, Table
from train.plan import Plan


def describe_run(plan: Plan, validation: Sequence[Table]) -> dict[str, Any]:
    return {
        "recipe": without_paths(asdict(plan.recipe)),
        "train": [table.summary() for table in plan.tables],
        "inherited": _inherited(plan.recipe.start_from),
        "validation": [table.summary() for table in validation if table.examples],
    }


def scored(examples: Sequence[Example], after: Tensor, before: Tensor | None) -> dict[str, Any]:
    """From five-label log-probabilities on the validation rows."""
    truths = [example.label for example in examples]
    results = {"scores": asdict(score(truths, after.exp().numpy()))}
    if before is not None:
        results["before"] = asdict(score(truths, before.exp().numpy()))
        results["gain"] = asdict(paired_gain(truths, before.exp().numpy(), after.exp().numpy()))
    return results


def summary(results: Mapping[str, Any]) -> str:
    lines = [f"Kept the weights of epoch {results['epoch']:g}."]
    if "scores" not in results:
        lines.append(
            "There were no validation rows, so nothing shows whether it got better; give --val or --val-share."
        )
    elif "gain" in results:
        before, after = results["before"], results["scores"]
        lines.append(
            f"On the same {after['rows']:,} validation rows, weighted F1 went from {before['weighted_f1']:.3f} to "
            f"{after['weighted_f1']:.3f}, and accuracy from {before['accuracy']:.3f} to {after['accuracy']:.3f}."
        )
        lines.append(gain_in_words(results["gain"], "The new model", "the one that it started from"))
    else:
        scores = results["scores"]
        low, high = scores["weighted_f1_interval"]
        lines.append(
            f"On {scores['rows']:,} validation rows, weighted F1 is {scores['weighted_f1']:.3f} "
            f"(95% interval {low:.3f} to {high:.3f})."
        )
    lines.append(f"Answers with a probability under {results['review_below']:.2f} are marked for review.")
    return "\n".join(filter(None, [*lines, results.get("note")]))


def gain_in_words(gain: Mapping[str, Any], new: str, old: str) -> str:
    low, high = gain["interval"]
    if low > 0:
        finding = f"{new} is better than {old}"
    elif high < 0:
        finding = f"{new} is worse than {old}"
    else:
        finding = f"{new} is no better than {old}" + ", as far as these rows can show" * (gain["weighted_f1"] > 0)
    return f"{finding}: weighted F1 {gain['weighted_f1']:+.3f} (paired 95% interval {low:+.3f} to {high:+.3f})."


def without_paths(values: dict[str, Any]) -> dict[str, Any]:
    """A file's name without the rest of its path, which has no place in a published model."""
    return values | {
        key: Path(values[key]).absolute().name
        for key in ("start_from", "text_encoder", "image_encoder", "quick")
        if values.get(key) and Path(values[key]).exists()
    }


def _inherited(start_from: str) -> list[dict[str, Any]]:
    """The tables of all the runs before this one."""
    path = model_folder(start_from) / RESULTS_FILE if start_from else None
    if not path or not path.exists():
        return []
    earlier = json.loads(path.read_text(encoding="utf-8"))
    return [*earlier.get("inherited", []), *earlier["train"]]
