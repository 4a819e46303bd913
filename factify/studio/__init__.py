"""What a running app holds: the model, the review stores, the libraries and the job in the background. No gradio."""

import threading
from collections.abc import Callable

from factify.checker import Checker
from factify.review.queue import Queue
from factify.review.store import Store
from factify.sources.shelf import Shelf
from factify.studio.model import ModelInUse
from factify.studio.stores import Stores
from factify.studio.training import Training


class Studio:
    def __init__(self) -> None:
        self.model = ModelInUse()
        self.stores = Stores(self.model.checker)
        self.training = Training(self.model, self.stores)
        self.shelf = Shelf()
        # Set once the server's address is known.
        self.local_only = False
        self._at_close: list[Callable[[], object]] = []

    def start(self) -> None:
        """The model loads and the store is restored side by side, and the page is up meanwhile."""
        self.model.start()
        threading.Thread(target=self.training.resume, name="restore", daemon=True).start()

    def at_close(self, callback: Callable[[], object]) -> None:
        """Runs before the stores are closed."""
        self._at_close.append(callback)

    def close(self) -> None:
        for callback in self._at_close:
            callback()
        self.training.cancel()
        self.stores.close()
        self.shelf.close()

    def use(self, checker: Checker) -> None:
        self.model.use(checker)

    def checker(self) -> Checker:
        return self.model.checker()

    @property
    def model_is_ready(self) -> bool:
        return self.model.is_ready

    def store(self) -> Store:
        return self.stores.real()

    def queue(self) -> Queue:
        return self.stores.queue()

    def is_demo(self, queue: Queue) -> bool:
        return self.stores.is_demo(queue.store)
