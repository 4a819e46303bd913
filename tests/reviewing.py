"""Fills a review store without a model."""

from pathlib import Path

from factify.inputs.tables.locate import ImageLocator
from factify.inputs.tables.rows import Row
from factify.labels import LABELS
from factify.review.importing import import_rows


def pseudo_row(number, **cells):
    """The higher its number, the surer the model."""
    values = {
        "claim": f"Claim {number}",
        "document": f"Document {number} begins. It goes on.",
        "label": LABELS[number % 5],
        "label_origin": "model",
        "confidence": str(1 - 1 / (number + 2)),
    }
    return Row(number, str(number), **values | cells)


def add_rows(store, rows, folder=Path(), checker=None):
    return list(import_rows(store, rows, ImageLocator(folder / "table.csv"), lambda: checker))[-1]


def fill(store, count):
    return add_rows(store, map(pseudo_row, range(count)))


def decide_next(queue, reviewer, label="Refute", order="doubt", action="label", note=""):
    assignment = queue.next(reviewer, order)
    queue.decide(reviewer, assignment.ticket, action, label if action == "label" else "", note)
    return assignment.item.id
