"""Checks a whole table. A bad row gets its reason, and the rest go on."""

import csv
import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, tee
from pathlib import Path
from typing import Any

from tqdm import tqdm

from factify.checker import Checker
from factify.cli.parsing import load_checker
from factify.errors import InputError
from factify.inputs.pair import Pair
from factify.inputs.tables.locate import SIDES, ImageLocator
from factify.inputs.tables.rows import Row, read_rows
from factify.inputs.tables.spreadsheet import refuse_overwriting, write_row, write_table
from factify.inputs.tables.upload import own_table
from factify.labels import LABELS
from factify.metrics import score
from factify.parallel import in_parallel
from factify.verdict import Verdict

COLUMNS = ("Id", "Category", *LABELS, "needs_review", "error")


@dataclass(frozen=True)
class Result:
    row: Row
    outcome: Verdict | InputError

    def cells(self) -> dict[str, object]:
        """The row of the output, which is always one line."""
        cells: dict[str, object] = {"Id": " ".join(self.row.id.splitlines())}
        if isinstance(self.outcome, InputError):
            return cells | {"error": " ".join(str(self.outcome).splitlines())}
        probabilities = {label: round(value, 6) for label, value in self.outcome.probabilities.items()}
        return cells | {"Category": self.outcome.label, **probabilities, "needs_review": str(self.outcome.needs_review)}


def pair_of(row: Row, locator: ImageLocator) -> Pair | InputError:
    try:
        if row.problem:
            raise InputError(row.problem)
        return Pair.read(row.claim, row.document, *(locator.locate(row, side) for side in SIDES))
    except InputError as error:
        return error


def judge_rows(checker: Checker, rows: Iterable[Row], locator: ImageLocator) -> Iterator[Result]:
    rows, again = tee(rows)
    return map(Result, again, checker.judge_all(in_parallel(lambda row: pair_of(row, locator), rows)))


def summary(answers: Iterable[tuple[Row, Mapping[str, Any]]]) -> str:
    """Counts, and scores where the table has true labels, from each row and its cells of the output."""
    rows = errors = unsure = 0
    truths, probabilities, bad_label = [], [], ""
    for row, cells in answers:
        rows += 1
        errors += bool(cells.get("error"))
        unsure += cells.get("needs_review") == "True"
        try:
            if cells.get("Category") and not row.is_pseudo and (truth := row.parsed_label()):
                truths.append(truth)
                probabilities.append([float(cells[label]) for label in LABELS])
        except InputError as error:
            bad_label = bad_label or f" Rows with an unknown label are not scored; {error}"
    text = f"Rows: {rows:,}, of which {unsure:,} unsure and {errors:,} with an error."
    if truths:
        scores = score(truths, probabilities)
        text += (
            f" Against {scores.rows:,} labels: accuracy {scores.accuracy:.3f}, weighted F1 {scores.weighted_f1:.3f}."
        )
    return text + bad_label


def run_batch(
    table: Path, out: Path, model: str | None, shard: tuple[int, int] = (1, 1), text_only: bool = False
) -> str:
    """Streams results to `out`, going on from where the same job was stopped."""
    refuse_overwriting(table, out)
    with own_table(table, text_only) as locator:
        return _run(locator, out, model, shard)


def _run(locator: ImageLocator, out: Path, model: str | None, shard: tuple[int, int]) -> str:
    def rows() -> Iterator[Row]:
        return islice(read_rows(locator.table), shard[0] - 1, None, shard[1])

    total = sum(1 for _ in rows())
    checker = load_checker(model)
    marker = out.with_name(f".{out.name}.unfinished")
    job = _job(locator.table, checker, shard, locator.text_only)
    done = _whole_lines(out) - 1 if out.exists() and marker.exists() and marker.read_text() == job else -1
    if done < 0:
        done = write_table(out, COLUMNS, [], encoding="utf-8")
        marker.write_text(job)
    results = judge_rows(checker, islice(rows(), done, None), locator)
    with out.open("a", encoding="utf-8", newline="", buffering=1) as file:
        for result in tqdm(results, "Checking", total, initial=done, unit="row", leave=False, disable=None):
            write_row(file, COLUMNS, result.cells())
    marker.unlink()
    with out.open(encoding="utf-8", newline="") as file:
        return summary(zip(rows(), csv.DictReader(file), strict=True))


def _job(table: Path, checker: Checker, *options: object) -> str:
    with table.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    weights = [(path.stat().st_size, path.stat().st_mtime) for path in sorted(checker.folder.glob("*.safetensors"))]
    digest.update(repr((checker.name, weights, options)).encode())
    return digest.hexdigest()


def _whole_lines(path: Path) -> int:
    """Counts the whole lines, and cuts off the one that a kill may have left unfinished."""
    count = size = 0
    with path.open("rb") as file:
        for line in file:
            if line.endswith(b"\n"):
                count, size = count + 1, size + len(line)
    os.truncate(path, size)
    return count
