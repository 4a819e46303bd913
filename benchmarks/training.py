"""Rows trained a second, against `paper-conv1d` in a plain fp32 loop; and the memory of a large table."""

import csv
import tempfile
from itertools import cycle, islice
from pathlib import Path

import torch

from benchmarks.common import arguments, checks, peak_gigabytes, record, seconds
from train.api import fit
from train.assemble import assemble
from train.data.batches import allowed_labels
from train.data.tables import load_table
from train.losses import label_loss
from train.recipe import load_recipe

LOAD = "import sys; from train.data.tables import load_table; load_table(sys.argv[1])"


def paper_rows_a_second(examples):
    model, processor = assemble(load_recipe("paper-conv1d", precision="fp32"))
    optimizer = torch.optim.Adam(model.train().parameters(), lr=2e-4)

    def step(rows):
        label_loss(model(**processor([row.pair() for row in rows])).logits, allowed_labels(rows)).backward()
        optimizer.step()
        optimizer.zero_grad()

    step(examples[:1])
    return 8 / seconds(step, examples[:8])


if __name__ == "__main__":
    given = arguments(__doc__, rows=128, table=35_000)
    table = given.data / "five_classes" / "train.csv"
    with tempfile.TemporaryDirectory() as folder:
        paper = paper_rows_a_second(load_table(table, 8).examples)
        figures = {}
        for start in ("quick", "default"):
            taken = seconds(fit, table, Path(folder, start), start_from=start, rows_per_table=given.rows, epochs=1)
            figures[start] = given.rows / taken / paper
        path = Path(folder) / "large.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, ["claim", "document", "claim_image", "document_image", "Category"])
            writer.writeheader()
            writer.writerows(
                row | {"Category": "Refute"} for row in islice(cycle(checks(given.data, 2000, "train")), given.table)
            )
        record("training", figures | {"table_memory": peak_gigabytes("-c", LOAD, path)})
