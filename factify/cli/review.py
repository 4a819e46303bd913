"""`factify review`."""

from pathlib import Path
from typing import Any

from factify.cli import parsing


def register(commands: Any) -> None:
    review = commands.add_parser("review", help="Import, export or count review items.").add_subparsers(
        required=True, metavar="ACTION"
    )
    bring = parsing.add(review, "import", _import, "Add a table's rows to the review queue.")
    bring.add_argument("table", type=Path, metavar="TABLE")
    export = parsing.add(review, "export", _export, "Write every item as a table that `factify-train fit` reads.")
    export.add_argument("out", type=Path, metavar="OUT.csv")
    export.add_argument("--push", metavar="USER/NAME", help="also publish it as a private Hub dataset")
    parsing.add(review, "status", _status, "Show progress, agreement and the state of the backup.")
    bring.add_argument("--text-only", action="store_true", help="ignore the picture columns")
    parsing.add_model_option(bring)


def _import(arguments: Any) -> None:
    import functools

    from tqdm import tqdm

    from factify.backup.review import backed_up_store
    from factify.inputs.tables.rows import read_rows
    from factify.inputs.tables.upload import own_table
    from factify.review.importing import import_rows
    from factify.review.models import chosen_model

    with own_table(arguments.table, arguments.text_only) as locator, backed_up_store() as (store, _):
        total = sum(1 for _ in read_rows(locator.table))
        checker = functools.cache(lambda: parsing.load_checker(arguments.model or chosen_model(store)))
        with tqdm(desc="Importing", total=total, unit="row", leave=False, disable=None) as bar:
            for report in import_rows(store, read_rows(locator.table), locator, checker):
                bar.update(report.rows - bar.n)
        print(report)


def _export(arguments: Any) -> None:
    from factify.backup.review import backed_up_store
    from factify.review.export import export_table, push_dataset

    with backed_up_store() as (store, _):
        print(f"Wrote {export_table(store, arguments.out):,} items to {arguments.out}.")
        if arguments.push:
            print(f"Pushed to the private dataset {push_dataset(store, arguments.push)}.")


def _status(_arguments: Any) -> None:
    from factify.backup.review import backed_up_store
    from factify.review.overview import overview

    with backed_up_store() as (store, backup):
        state = overview(store)
        print(f"Data: {store.folder}\n{state.progress}.")
        for label, (reviewed, unreviewed) in state.balance.items():
            print(f"  {label:<24}{reviewed:>8,} reviewed{unreviewed:>8,} unreviewed")
        print(state.audit, state.agreement, sep="\n")
    print("The backup is up to date." if backup else "There is no backup; FACTIFY_BACKUP sets one.")
