"""The `factify` command. Each subcommand imports what it needs, so that --help answers at once."""

import argparse
import getpass
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from factify import __version__, command
from factify.inputs.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="factify", description="Check a claim against a source that you trust.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    app = command.add(commands, "app", _app, "Start the app.")
    app.add_argument("--open", action="store_true", help="open it in the browser")

    check = command.add(commands, "check", _check, "Check one claim.")
    check.add_argument("--claim", default="", metavar="TEXT", help="left out, it is read from --claim-image")
    source = check.add_mutually_exclusive_group(required=True)
    source.add_argument("--document", metavar="TEXT")
    source.add_argument("--document-file", type=Path, metavar="FILE", help="a PDF, web page, Word or text file")
    check.add_argument("--claim-image", metavar="FILE")
    check.add_argument("--document-image", metavar="FILE")
    check.add_argument("--json", action="store_true", help="print the verdict as JSON")
    check.add_argument("--report", type=Path, metavar="FILE", help="also write a report, as .html or .json")

    batch = command.add(
        commands, "batch", _batch, "Check every row of a table. Run it again after a stop, and it resumes."
    )
    batch.add_argument("table", type=Path, metavar="TABLE", help="CSV, TSV, xlsx, JSON Lines, Parquet, or a zip of one")
    batch.add_argument("-o", "--out", type=Path, required=True, metavar="OUT.csv")
    batch.add_argument("--shard", type=_shard, default=(1, 1), metavar="K/N", help="take every Nth row, from the Kth")

    review = commands.add_parser("review", help="Import, export or count review items.").add_subparsers(
        required=True, metavar="ACTION"
    )
    bring = command.add(review, "import", _import, "Add a table's rows to the review queue.")
    bring.add_argument("table", type=Path, metavar="TABLE")
    export = command.add(review, "export", _export, "Write every item as a table that `factify-train fit` reads.")
    export.add_argument("out", type=Path, metavar="OUT.csv")
    export.add_argument("--push", metavar="USER/NAME", help="also publish it as a private Hub dataset")
    command.add(review, "status", _status, "Show progress, agreement and the state of the backup.")

    deploy = command.add(
        commands, "deploy", _deploy, "Make or update a Space. Settings that you leave out stay as they are."
    )
    deploy.add_argument("space", metavar="USER/SPACE")
    deploy.add_argument("--model", metavar="HUB_ID", help="the model that the Space loads")
    deploy.add_argument("--reviewers", metavar="NAMES", help="Hugging Face names, separated by commas")
    deploy.add_argument(
        "--space-token",
        action="store_true",
        help="give the Space a token, from FACTIFY_SPACE_TOKEN or a prompt, and a private bucket for review backups",
    )
    deploy.add_argument("--hardware", choices=("zero-gpu", "cpu"), help="default for a new Space: zero-gpu")
    deploy.add_argument("--public", action="store_true", help="let anyone open it (default: private)")
    deploy.add_argument("--dry-run", action="store_true", help="show the plan and send nothing")

    for subparser in (batch, bring):
        subparser.add_argument("--text-only", action="store_true", help="ignore the picture columns")
    for subparser in (app, check, batch, bring):
        command.add_model_option(subparser)
    return command.run(parser, argv)


def _shard(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)/(\d+)", text)) or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError("use K/N with K from 1 to N, such as 2/8")
    return int(match[1]), int(match[2])


def _app(arguments: Any) -> None:
    if arguments.model:
        os.environ["FACTIFY_MODEL"] = arguments.model
    from factify.ui.app import main as serve

    serve(arguments.open)


def _check(arguments: Any) -> None:
    from factify.inputs.ocr import claim_or_its_picture_text
    from factify.inputs.pair import Pair
    from factify.inputs.sources import read_source

    if arguments.report and arguments.report.suffix.lower() not in (".html", ".json"):
        raise InputError(f'The report "{arguments.report}" has an unknown ending; use .html or .json.')
    claim = claim_or_its_picture_text(arguments.claim, arguments.claim_image)
    document = read_source(arguments.document_file) if arguments.document_file else arguments.document
    pair = Pair.read(claim, document, arguments.claim_image, arguments.document_image)
    checker = command.load_checker(arguments.model)
    [verdict] = checker.engine.judge([pair])
    print(json.dumps(verdict.to_dict()) if arguments.json else verdict)
    if arguments.report:
        from factify.ui.report import html_report, json_report

        write = json_report if arguments.report.suffix.lower() == ".json" else html_report
        explanation = checker.explain(pair.claim, pair.document, *pair.images)
        arguments.report.write_text(write(explanation, pair, checker.name), encoding="utf-8")


def _batch(arguments: Any) -> None:
    from factify.batch import run_batch

    print(run_batch(arguments.table, arguments.out, arguments.model, arguments.shard, arguments.text_only))


def _import(arguments: Any) -> None:
    import functools

    from tqdm import tqdm

    from factify.inputs.tables import read_rows
    from factify.inputs.upload import own_table
    from factify.review.backup import backed_up_store
    from factify.review.importing import import_rows
    from factify.review.models import chosen_model

    with own_table(arguments.table, arguments.text_only) as locator, backed_up_store() as (store, _):
        total = sum(1 for _ in read_rows(locator.table))
        checker = functools.cache(lambda: command.load_checker(arguments.model or chosen_model(store)))
        with tqdm(desc="Importing", total=total, unit="row", leave=False, disable=None) as bar:
            for report in import_rows(store, read_rows(locator.table), locator, checker):
                bar.update(report.rows - bar.n)
        print(report)


def _export(arguments: Any) -> None:
    from factify.review.backup import backed_up_store
    from factify.review.export import export_table, push_dataset

    with backed_up_store() as (store, _):
        print(f"Wrote {export_table(store, arguments.out):,} items to {arguments.out}.")
        if arguments.push:
            print(f"Pushed to the private dataset {push_dataset(store, arguments.push)}.")


def _status(_arguments: Any) -> None:
    from factify.review.backup import backed_up_store
    from factify.review.overview import overview

    with backed_up_store() as (store, backup):
        state = overview(store)
        print(f"Data: {store.folder}\n{state.progress}.")
        for label, (reviewed, unreviewed) in state.balance.items():
            print(f"  {label:<24}{reviewed:>8,} reviewed{unreviewed:>8,} unreviewed")
        print(state.audit, state.agreement, sep="\n")
    print("The backup is up to date." if backup else "There is no backup; FACTIFY_BACKUP sets one.")


def _deploy(arguments: Any) -> None:
    from factify.deploy import Deployment, deploy

    token = None
    if arguments.space_token:
        # Never an argument, which other users of the machine and the shell's history could read.
        token = os.environ.get("FACTIFY_SPACE_TOKEN") or ("unused" if arguments.dry_run else _ask_for_token())
    plan = Deployment(
        arguments.space, arguments.public, arguments.hardware, arguments.model, arguments.reviewers, token
    )
    print(deploy(plan, arguments.dry_run))


def _ask_for_token() -> str:
    try:
        token = getpass.getpass("A Hugging Face token for the Space, which may write to its bucket: ").strip()
    except EOFError:
        token = ""
    if not token:
        raise InputError("No token was given for the Space; type one, or set FACTIFY_SPACE_TOKEN.")
    return token


if __name__ == "__main__":
    raise SystemExit(main())
