"""What carries over: a quarter of the shipped training, with all text tables and then without each in turn."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.common import arguments, record
from benchmarks.scoring import dev_rows, text_scores
from factify import Checker
from factify.labels import stance_of
from train.fit import fit_tables
from train.recipe import load_recipe

TABLES = ("news", "fact_checks", "covid", "science")
SHRINK = 4


def without(left_out, recipe, data):
    quarter = re.sub(r"\d+", lambda count: str(int(count[0]) // SHRINK), recipe.mix)
    # The first entry is for the table of pictures.
    mixes = {name: mix for name, mix in zip(TABLES, quarter.split()[1:], strict=True) if name != left_out}
    rows = {name: getattr(recipe, name) // SHRINK for name in ("generated_rows", "anchor_rows")}
    tables = [str(data / "text" / f"{name}.train.jsonl") for name in mixes]
    with tempfile.TemporaryDirectory() as folder:
        fit_tables(replace(recipe, mix=" ".join(mixes.values()), then="", **rows), tables, [], Path(folder))
        checker, dev = Checker.from_pretrained(folder), dev_rows(data)
        return text_scores(dev, [stance_of(verdict.label) for verdict in checker.check_many(dev)])


if __name__ == "__main__":
    folder = arguments(__doc__).data
    record("held_out", {name: without(name, load_recipe("shipped"), folder) for name in ("none", *TABLES)})
