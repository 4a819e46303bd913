"""`python -m train`, or `factify-train`. Each command imports what it needs, so that --help answers at once."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from factify.cli import parsing
from train.recipe import CHOICES, Recipe, load_recipe, recipe_names

TABLE_HELP = "CSV, TSV, xlsx, JSON Lines, Parquet, or a Hub dataset as user/name[:split]"


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="factify-train", description="Train, score and publish Factify models.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    fit = parsing.add(commands, "fit", _fit, "Train a model. Run it again after a stop, and it resumes.")
    fit.add_argument("--recipe", default="default", help=f"a TOML file, or one of {', '.join(recipe_names())}")
    for name in ("--train", "--val"):
        fit.add_argument(name, nargs="+", action="extend", required=name == "--train", metavar="TABLE", help=TABLE_HELP)
    fit.add_argument("--out", type=Path, required=True, metavar="DIR")
    fit.add_argument("--push", metavar="USER/NAME", help="publish the result to the Hub")
    fit.add_argument("--overwrite", action="store_true", help="replace a finished model in --out")
    fit.add_argument("--report-to", nargs="+", default=[], metavar="NAME", help="such as trackio, tensorboard or wandb")
    fit.add_argument("--progress", type=Path, metavar="FILE", help="keep the stage and the step in this JSON file")
    _add_public(fit)
    _add_overrides(fit)

    evaluate = parsing.add(
        commands, "evaluate", _evaluate, "Score a model on a labelled table, or write a shared-task answer.zip."
    )
    evaluate.add_argument("table", metavar="TABLE", help=TABLE_HELP)
    parsing.add_model_option(evaluate)
    evaluate.add_argument("--out", type=Path, metavar="DIR", help="where to write the scores, predictions and plots")
    evaluate.add_argument("--by", nargs="+", default=[], metavar="COLUMN", help="also score each value of a column")
    evaluate.add_argument("--against", metavar="MODEL", help="a second model, to compare on the same rows")
    evaluate.add_argument("--answers-from", type=Path, metavar="TABLE", help="the true labels, as Id and Category")
    evaluate.add_argument("--answer", type=Path, metavar="ZIP", help="write the answers as a shared-task submission")

    pseudo = parsing.add(
        commands, "pseudo-label", _pseudo_label, "Label a table with a model, for review or for further training."
    )
    pseudo.add_argument("table", metavar="TABLE", help=TABLE_HELP)
    pseudo.add_argument("-o", "--out", type=Path, required=True, metavar="OUT.csv")
    pseudo.add_argument("--threshold", type=float, default=0.0, help="label only rows this sure (default: all rows)")
    parsing.add_model_option(pseudo)

    baseline = parsing.add(commands, "baseline", _baseline, "Score a random forest on similarity features.")
    compare = parsing.add(
        commands, "compare", _compare, "Run the paper's comparison and write its table. It resumes too."
    )
    for subparser in (baseline, compare):
        subparser.add_argument("--train", required=True, metavar="TABLE", help=TABLE_HELP)
        subparser.add_argument("--val", required=True, metavar="TABLE")
        subparser.add_argument("--out", type=Path, required=subparser is compare, metavar="DIR")
    compare.add_argument("--unlabelled", metavar="TABLE", help="rows to pseudo-label (default: those of --val)")
    _add_overrides(compare)
    for subparser in (fit, evaluate, pseudo, baseline, compare):
        parsing.add_table_options(subparser)

    push = parsing.add(commands, "push", _push, "Publish a model's folder to the Hub.")
    push.add_argument("folder", type=Path, metavar="DIR")
    push.add_argument("repository", metavar="USER/NAME")
    _add_public(push)
    return parsing.run(parser, argv)


def _add_public(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--public", action="store_true", help="let anyone download it (default: private)")


def _add_overrides(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("values that override the recipe's")
    for option in fields(Recipe):
        kind = type(option.default)
        how: dict[str, Any] = {"type": kind, "choices": CHOICES.get(option.name)}
        if kind is bool:
            how = {"action": argparse.BooleanOptionalAction}
        group.add_argument(f"--{option.name.replace('_', '-')}", help=option.metadata["help"], **how)


def _overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    return {one.name: value for one in fields(Recipe) if (value := getattr(arguments, one.name)) is not None}


def _named(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """These options and the table's layout, under the names that the Python functions give them."""
    return {name: getattr(arguments, name) for name in names} | {"layout": parsing.table_layout(arguments)}


def _fit(arguments: argparse.Namespace) -> None:
    recipe = load_recipe(arguments.recipe, **_overrides(arguments))
    leader = os.environ.get("RANK", "0") == "0"
    if arguments.push and leader:
        from factify.hub.publish import prepare_repository

        prepare_repository(arguments.push, "model", arguments.public)
    from train.fit import fit

    options = _named(arguments, "overwrite", "report_to", "progress")
    fitted = fit(arguments.train, arguments.out, arguments.val, recipe=recipe, **options)
    if leader:
        print(fitted)
        if arguments.push:
            _push(argparse.Namespace(folder=arguments.out, repository=arguments.push, public=arguments.public))


def _evaluate(arguments: argparse.Namespace) -> None:
    from train.scoring.evaluate import evaluate

    print(evaluate(arguments.table, **_named(arguments, "model", "out", "by", "against", "answers_from", "answer")))


def _pseudo_label(arguments: argparse.Namespace) -> None:
    from train.pseudo_label import pseudo_label

    print(pseudo_label(arguments.table, **_named(arguments, "out", "model", "threshold")))


def _baseline(arguments: argparse.Namespace) -> None:
    from train.scoring.baseline import report_baseline

    print(report_baseline(**_named(arguments, "train", "val", "out")))


def _compare(arguments: argparse.Namespace) -> None:
    from train.scoring.paper_comparison import compare_paper_models

    print(
        compare_paper_models(**_named(arguments, "train", "val", "unlabelled", "out"), overrides=_overrides(arguments))
    )


def _push(arguments: argparse.Namespace) -> None:
    from train.push import push

    name = push(arguments.folder, arguments.repository, arguments.public)
    print(f"Pushed. Open it with: factify app --model {name}")
