"""Rows trained a second by `default`, against `paper-conv1d` in a plain fp32 loop; and the memory of a large table."""

import csv
import tempfile
from itertools import cycle, islice
from pathlib import Path

import torch

from benchmarks.common import arguments, checks, peak_gigabytes, record, seconds
from train.assemble import assemble
from train.data.tables import load_table
from train.fit import fit
from train.recipe import load_recipe
from train.trainer import allowed_labels, loss_of

LOAD = "import sys; from train.data.tables import *; to_dataset(load_table(sys.argv[1]).examples)"


def paper_rows_a_second(examples):
    model, processor = assemble(load_recipe("paper-conv1d"))
    optimizer = torch.optim.Adam(model.train().parameters(), lr=2e-4)

    def step(rows):
        loss_of(model(**processor([row.pair() for row in rows])).logits, allowed_labels(rows)).backward()
        optimizer.step()
        optimizer.zero_grad()

    step(examples[:1])
    return 8 / seconds(step, examples[:8])


if __name__ == "__main__":
    given = arguments(__doc__, rows=128, table=35_000)
    table = load_table(str(given.data / "five_classes" / "train.csv"), given.rows)
    with tempfile.TemporaryDirectory() as folder:
        ours = given.rows / seconds(fit, load_recipe("default", epochs=1), [table], [], Path(folder))
        paper = paper_rows_a_second(table.examples)
        path = Path(folder) / "large.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, ["claim", "document", "claim_image", "document_image", "Category"])
            writer.writeheader()
            writer.writerows(
                row | {"Category": "Refute"} for row in islice(cycle(checks(given.data, 2000, "train")), given.table)
            )
        record("training", {"over_paper": ours / paper, "table_memory": peak_gigabytes("-c", LOAD, path)})
