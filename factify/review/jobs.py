"""The one long job that may run in the background."""

import logging
import threading
from collections.abc import Callable

from factify.errors import FactifyError, InputError

log = logging.getLogger("factify")


class Jobs:
    """`status` is the running job's latest word, or how the last one ended."""

    def __init__(self) -> None:
        self.status = ""
        self.failed = False
        self._running = threading.Lock()

    @property
    def busy(self) -> bool:
        return self._running.locked()

    def report(self, status: str) -> None:
        self.status = status

    def start(self, job: Callable[[], str]) -> None:
        if not self._running.acquire(blocking=False):
            raise InputError("Retraining or relabelling is already running; wait for it to finish.")
        self.status, self.failed = "Starting", False
        threading.Thread(target=self._run, args=(job,), name="job", daemon=True).start()

    def _run(self, job: Callable[[], str]) -> None:
        try:
            self.status = job()
        except (FactifyError, OSError) as error:
            self.status, self.failed = str(error), True
        except Exception as error:
            log.exception("The background job failed.")
            self.status, self.failed = f"The job failed ({type(error).__name__}); the app's log has the details.", True
        finally:
            self._running.release()
