"""Judges a table's rows in order. A bad row gets its reason, and the rest go on."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from factify.checker import WINDOW, Checker
from factify.errors import FactifyError, InputError
from factify.inputs import limits
from factify.inputs.pair import Pair
from factify.inputs.tables.locate import ImageLocator
from factify.inputs.tables.rows import USUAL, Row
from factify.inputs.tables.table import Table
from factify.inputs.tables.texts import with_texts
from factify.inputs.tables.upload import Upload
from factify.parallel import in_parallel
from factify.sources.library import Library
from factify.verdict import Verdict
from factify.weighing import Weighing

log = logging.getLogger("factify")


@dataclass(frozen=True)
class Result:
    row: Row
    # The row's claim or, where it had none, the words in its picture.
    claim: str
    outcome: Verdict | Weighing | InputError


@dataclass
class _Work:
    """A row on its way to the model."""

    row: Row
    claim_image: Path | None = None
    document_image: Path | None = None
    claim: str = ""
    # Stays None where the row has no source at all, and the library has to supply one.
    pair: Pair | InputError | None = None


def library_for(table: Table, find: Callable[[], Library | None], hint: str) -> Library | None:
    """The library, if a row needs it and `find` has one. A table with no document column cannot do without."""
    needed = "document" not in table.layout.required
    try:
        library = find() if table.lacks_documents else None
    except FactifyError as error:
        if needed:
            raise
        # The rows that have their documents must not suffer for it.
        log.warning("Rows with no document cannot be checked. %s", error)
        return None
    if library is None and needed:
        raise USUAL.no_header(table.path.name, hint)
    return library


def judge_rows(
    checker: Checker, upload: Upload, rows: Iterable[Row], library: Library | None = None, window: int = WINDOW
) -> Iterator[Result]:
    """`window` rows go to the model at once, while as many more are downloaded and decoded."""
    locator = upload.locator
    window = max(1, min(window, limits.DOCUMENT_CHARACTERS // max(1, upload.table.longest_row)))
    found = in_parallel(lambda row: _find_pictures(row, locator), rows, window)
    # On one thread, since reading a large picture or file takes many times the memory of what is kept of it.
    decoded = in_parallel(lambda work: _decode(work, locator, library is not None), found, window, threads=1)
    while taken := list(islice(decoded, window)):
        verdicts = checker.judge_all(work.pair for work in taken if work.pair is not None)
        for work in taken:
            if work.pair is None and library is not None:
                yield Result(work.row, work.claim, _weighed(checker, library, work.claim, work.claim_image))
            else:
                yield Result(work.row, work.claim, next(verdicts))


def _find_pictures(row: Row, locator: ImageLocator) -> _Work:
    if row.problem:
        return _Work(row)
    try:
        return _Work(row, locator.locate(row, "claim"), locator.locate(row, "document"))
    except InputError as error:
        return _Work(replace(row, problem=str(error)))


def _decode(work: _Work, locator: ImageLocator, has_library: bool) -> _Work:
    read = with_texts(work.row, locator)
    work.claim = read.claim
    if read.problem:
        work.pair = InputError(read.problem)
    elif read.document.strip() or work.document_image or not has_library:
        work.pair = Pair.or_error(read.claim, read.document, work.claim_image, work.document_image)
    return work


def _weighed(checker: Checker, library: Library, claim: str, picture: Path | None) -> Weighing | InputError:
    try:
        return checker.check_sources(claim, library.search(claim, picture), picture)
    except InputError as error:
        return error
