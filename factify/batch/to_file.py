"""A batch that streams its results to a file, and goes on from where it was stopped."""

import csv
import hashlib
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from factify.batch.judging import judge_rows
from factify.batch.results import Answer, ResultsTable, answer_to, is_workbook
from factify.batch.summary import summary
from factify.checker import Checker
from factify.errors import InputError
from factify.inputs.tables.rows import Row
from factify.inputs.tables.spreadsheet import SHEET_ROWS, unguard, write_row, write_table
from factify.inputs.tables.upload import Upload
from factify.labels import LABELS
from factify.sources.library import Library


def run_batch(
    checker: Checker, upload: Upload, out: Path, shard: tuple[int, int] = (1, 1), library: Library | None = None
) -> str:
    """Checks every Nth row from the Kth, for a `shard` of (K, N). Returns the summary."""
    first, step = shard[0] - 1, shard[1]
    total = len(range(first, upload.count, step))
    if is_workbook(out) and total >= SHEET_ROWS:
        raise InputError(f"A sheet cannot hold {total:,} rows; write a .csv, or split the work with --shard.")
    results = ResultsTable(upload.table, library is not None)
    # A workbook cannot be added to, so its rows gather in a CSV until the end.
    lines = out.with_name(f".{out.name}.csv") if is_workbook(out) else out
    marker = out.with_name(f".{out.name}.unfinished")
    job = _fingerprint(upload, checker, shard, results.columns, library and library.last_change)

    def rows() -> Iterator[Row]:
        return islice(upload.rows(), first, None, step)

    def answered() -> Iterator[tuple[Row, Answer]]:
        return zip(rows(), _answers_in(lines, results), strict=True)

    resumable = lines.is_file() and marker.exists() and marker.read_text() == job
    done = _keep_whole_rows(lines) - 1 if resumable else -1
    if done < 0:
        done = write_table(lines, results.columns, [], encoding="utf-8")
        marker.write_text(job)
    judged = judge_rows(checker, upload, islice(rows(), done, None), library)
    with lines.open("a", encoding="utf-8", newline="", buffering=1) as file:
        for result in tqdm(judged, "Checking", total, initial=done, unit="row", leave=False, disable=None):
            write_row(file, results.columns, results.line(result.row, answer_to(result)))
    text = summary(answered(), checker.name, total)
    if is_workbook(out):
        results.write(out, answered())
        lines.unlink()
    marker.unlink()
    return text


def _answers_in(path: Path, results: ResultsTable) -> Iterator[Answer]:
    with path.open(encoding="utf-8", newline="") as file:
        for cells in islice(csv.reader(file), 1, None):
            filled = ((name, cell) for name, cell in zip(results.ours, cells, strict=False) if cell)
            yield {name: float(cell) if name in LABELS else unguard(cell) for name, cell in filled}


def _fingerprint(upload: Upload, checker: Checker, *options: object) -> str:
    """Stays the same for as long as the answers would."""
    with upload.table.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    layout = upload.table.layout
    reading = layout.encoding, layout.columns, layout.labels, upload.locator.text_only
    weights = [(path.stat().st_size, path.stat().st_mtime) for path in sorted(checker.folder.glob("*.safetensors"))]
    digest.update(repr((checker.name, weights, reading, options)).encode())
    return digest.hexdigest()


def _keep_whole_rows(path: Path) -> int:
    """Cuts off the row that a kill may have left unfinished, and counts the others, the header among them."""
    count = whole_size = size = quotation_marks = 0
    with path.open("rb") as file:
        for line in file:
            size += len(line)
            quotation_marks += line.count(b'"')
            # A line break inside a cell comes after an odd number of them.
            if line.endswith(b"\n") and quotation_marks % 2 == 0:
                count, whole_size = count + 1, size
    os.truncate(path, whole_size)
    return count
