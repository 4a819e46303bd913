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
    _add_public(fit)
    _add_overrides(fit)

    evaluate = parsing.add(
        commands, "evaluate", _evaluate, "Score a model on a labelled table, or write a shared-task answer.zip."
    )
    evaluate.add_argument("table", metavar="TABLE", help=TABLE_HELP)
    parsing.add_model_option(evaluate)
    evaluate.add_argument("--out", type=Path, metavar="DIR", help="where to write scores.json and the two plots")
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


def _fit(arguments: argparse.Namespace) -> None:
    recipe = load_recipe(arguments.recipe, **_overrides(arguments))
    leader = os.environ.get("RANK", "0") == "0"
    if arguments.push and leader:
        from factify.hub.publish import prepare_repository

        prepare_repository(arguments.push, "model", arguments.public)
    from train.fit import fit_tables

    fit_tables(recipe, arguments.train, arguments.val or [], arguments.out)
    if leader:
        print(f"Saved to {arguments.out}. Open it with: factify app --model {arguments.out}")
        if arguments.push:
            _push(argparse.Namespace(folder=arguments.out, repository=arguments.push, public=arguments.public))


def _evaluate(arguments: argparse.Namespace) -> None:
    from train.scoring.evaluate import evaluate

    print(evaluate(arguments.model, arguments.table, arguments.out, arguments.answer))


def _pseudo_label(arguments: argparse.Namespace) -> None:
    from train.pseudo_label import pseudo_label_table

    print(pseudo_label_table(arguments.model, arguments.table, arguments.out, arguments.threshold))


def _baseline(arguments: argparse.Namespace) -> None:
    from train.scoring.baseline import report_baseline

    print(report_baseline(arguments.train, arguments.val, arguments.out))


def _compare(arguments: argparse.Namespace) -> None:
    from train.scoring.paper_comparison import compare

    print(compare(arguments.train, arguments.val, arguments.unlabelled, arguments.out, _overrides(arguments)))


def _push(arguments: argparse.Namespace) -> None:
    from train.push import push

    name = push(arguments.folder, arguments.repository, arguments.public)
    print(f"Pushed. Open it with: factify app --model {name}")
