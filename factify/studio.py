"""What a running app holds: the model, the review store and the job in the background. No gradio."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack

from factify import settings
from factify.backup.review import Backup, backed_up_store
from factify.checker import Checker
from factify.errors import FactifyError, InputError
from factify.examples import EXAMPLES
from factify.review import models
from factify.review.importing import import_one, relabel
from factify.review.queue import Queue
from factify.review.retrain import Retraining, split
from factify.review.store import Store, StoreError

NO_BACKUP = (
    "Real review is off, because a Space's disk is wiped at every restart. To turn it on, run "
    "`factify deploy USER/SPACE --reviewers NAME --space-token`, which sets FACTIFY_BACKUP to a private bucket."
)
log = logging.getLogger("factify")


class Studio:
    def __init__(self) -> None:
        self.backup: Backup | None = None
        self.job_status = ""
        # Set once the server's address is known.
        self.local_only = False
        self._store: Store | None = None
        self._demo: Store | None = None
        self._checker: Future[Checker] = Future()
        self._resources = ExitStack()
        self._opening, self._job = threading.RLock(), threading.Lock()
        self._retraining: Retraining | None = None

    def start(self) -> None:
        """Loads the model in the background, so that the page can be up meanwhile."""
        threading.Thread(target=self._load, args=(self._checker,), name="load", daemon=True).start()

    def close(self) -> None:
        self.cancel_retraining()
        try:
            self._resources.close()
        except StoreError as error:
            log.error("%s", error)

    def use(self, checker: Checker) -> None:
        ready: Future[Checker] = Future()
        ready.set_result(checker)
        self._checker = ready

    def checker(self) -> Checker:
        """Waits for the model. After a failed download, the next call tries again."""
        pending = self._checker
        try:
            return pending.result()
        except FactifyError:
            with self._opening:
                if self._checker is pending:
                    self._checker = Future()
                    self.start()
            raise

    @property
    def review_is_on(self) -> bool:
        return not settings.on_space() or bool(settings.backup_url())

    def store(self) -> Store:
        if not self.review_is_on:
            raise StoreError(NO_BACKUP)
        with self._opening:
            if self._store is None:
                self._store, self.backup = self._resources.enter_context(backed_up_store())
            return self._store

    def queue(self) -> Queue:
        """The real queue or, while that is empty, a demo that is kept apart from it."""
        real = self.review_is_on and any(self.store().totals().values())
        share = settings.second_opinion_share() if len(settings.reviewers()) > 1 else 0.0
        return Queue(self.store() if real else self._demo_store(), share)

    def is_demo(self, queue: Queue) -> bool:
        return queue.store is self._demo

    @property
    def busy(self) -> bool:
        return self._job.locked()

    @property
    def status(self) -> str:
        retraining = self._retraining
        return retraining.status if retraining else self.job_status

    def retrain(self) -> None:
        split(self.store())
        retraining = Retraining(self.store(), self.checker().folder.absolute())

        def run() -> str:
            self._retraining = retraining
            try:
                retraining.run()
            finally:
                self._retraining = None
            return "Retraining has finished. The model in use is unchanged until you switch."

        self._in_background(run)

    def cancel_retraining(self) -> None:
        if retraining := self._retraining:
            retraining.cancel()

    def switch(self, name: str, reviewer: str) -> None:
        """Uses a retrained model or, for an empty name, the original; then relabels what nobody has reviewed."""
        store = self.store()
        if name and name not in [model["name"] for model in models.kept_models(store)]:
            raise InputError("That model is not in the store; choose one from the list.")

        def run() -> str:
            self.job_status = "Loading the model"
            checker = Checker.from_pretrained(models.folder_of(store, name) if name else None)
            models.choose(store, name, reviewer)
            self.use(checker)
            total = store.totals()["open"]
            for count in relabel(store, checker):
                self.job_status = f"Now using {checker.name}. Relabelling: {count:,} of about {total:,}"
            return f"Now using {checker.name}. The unreviewed items have its labels."

        self._in_background(run)

    def _in_background(self, job: Callable[[], str]) -> None:
        if not self._job.acquire(blocking=False):
            raise InputError("Retraining or relabelling is already running; wait for it to finish.")

        def run() -> None:
            try:
                self.job_status = job()
            except (FactifyError, OSError) as error:
                self.job_status = str(error)
            finally:
                self._job.release()

        self.job_status = "Starting"
        threading.Thread(target=run, name="job", daemon=True).start()

    def _load(self, result: Future[Checker]) -> None:
        try:
            try:
                chosen = models.chosen_model(self.store()) if self.review_is_on else None
            except StoreError as error:
                # Checking must work even when review cannot. The Review tab shows the same error.
                log.error("%s", error)
                chosen = None
            result.set_result(Checker.from_pretrained(chosen))
        except Exception as error:
            log.error("%s", error, exc_info=not isinstance(error, FactifyError))
            result.set_exception(error)

    def _demo_store(self) -> Store:
        with self._opening:
            if self._demo is None:
                self._demo = Store(settings.data_folder() / "demo")
                self._resources.callback(self._demo.close)
        if sum(self._demo.totals().values()) < len(EXAMPLES):
            checker = self.checker()
            for example in EXAMPLES:
                verdict = checker.check(example.claim, example.document, *example.images())
                import_one(self._demo, example.claim, example.document, example.images(), verdict, checker.name)
        return self._demo
