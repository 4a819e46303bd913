"""Choosing rows: balanced, by a recipe's mix, or set aside for validation."""

import hashlib
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, cycle, islice, zip_longest

from factify.errors import InputError
from factify.inputs.tables.rows import Row
from factify.labels import STANCES, stance_of
from train.data.example import Example, Table


def balanced_sample(rows: list[Row], most: int, seed: int) -> list[Row]:
    if not most or len(rows) <= most:
        return rows
    by_label = defaultdict(list)
    for place in random.Random(seed).sample(range(len(rows)), len(rows)):
        by_label[rows[place].label].append(place)
    return [rows[place] for place in sorted(islice(_in_turn(by_label.values()), most))]


def mixed(tables: Sequence[Table], mix: str, seed: int, setting: str = "mix") -> list[Table]:
    """`mix` gives each table's rows of each text finding, as support/insufficient/refute. Too few are repeated."""
    if not mix:
        return list(tables)
    if len(mix.split()) != len(tables):
        raise InputError(
            f"The recipe's {setting} is for {len(mix.split())} tables, not {len(tables)}; give one entry a table."
        )
    return [
        replace(table, examples=_mixed(table.examples, counts, seed))
        for table, counts in zip(tables, mix.split(), strict=True)
    ]


def _mixed(rows: list[Example], counts: str, seed: int) -> list[Example]:
    refuted = {row.claim for row in rows if stance_of(row.label) == "refute"}
    shuffled = random.Random(seed).sample(rows, len(rows))
    taken: list[Example] = []
    for stance, count in zip(STANCES, map(int, counts.split("/")), strict=True):
        own = [row for row in shuffled if stance_of(row.label) == stance]
        # Every other row has a claim that is refuted elsewhere. Without those, the claim alone would predict the label.
        contested = [row for row in own if row.claim in refuted]
        others = [row for row in own if row.claim not in refuted]
        taken += islice(cycle(_in_turn([contested, others])), count)
    return taken


def _in_turn[Item](lists: Iterable[list[Item]]) -> Iterator[Item]:
    return (item for item in chain.from_iterable(zip_longest(*lists)) if item is not None)


def split_by_group(table: Table, share: float) -> tuple[Table, Table]:
    """Rows to train on, and about `share` of the groups to validate on. A row with no group goes with its document."""

    def group_of(row: Example) -> str:
        return row.group or row.texts[1]

    groups = {group_of(row) for row in table.examples if not row.pseudo}
    in_order = sorted(groups, key=lambda group: hashlib.sha256(group.encode()).digest())
    aside = set(in_order[: min(len(groups) - 1, max(1, round(share * len(groups))))])
    train = [row for row in table.examples if group_of(row) not in aside]
    validation = [row for row in table.examples if group_of(row) in aside and not row.pseudo]
    return replace(table, examples=train), Table(f"{table.name}, set aside", validation)


def prefer_true_labels(examples: Sequence[Example]) -> list[Example]:
    """Drops each pseudo-labelled row that people have labelled too."""
    true = {example.texts for example in examples if not example.pseudo}
    return [example for example in examples if not (example.pseudo and example.texts in true)]
