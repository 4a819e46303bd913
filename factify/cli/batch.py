"""`factify batch`."""

import argparse
import re
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from factify.cli import parsing

NO_LIBRARY = " To check claims that have no document, fill the library with `factify sources add`."


def register(commands: Any) -> None:
    batch = parsing.add(
        commands, "batch", _batch, "Check every row of a table. Run it again after a stop, and it resumes."
    )
    batch.add_argument("table", type=Path, metavar="TABLE", help="CSV, TSV, xlsx, JSON, Parquet, or a zip of one")
    batch.add_argument("-o", "--out", type=Path, required=True, metavar="OUT", help="a .csv or an .xlsx file")
    batch.add_argument("--shard", type=_shard, default=(1, 1), metavar="K/N", help="take every Nth row, from the Kth")
    batch.add_argument("--text-only", action="store_true", help="ignore the picture columns")
    parsing.add_table_options(batch)
    parsing.add_model_option(batch)


def _shard(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)/(\d+)", text)) or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError("use K/N with K from 1 to N, such as 2/8")
    return int(match[1]), int(match[2])


def _batch(arguments: Any) -> None:
    from factify.batch.judging import library_for
    from factify.batch.to_file import run_batch
    from factify.inputs.tables.spreadsheet import refuse_overwriting
    from factify.inputs.tables.upload import open_own
    from factify.review.models import model_in_use
    from factify.sources.library import Library

    refuse_overwriting(arguments.table, arguments.out)
    layout = replace(parsing.table_layout(arguments), claims_alone=True)
    with open_own(arguments.table, arguments.text_only, layout) as upload:
        library = library_for(upload.table, Library.if_any, NO_LIBRARY)
        with library or nullcontext():
            checker = parsing.load_checker(model_in_use(arguments.model))
            print(run_batch(checker, upload, arguments.out, arguments.shard, library))
