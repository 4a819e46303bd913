"""Where a model is right and wrong: text and pictures apart, its unflagged answers, and by any column."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from factify.errors import InputError
from factify.inputs.tables.layout import plain_name
from factify.labels import pictures_match, stance_of
from factify.metrics import mean_recall
from train.card import markdown_table
from train.data.example import Table
from train.scoring.predict import Prediction

VALUES_SHOWN = 40


def column_named(name: str, table: Table) -> str:
    names = {plain_name(column): column for example in table.examples for column in example.cells}
    if plain_name(name) not in names:
        raise InputError(f'{table.name} has no column "{name}" to score by; it has {", ".join(names.values())}.')
    return names[plain_name(name)]


def breakdown(scored: Sequence[Prediction], columns: Sequence[str]) -> dict[str, Any]:
    with_pictures = [one for one in scored if one.example.both_images and pictures_match(one.example.label) is not None]
    unflagged = [one for one in scored if not one.verdict.needs_review]
    return {
        "text": _part([(stance_of(one.example.label), stance_of(one.verdict.label)) for one in scored]),
        "pictures": _part([(pictures_match(one.example.label), _sees_a_match(one)) for one in with_pictures]),
        "unflagged": _labels(unflagged) | {"share": len(unflagged) / len(scored)},
        "by": {column: _by_value(scored, column) for column in columns},
    }


def breakdown_text(details: Mapping[str, Any]) -> str:
    def cells(name: str, part: Mapping[str, Any]) -> list[object]:
        return [name, part["rows"], part.get("accuracy", ""), part.get("mean_recall", "")]

    flagless = f"answers not marked for review ({details['unflagged']['share']:.0%} of all)"
    parts = {"text alone": details["text"], "pictures alone": details["pictures"], flagless: details["unflagged"]}
    tables = {"part": parts, **details["by"]}
    return "\n\n".join(
        markdown_table(
            [title, "rows", "accuracy", "mean recall"],
            [cells(name, part) for name, part in list(table.items())[:VALUES_SHOWN] if part["rows"]],
        )
        for title, table in tables.items()
    )


def _by_value(scored: Sequence[Prediction], column: str) -> dict[str, Any]:
    groups = defaultdict(list)
    for one in scored:
        groups[" ".join(one.example.cells.get(column, "").split())].append(one)
    return {value: _labels(rows) for value, rows in sorted(groups.items(), key=lambda group: -len(group[1]))}


def _labels(scored: Sequence[Prediction]) -> dict[str, Any]:
    return _part([(one.example.label, one.example.label if one.is_right else "wrong") for one in scored])


def _sees_a_match(prediction: Prediction) -> bool:
    return (prediction.verdict.image_match or 0) >= 0.5


def _part(pairs: Sequence[tuple[Any, Any]]) -> dict[str, Any]:
    """From each row's truth and answer."""
    if not pairs:
        return {"rows": 0}
    truths, answers = zip(*pairs, strict=True)
    accuracy = sum(truth == answer for truth, answer in pairs) / len(pairs)
    return {"rows": len(pairs), "accuracy": accuracy, "mean_recall": mean_recall(truths, answers)}
