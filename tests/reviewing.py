"""Fills a review store without a model."""

from dataclasses import dataclass, field
from pathlib import Path

from factify.inputs.tables.locate import ImageLocator
from factify.inputs.tables.rows import Row
from factify.labels import LABELS, STANCES, stance_of
from factify.review.importing import import_rows
from factify.verdict import Disputed, Passage, Verdict


@dataclass
class OneAnswer:
    """Stands in for a Checker, where a test must know the model's label. It disputes each claim's first word."""

    label: str = "Refute"
    name: str = "first"
    pairs: list = field(default_factory=list)

    def judge(self, pairs):
        self.pairs += pairs
        return [self._verdict(pair) for pair in pairs]

    def _verdict(self, pair):
        probabilities = {label: 0.96 if label == self.label else 0.01 for label in LABELS}
        text = {
            stance: sum(p for label, p in probabilities.items() if stance_of(label) == stance) for stance in STANCES
        }
        word, source, sentence = pair.claim.split()[0], pair.document.split()[0], pair.document.split(".")[0]
        disputed = [Disputed(0, len(word), word, "refute", Passage(0, len(source), source))]
        evidence = [Passage(0, len(sentence), sentence)]
        return Verdict(self.label, probabilities, text, None, evidence, False, disputed=disputed)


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


def table_row(number, label="", **cells):
    return pseudo_row(number, **{"label": label, "label_origin": "", "confidence": ""} | cells)


def add_rows(store, rows, folder=Path(), checker=None):
    return list(import_rows(store, rows, ImageLocator(folder / "table.csv"), lambda: checker))[-1]


def fill(store, count):
    return add_rows(store, map(pseudo_row, range(count)))


def item_named(store, name):
    [item] = [item for item in store.items() if item.content["name"] == str(name)]
    return item


def decide_next(queue, reviewer, label="Refute", order="doubt", action="label", note=""):
    assignment = queue.next(reviewer, order)
    queue.decide(reviewer, assignment.ticket, action, label if action == "label" else "", note)
    return assignment.item.id
