"""Which networks a recipe trains, and the rows that each gets."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from factify.hub.download import model_folder
from factify.hub.model_files import QUICK
from factify.model.modeling import read_config
from factify.reading.passages import in_latin_script
from train.data.example import Table
from train.data.sampling import mixed, prefer_true_labels
from train.data.written import written_cases
from train.recipe import Recipe, load_recipe
from train.stage import Rows

# However many rows a table has, more written cases than this add little.
MOST_REPLAYED = 2_000


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    tables: list[Table]
    rows: Rows


def plans(recipe: Recipe, tables: Sequence[Table], validation: Sequence[Table]) -> tuple[Plan, Plan | None]:
    """The main network's plan, and the small reader's if the model has one."""
    quick = _quick_recipe(recipe)
    if quick is None:
        return _plan(recipe, tables, validation), None
    # The large reader is never asked about other scripts.
    latin = [
        replace(table, examples=[row for row in table.examples if in_latin_script(row.claim, row.document[:2_000])])
        for table in tables
    ]
    main = _plan(recipe, latin if any(table.examples for table in latin) else tables, validation)
    small = _plan(quick, tables, validation)
    return replace(main, rows=replace(main.rows, with_pictures=small.rows.with_pictures)), small


def _quick_recipe(recipe: Recipe) -> Recipe | None:
    if not recipe.start_from:
        return load_recipe(recipe.quick) if recipe.quick else None
    folder = model_folder(recipe.start_from)
    return replace(recipe, start_from=str(folder / QUICK)) if read_config(folder, recipe.start_from).has_quick else None


def _plan(recipe: Recipe, tables: Sequence[Table], validation: Sequence[Table]) -> Plan:
    taken = mixed(tables, recipe.mix, recipe.seed)
    if recipe.start_from and read_config(model_folder(recipe.start_from), recipe.start_from).marks:
        taken.append(_replayed(recipe, sum(len(table.examples) for table in taken)))
    last = mixed(tables, recipe.last_mix, recipe.seed + 1, "last_mix") if recipe.last_mix else []
    rows = Rows(
        train=prefer_true_labels([row for table in taken for row in table.examples]),
        with_pictures=prefer_true_labels([row for table in tables for row in table.examples if row.both_images]),
        validation=[row for table in validation for row in table.examples],
        last=[row for table in last for row in table.examples],
    )
    taken += [replace(table, name=f"{table.name}, in the last pass") for table in last]
    return Plan(recipe, [table for table in taken if table.examples], rows)


def _replayed(recipe: Recipe, rows: int) -> Table:
    """Varied cases among the user's keep a few narrow rows from undoing the model's general skill and its marks."""
    cases = written_cases()
    count = min(round(recipe.replay * rows), MOST_REPLAYED, len(cases.examples))
    return replace(cases, examples=random.Random(recipe.seed).sample(cases.examples, count))
