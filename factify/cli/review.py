"""`factify review`."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factify import settings
from factify.cli import parsing

if TYPE_CHECKING:
    from factify.review.store import Store

log = logging.getLogger("factify")


def register(commands: Any) -> None:
    review = commands.add_parser("review", help="Import, export or count review items.").add_subparsers(
        required=True, metavar="ACTION"
    )
    bring = parsing.add(review, "import", _import, "Add a table's rows to the review queue, or take in corrections.")
    bring.add_argument("table", type=Path, metavar="TABLE")
    bring.add_argument("--text-only", action="store_true", help="ignore the picture columns")
    parsing.add_table_options(bring)
    parsing.add_model_option(bring)
    export = parsing.add(review, "export", _export, "Write every item as a table that `factify-train fit` reads.")
    export.add_argument("out", type=Path, metavar="OUT.csv")
    export.add_argument("--push", metavar="USER/NAME", help="also publish it as a private Hub dataset")
    parsing.add(review, "status", _status, "Show progress, agreement and the state of the backup.")


def _import(arguments: Any) -> None:
    import functools

    from tqdm import tqdm

    from factify.checker import Checker
    from factify.inputs.tables.upload import open_own
    from factify.review import models
    from factify.review.backup import backed_up_store
    from factify.review.importing import import_rows

    table = open_own(arguments.table, arguments.text_only, parsing.table_layout(arguments))
    with table as upload, backed_up_store() as (store, _):

        @functools.cache
        def checker() -> Checker:
            name = "" if arguments.model else models.chosen(store)
            return parsing.load_checker(models.whole_folder(store, name) if name else arguments.model)

        with tqdm(desc="Importing", total=upload.count, unit="row", leave=False, disable=None) as bar:
            for report in import_rows(store, upload.rows(), upload.locator, checker):
                bar.update(report.rows - bar.n)
        print(report)
        if checker.cache_info().currsize:
            print(f"Model: {checker().name}")


def _export(arguments: Any) -> None:
    from factify.review.export import export_table, push_dataset

    with _store_to_read(arguments.out.absolute().parent) as store:
        print(f"Wrote {export_table(store, arguments.out):,} items to {arguments.out}.")
        if arguments.push:
            print(f"Pushed to the private dataset {push_dataset(store, arguments.push)}.")


@contextmanager
def _store_to_read(scratch: Path) -> Iterator["Store"]:
    """A data folder that is full or read-only must still give up its labels."""
    from factify.review.backup import backed_up_store
    from factify.review.store import DATABASE, StoreError, copy_of_store

    folder = settings.data_folder()
    with ExitStack() as opened:
        try:
            store, backup = opened.enter_context(backed_up_store())
            if backup:
                backup.restore_files()
        except (StoreError, OSError) as error:
            # A store that is half restored must not pass for the whole.
            if not (folder / DATABASE).is_file() or (folder / "restoring").exists():
                raise
            scratch.mkdir(parents=True, exist_ok=True)
            try:
                store = opened.enter_context(copy_of_store(folder, scratch))
            except StoreError:
                raise error from None
            log.warning('"%s" is exported as it is on this disk. %s', folder, error)
        yield store


def _status(_arguments: Any) -> None:
    from factify.review import models, relabelling
    from factify.review.backup import backed_up_store
    from factify.review.overview import overview

    with backed_up_store() as (store, backup):
        state = overview(store)
        print(f"Data: {store.folder}\n{state.progress}.")
        for label, (reviewed, unreviewed) in state.balance.items():
            print(f"  {label:<24}{reviewed:>8,} reviewed{unreviewed:>8,} unreviewed")
        print(state.audit, state.agreement, sep="\n")
        if name := models.chosen(store):
            print(f"Review has switched to the model {name}.")
        if relabelling.is_unfinished(store):
            print("The relabelling after the last switch is unfinished; it goes on while the app runs.")
        print(backup.verify() if backup else "There is no backup; FACTIFY_BACKUP sets one.")
