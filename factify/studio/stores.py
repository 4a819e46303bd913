"""The app's review store with its backup, and the demo that stands in until the first import."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack

from factify import settings
from factify.checker import Checker
from factify.examples import EXAMPLES
from factify.review.backup import ReviewBackup, backed_up_store
from factify.review.importing import import_one
from factify.review.queue import Queue
from factify.review.store import Store, StoreError

NO_BACKUP = (
    "Real review is off, because a Space's disk is wiped at every restart. To turn it on, run "
    "`factify deploy USER/SPACE --reviewers NAME --space-token`, which sets FACTIFY_BACKUP to a private bucket."
)
log = logging.getLogger("factify")


class Stores:
    """Each is opened when it is first needed."""

    def __init__(self, checker: Callable[[], Checker]) -> None:
        self.backup: ReviewBackup | None = None
        self._checker = checker
        self._real: Store | None = None
        self._demo: Store | None = None
        self._demo_is_filled = False
        self._resources = ExitStack()
        self._opening = threading.Lock()

    @property
    def review_is_on(self) -> bool:
        return not settings.on_space() or bool(settings.backup_url())

    def real(self) -> Store:
        """Waits until its records are restored. A picture is fetched when it is needed."""
        if not self.review_is_on:
            raise StoreError(NO_BACKUP)
        with self._opening:
            if self._real is None:
                self._real, self.backup = self._resources.enter_context(backed_up_store())
            return self._real

    def with_all_files(self) -> Store:
        """The real store, for work that reads every picture. Fetched one by one, they would pass the Hub's limits."""
        store = self.real()
        if self.backup:
            self.backup.restore_files()
        return store

    def queue(self) -> Queue:
        """The real queue or, while that is empty, the demo."""
        has_items = self.review_is_on and any(self.real().totals().values())
        share = settings.second_opinion_share() if len(settings.reviewers()) > 1 else 0.0
        return Queue(self.real() if has_items else self._filled_demo(), share)

    def is_demo(self, store: Store) -> bool:
        return store is self._demo

    def close(self) -> None:
        try:
            self._resources.close()
        except StoreError as error:
            log.error("%s", error)

    def _filled_demo(self) -> Store:
        with self._opening:
            if self._demo is None:
                self._demo = Store(settings.data_folder() / "demo")
                self._resources.callback(self._demo.close)
        if not self._demo_is_filled and sum(self._demo.totals().values()) < len(EXAMPLES):
            checker = self._checker()
            for example in EXAMPLES:
                verdict = checker.check(example.claim, example.document, *example.images())
                import_one(self._demo, example.claim, example.document, example.images(), verdict, checker.name)
        self._demo_is_filled = True
        return self._demo
