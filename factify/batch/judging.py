"""Judges a table's rows in order. A bad row gets its reason, and the rest go on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

from factify.checker import WINDOW, Checker
from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.pair import Pair
from factify.inputs.tables.locate import SIDES, ImageLocator
from factify.inputs.tables.rows import USUAL, Row
from factify.inputs.tables.table import Table
from factify.inputs.tables.texts import with_texts
from factify.inputs.tables.upload import Upload
from factify.parallel import in_parallel
from factify.verdict import Verdict
from factify.weighing import Weighing

if TYPE_CHECKING:
    from factify.sources.library import Library

NO_LIBRARY = " To check claims that have no document, add sources to the library first."


@dataclass(frozen=True)
class Result:
    row: Row
    # The row's claim or, where it had none, the words in its picture.
    claim: str
    outcome: Verdict | Weighing | InputError


def library_for(table: Table, find: Callable[[], Library | None], hint: str = NO_LIBRARY) -> Library | None:
    """The library, if a row needs it and `find` has one. A table with no document column cannot do without."""
    library = find() if table.lacks_documents else None
    if library is None and "document" not in table.layout.required:
        raise USUAL.no_header(table.path.name, hint)
    return library


def judge_rows(
    checker: Checker, upload: Upload, rows: Iterable[Row], library: Library | None = None, window: int = WINDOW
) -> Iterator[Result]:
    """`window` rows go to the model at once, while as many more are downloaded and decoded."""
    locator = upload.locator
    window = max(1, min(window, limits.DOCUMENT_CHARACTERS // max(1, upload.table.longest_row)))
    downloaded = in_parallel(lambda row: _with_pictures_at_hand(row, locator), rows, window)
    # On one thread, since reading a large picture or file takes many times the memory of what is kept of it.
    decoded = in_parallel(lambda row: _decoded(row, locator, library is not None), downloaded, window, threads=1)
    while taken := list(islice(decoded, window)):
        verdicts = iter(checker.judge_all(pair for _, _, pair in taken if pair is not None))
        for row, claim, pair in taken:
            if pair is None and library is not None:
                yield Result(row, claim, _weighed(checker, library, claim, row, locator))
            else:
                yield Result(row, claim, next(verdicts))


def _with_pictures_at_hand(row: Row, locator: ImageLocator) -> Row:
    try:
        for side in () if row.problem else SIDES:
            locator.locate(row, side)
    except InputError as error:
        return replace(row, problem=str(error))
    return row


def _decoded(row: Row, locator: ImageLocator, has_library: bool) -> tuple[Row, str, Pair | InputError | None]:
    """The row, its claim, and its pair; None where the library has to supply the document."""
    read = with_texts(row, locator)
    if read.problem:
        return row, read.claim, InputError(read.problem)
    if has_library and not read.document.strip():
        return row, read.claim, None
    try:
        return row, read.claim, Pair.read(read.claim, read.document, *(locator.locate(row, side) for side in SIDES))
    except InputError as error:
        return row, read.claim, error


def _weighed(checker: Checker, library: Library, claim: str, row: Row, locator: ImageLocator) -> Weighing | InputError:
    try:
        picture = locator.locate(row, "claim")
        return checker.check_sources(claim, library.search(claim, picture), picture)
    except InputError as error:
        return error
