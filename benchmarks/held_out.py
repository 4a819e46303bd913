"""What carries over: each dev set after a short training with its own train table, without it, and with none."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.common import arguments, record, text_rows
from benchmarks.scoring import mean_recall
from factify import Checker
from factify.engine import Engine
from factify.labels import stance_of
from train.assemble import assemble
from train.fit import fit_tables
from train.recipe import load_recipe

TABLES = ("news", "fact_checks", "covid", "science")


def scores(checker, data, names):
    sets = {name: text_rows(data, name) for name in names}
    return {
        name: mean_recall([row["label"] for row in rows], [stance_of(one.label) for one in checker.check_many(rows)])
        for name, rows in sets.items()
    }


def untrained(recipe, data):
    model, processor = assemble(recipe)
    # Its head is the NLI checkpoint's own.
    model.config.trained = True
    return scores(Checker(Engine(model, processor), "untrained", Path()), data, TABLES)


def trained(recipe, data, shrink, left_out=None):
    smaller = re.sub(r"\d+", lambda count: str(int(count[0]) // shrink), recipe.mix)
    # The first entry is for the table of pictures.
    mixes = {name: mix for name, mix in zip(TABLES, smaller.split()[1:], strict=True) if name != left_out}
    rows = {name: getattr(recipe, name) // shrink for name in ("generated_rows", "anchor_rows")}
    tables = [str(data / "text" / f"{name}.train.jsonl") for name in mixes]
    with tempfile.TemporaryDirectory() as folder:
        fit_tables(replace(recipe, mix=" ".join(mixes.values()), batch_size=8, **rows), tables, [], Path(folder))
        return scores(Checker.from_pretrained(folder), data, [left_out] if left_out else TABLES)


if __name__ == "__main__":
    given, shipped = arguments(__doc__, shrink=24), load_recipe("shipped")
    figures = {"untrained": untrained(shipped, given.data), "with_all": trained(shipped, given.data, given.shrink)}
    without = {name: trained(shipped, given.data, given.shrink, name)[name] for name in TABLES}
    record("held_out", figures | {"without": without, "shrink": given.shrink})
