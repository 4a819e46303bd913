"""A simulated reviewer works through the first fifth of the queue; then the model is retrained on that."""

import csv
import tempfile
from pathlib import Path

from benchmarks.common import arguments, record
from factify import Checker
from factify.inputs.tables.locate import ImageLocator
from factify.inputs.tables.rows import read_rows
from factify.review import models
from factify.review.importing import import_rows
from factify.review.queue import Queue
from factify.review.retrain import Retraining
from factify.review.store import Store
from train.api import evaluate

if __name__ == "__main__":
    given = arguments(__doc__)
    table, checker = given.data / "five_classes" / "unlabelled.csv", Checker.from_pretrained("default")
    with table.with_name("unlabelled_answers.csv").open(encoding="utf-8") as file:
        answers = {row["Id"]: row["Category"] for row in csv.DictReader(file)}
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        *_, report = import_rows(store, read_rows(table), ImageLocator(table), lambda: checker)
        wrong = {item.id for item in store.items() if item.proposal.label != answers[item.content["name"]]}
        queue, found, fifth = Queue(store), 0, report.added // 5
        for _ in range(fifth):
            shown = queue.next("simulated")
            found += shown.item.id in wrong
            queue.decide("simulated", shown.ticket, "label", answers[shown.item.content["name"]])
        retraining = Retraining(store)
        retraining.run(checker.folder)
        after = evaluate(table.with_name("val.csv"), models.folder_of(store, retraining.name)).scores
        lift = found / (len(wrong) * fifth / report.added)
        record("review_queue", {"lift": lift, "f1_after": after["weighted_f1"]})
