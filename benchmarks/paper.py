"""The paper's comparison, with frozen encoders, on a constructed table that is shaped like Factify."""

import json
from itertools import chain

import pandas as pd

from benchmarks.common import arguments, record, text_rows
from factify import settings
from factify.inputs.tables.rows import USUAL
from train.scoring.paper_comparison import SCORES_FILE, compare_paper_models

FACT_CHECKS = ("fact_checks", "debunks")
# Half of the paper's text length and picture side, which takes a third of the time.
BUDGET = {"tune": "frozen", "text_tokens": 128, "image_size": 112}


def construct(data, table, split, folder):
    """A table of `five_classes` in which, as in Factify, every Refute row is a false claim and its fact-check."""
    rows = pd.read_csv(data / "five_classes" / f"{table}.csv")
    for column in ("claim_image", "document_image"):
        rows[column] = [str((data / "five_classes" / name).absolute()) for name in rows[column]]
    publishers = ([row for row in text_rows(data, name, split) if row["label"] == "refute"] for name in FACT_CHECKS)
    false_claims = pd.DataFrame(chain.from_iterable(zip(*publishers, strict=False)))
    refuted = rows.Category == "Refute"
    rows.loc[refuted, ["claim", "document"]] = false_claims[["claim", "document"]].head(refuted.sum()).to_numpy()
    rows.to_csv(folder / f"{table}.csv", index=False)
    return str(folder / f"{table}.csv")


if __name__ == "__main__":
    given = arguments(__doc__, epochs=1)
    # The runs take more than an hour, and resume from here.
    folder = settings.cache_folder() / "benchmarks" / "paper"
    folder.mkdir(parents=True, exist_ok=True)
    train, val = construct(given.data, "train", "train", folder), construct(given.data, "val", "dev", folder)
    compare_paper_models(train, val, None, folder, BUDGET | {"epochs": given.epochs}, USUAL)
    runs = json.loads((folder / SCORES_FILE).read_bytes())
    figures = {
        name: {"f1": run["weighted_f1"], "interval": run["weighted_f1_interval"], "rows": run["rows"]}
        | {one["label"]: one["f1"] for one in run["classes"]}
        for name, run in runs.items()
    }
    record("paper", BUDGET | {"epochs": given.epochs, "runs": figures})
