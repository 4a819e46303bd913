"""The app's batches. They take turns in the background, so that each can wait, be cancelled and go on."""

import logging
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal

from factify.batch.judging import judge_rows
from factify.batch.results import UNCHECKED, Answer, ResultsTable, answer_to
from factify.checker import Checker
from factify.errors import FactifyError, InputError
from factify.inputs import limits
from factify.inputs.tables.layout import Layout
from factify.inputs.tables.rows import Row
from factify.inputs.tables.upload import Upload, open_upload
from factify.sources.library import Library
from factify.verdict import Verdict

# Small, so that progress moves and a cancelled batch soon gives up the model.
WINDOW = 4
MOST_WAITING = 16
# Past one of these, the finished batch that was looked at longest ago is dropped.
KEPT_JOBS, KEPT_ROWS, KEPT_BYTES = 200, 10 * limits.BATCH_TAB_ROWS, 5 * limits.UNPACKED_BYTES
KEPT_SECONDS = 4 * limits.UPLOAD_LIFE_SECONDS
SWEEP_SECONDS = 300
# A batch whose page has stopped asking gives way to others after this. A hidden browser tab asks once a minute.
UNWATCHED_SECONDS = 150
SHOWN_CHARACTERS = 300
GONE = "Those results are no longer kept; check the table again."
log = logging.getLogger("factify")

State = Literal["waiting", "checking", "finished", "stopped"]


@dataclass
class Line:
    """What is kept in memory of a row. The whole of it is read from the table again when it is needed."""

    row: Row
    answer: Answer = field(default_factory=lambda: UNCHECKED)
    # For a row that Review can take.
    unsure_verdict: Verdict | None = None


class Job:
    """One visitor's table, with a copy of its files."""

    def __init__(self, sent: Path, text_only: bool, layout: Layout) -> None:
        self.token, self.name = secrets.token_urlsafe(24), sent.name
        # Deleted with the job, or when this fails.
        self._folder = tempfile.TemporaryDirectory(prefix="factify-batch-")
        folder = Path(self._folder.name)
        try:
            # An upload expires sooner than its results do.
            path = sent if sent.suffix.lower() == ".zip" else Path(shutil.copy(sent, folder))
            command = "factify batch TABLE -o OUT.csv"
            self.upload: Upload = open_upload(path, folder, text_only, limits.BATCH_TAB_ROWS, command, layout)
        except BaseException:
            self.delete_files()
            raise
        self.bytes = sum(path.stat().st_size for path in folder.rglob("*"))
        self.lines = [Line(_shortened(row)) for row in self.upload.rows()]
        self.library: Library | None = None
        self.state: State = "stopped"
        # Why it stopped, if it did.
        self.reason = ""
        self.model = ""
        self.done = 0
        self.seen_at = time.monotonic()
        # Stands for the run that may add answers. A cancelled run still finishes the rows that the model has.
        self.run: object = None

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "checking")

    @property
    def results(self) -> ResultsTable:
        return ResultsTable(self.upload.table, self.library is not None)

    def whole_rows(self, places: Collection[int]) -> Iterator[tuple[Row, Line]]:
        rows = islice(self.upload.rows(), max(places, default=-1) + 1)
        return ((row, self.lines[place]) for place, row in enumerate(rows) if place in places)

    def write(self, path: Path) -> Path:
        self.results.write(path, zip(self.upload.rows(), [line.answer for line in self.lines], strict=True))
        return path

    def delete_files(self) -> None:
        with suppress(OSError):
            self._folder.cleanup()


