"""The model that the app answers with."""

import logging
import threading
from concurrent.futures import Future

from factify.checker import Checker
from factify.errors import FactifyError
from factify.review.models import model_in_use
from factify.studio.heap import return_gaps

log = logging.getLogger("factify")


class ModelInUse:
    def __init__(self) -> None:
        self._loading: Future[Checker] = Future()
        self._changing = threading.Lock()

    @property
    def is_ready(self) -> bool:
        """Loading has ended, well or badly, so `checker` will not wait."""
        return self._loading.done()

    def start(self) -> None:
        threading.Thread(target=_load, args=(self._loading,), name="load", daemon=True).start()

    def use(self, checker: Checker) -> None:
        ready: Future[Checker] = Future()
        ready.set_result(checker)
        with self._changing:
            self._loading = ready
        return_gaps()

    def checker(self) -> Checker:
        """Waits for the model. After a failed download, the next call tries again."""
        pending = self._loading
        try:
            return pending.result()
        except FactifyError:
            with self._changing:
                if self._loading is pending:
                    self._loading = Future()
                    self.start()
            raise


def _load(result: Future[Checker]) -> None:
    try:
        result.set_result(Checker.from_pretrained(model_in_use()))
    except Exception as error:
        log.error("%s", error, exc_info=not isinstance(error, FactifyError))
        result.set_exception(error)
    return_gaps()
