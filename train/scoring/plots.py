"""The pictures of an evaluation and of a training run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from factify.inputs.tables.spreadsheet import write_table
from factify.metrics import Scores

# Our name for each curve, by the name in Trainer's log.
CURVES = {"loss": "training_loss", "eval_loss": "validation_loss", "eval_weighted_f1": "validation_f1"}


def plot_confusion(scores: Scores, path: Path) -> None:
    figure = Figure((6, 5), layout="constrained")
    axes = figure.subplots()
    counts = np.array(scores.confusion)
    names = [one.label.replace("_", "\n") for one in scores.classes]
    axes.imshow(counts, cmap="Blues", vmin=0)
    for (row, column), count in np.ndenumerate(counts):
        axes.text(
            column, row, str(count), ha="center", va="center", color="white" if count > counts.max() / 2 else "black"
        )
    axes.set_xticks(range(len(names)), names, fontsize=9)
    axes.set_yticks(range(len(names)), names, fontsize=9)
    axes.set(xlabel="Answer", ylabel="True label", title=f"Weighted F1 {scores.weighted_f1:.3f} on {scores.rows} rows")
    figure.savefig(path, dpi=130)


def plot_calibration(scores: Scores, path: Path) -> None:
    figure = Figure((5, 5), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color="grey", label="Perfect calibration")
    points = [(one.confidence, one.accuracy) for one in scores.calibration]
    axes.plot(*zip(*points, strict=True), "o-", label="Model (rows in each bin)")
    for point, one in zip(points, scores.calibration, strict=True):
        axes.annotate(str(one.rows), point, xytext=(5, -12), textcoords="offset points", fontsize=8)
    axes.set(xlabel="Probability of the answer", ylabel="Share right")
    axes.set_title(f"Calibration error {scores.calibration_error:.3f}")
    axes.legend(loc="upper left")
    figure.savefig(path, dpi=130)


def save_curves(history: Sequence[Mapping[str, Any]], folder: Path) -> None:
    """Writes curves.csv and curves.png from Trainer's log."""
    rows = [
        {"step": entry["step"], "epoch": round(entry["epoch"], 3)} | values
        for entry in history
        if (values := {ours: entry[theirs] for theirs, ours in CURVES.items() if theirs in entry})
    ]
    write_table(folder / "curves.csv", ["step", "epoch", *CURVES.values()], rows)
    figure = Figure((9, 4), layout="constrained")
    losses, scores = figure.subplots(1, 2, sharex=True)
    for name, axes in zip(CURVES.values(), (losses, losses, scores), strict=True):
        if points := [(row["epoch"], row[name]) for row in rows if name in row]:
            axes.plot(*zip(*points, strict=True), ".-", label=name.replace("_", " ").replace("f1", "weighted F1"))
            axes.legend()
    losses.set(xlabel="Epoch", ylabel="Loss")
    scores.set(xlabel="Epoch", ylabel="Score", visible=bool(scores.lines))
    figure.savefig(folder / "curves.png", dpi=130)