class Jobs:
    """A job is known only by its token, which the visitor who started it holds."""

    def __init__(self, checker: Callable[[], Checker]) -> None:
        self._checker = checker
        # In the order of their turns.
        self._jobs: dict[str, Job] = {}
        self._lock = threading.RLock()
        self._worker = ThreadPoolExecutor(1, "batch")
        self._closed = threading.Event()
        threading.Thread(target=self._sweep, name="batch-sweep", daemon=True).start()

    def start(self, job: Job) -> None:
        """Puts a new or a stopped job at the end of the line."""
        with self._lock:
            if job.state != "stopped":
                return
            active = [one for one in self._jobs.values() if one.is_active]
            if len(active) > MOST_WAITING or sum(one.bytes for one in (*active, job)) > KEPT_BYTES:
                raise InputError("The server is busy with other batches; try again in a few minutes.")
            job.state, job.reason, job.run = "waiting", "", object()
            self._jobs.pop(job.token, None)
            self._jobs[job.token] = job
            self._worker.submit(self._work, job, job.run)
            self._drop_old()

    def get(self, token: str) -> Job:
        with self._lock:
            self._drop_old()
            if token not in self._jobs:
                raise InputError(GONE)
            self._jobs[token].seen_at = time.monotonic()
            return self._jobs[token]

    def ahead_of(self, job: Job) -> int:
        with self._lock:
            active = [one for one in self._jobs.values() if one.is_active]
            return active.index(job) if job in active else 0

    def stop(self, job: Job, reason: str) -> None:
        with self._lock:
            if job.is_active:
                job.state, job.reason, job.run = "stopped", reason, None

    def drop(self, token: str) -> None:
        with self._lock:
            if job := self._jobs.pop(token, None):
                self.stop(job, "Cancelled.")
                job.delete_files()

    def close(self) -> None:
        self._closed.set()
        for token in list(self._jobs):
            self.drop(token)
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _work(self, job: Job, run: object) -> None:
        try:
            self._check_rows(job, run)
        except Exception as error:
            # A job that was dropped meanwhile has lost its files, and that is no fault.
            if job.run is run:
                worded = isinstance(error, FactifyError)
                log.error("%s", error, exc_info=not worded)
                self.stop(job, str(error) if worded else "The server failed at this; its log has the cause.")

    def _check_rows(self, job: Job, run: object) -> None:
        if job.run is not run:
            return
        checker = self._checker()
        with self._lock:
            if job.run is not run:
                return
            if job.model != checker.name:
                # One table's answers all come from one model.
                job.lines, job.done = [Line(line.row) for line in job.lines], 0
            job.state, job.model = "checking", checker.name
        rows = islice(job.upload.rows(), job.done, None)
        for result in judge_rows(checker, job.upload, rows, job.library, WINDOW):
            outcome = result.outcome
            unsure = outcome if isinstance(outcome, Verdict) and outcome.needs_review else None
            with self._lock:
                if job.run is not run:
                    return
                job.lines[job.done] = Line(job.lines[job.done].row, answer_to(result), unsure)
                job.done += 1
                if job.done == len(job.lines):
                    job.state = "finished"
                elif self._is_abandoned(job):
                    self.stop(job, "Stopped, since this page was closed while others were waiting.")

    def _is_abandoned(self, job: Job) -> bool:
        others_wait = any(one.state == "waiting" for one in self._jobs.values())
        return others_wait and time.monotonic() - job.seen_at > UNWATCHED_SECONDS

    def _sweep(self) -> None:
        """A visitor's files must go in time even if nobody else comes."""
        while not self._closed.wait(SWEEP_SECONDS):
            with self._lock:
                self._drop_old()

    def _drop_old(self) -> None:
        for job in sorted(self._jobs.values(), key=lambda one: one.seen_at):
            kept = self._jobs.values()
            crowded = (
                len(kept) > KEPT_JOBS
                or sum(len(one.lines) for one in kept) > KEPT_ROWS
                or sum(one.bytes for one in kept) > KEPT_BYTES
            )
            if not crowded and time.monotonic() - job.seen_at < KEPT_SECONDS:
                return
            if not job.is_active:
                self.drop(job.token)


def _shortened(row: Row) -> Row:
    kept = {name: getattr(row, name)[:SHOWN_CHARACTERS] for name in ("id", "claim", "label", "label_origin", "sheet")}
    return Row(row.number, **kept, has_id=row.has_id)
