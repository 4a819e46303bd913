"""Adds what a reviewer sent, in the background, so that the app goes on answering."""

import functools
import logging
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path, PureWindowsPath

from factify.errors import FactifyError, InputError
from factify.inputs.fetch import is_link
from factify.sources.adding import AddReport
from factify.sources.library import Library

log = logging.getLogger("factify")


class AddingJob:
    """One at a time, which every reviewer sees."""

    def __init__(self) -> None:
        self.report: AddReport | None = None
        self.failure = ""
        self._running, self._stopping = threading.Lock(), threading.Event()

    @property
    def is_active(self) -> bool:
        return self._running.locked()

    @property
    def was_stopped(self) -> bool:
        return self._stopping.is_set()

    def start(
        self,
        library: Library,
        files: Mapping[str, Path],
        links: Sequence[str],
        fact_checks: bool | None,
        encoding: str | None,
    ) -> None:
        """`files` go by the paths that they had on the reviewer's computer, by which a table may name them."""
        if not files and not links:
            raise InputError("There is nothing to add; choose files, or paste links.")
        if other := next((link for link in links if not is_link(link)), None):
            raise InputError(f'"{other[:200]}" is not a link; start it with https://.')
        if any(PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts or "\0" in name for name in files):
            raise InputError("A file's name leads out of its folder; rename it.")
        if not self._running.acquire(blocking=False):
            raise InputError("Sources are being added already; wait for that to finish, or stop it.")
        self.report, self.failure = AddReport(), ""
        self._stopping.clear()
        adding = functools.partial(library.adding, fact_checks=fact_checks, encoding=encoding, uploaded=True)
        threading.Thread(target=self._run, args=(adding, files, links), name="adding", daemon=True).start()

    def stop(self) -> None:
        """What has been added stays."""
        if self.is_active:
            self._stopping.set()

    def _run(self, adding: Callable[..., Iterator[AddReport]], files: Mapping[str, Path], links: Sequence[str]) -> None:
        try:
            with tempfile.TemporaryDirectory(prefix="factify-sources-") as folder:
                for name, path in files.items():
                    Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, Path(folder, name))
                for report in adding([folder, *links] if files else links):
                    self.report = report
                    if self.was_stopped:
                        break
        except Exception as error:
            log.error("%s", error, exc_info=not isinstance(error, FactifyError))
            self.failure = str(error) if isinstance(error, FactifyError) else "Adding failed; the log has the cause."
        finally:
            self._running.release()
