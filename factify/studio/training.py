"""Retraining and switching models, as jobs in the background."""

import logging
from contextlib import suppress

from factify.checker import Checker
from factify.errors import FactifyError
from factify.review import models, relabelling
from factify.review.jobs import Jobs
from factify.review.retrain import Cancelled, Retraining, split
from factify.studio.model import ModelInUse
from factify.studio.stores import Stores

log = logging.getLogger("factify")


class Training:
    def __init__(self, model: ModelInUse, stores: Stores) -> None:
        self.jobs = Jobs()
        self._model, self._stores = model, stores
        self._retraining: Retraining | None = None

    @property
    def can_cancel(self) -> bool:
        return self._retraining is not None

    def retrain(self) -> None:
        # Too few reviewed items are refused at once.
        split(self._stores.real())
        retraining = Retraining(self._stores.real(), self.jobs.report)

        def run() -> str:
            self._retraining = retraining
            try:
                self._stores.with_all_files()
                retraining.run(self._model.checker().folder)
            except Cancelled as cancelled:
                return str(cancelled)
            finally:
                self._retraining = None
            return "Retraining has finished. The model in use is unchanged until you switch."

        self.jobs.start(run)

    def cancel(self) -> None:
        if retraining := self._retraining:
            retraining.cancel()

    def switch(self, name: str, reviewer: str) -> None:
        """Uses a retrained model or, for an empty name, the original; then relabels what nobody has reviewed."""
        store = self._stores.real()
        if name:
            models.kept_model(store, name)

        def run() -> str:
            checker = self._load(name)
            models.choose(store, name, reviewer)
            return self._use(checker)

        self.jobs.start(run)

    def resume(self) -> None:
        """Restores the store. Then takes up the model that it names, and a relabelling that a stop cut short."""
        if not self._stores.review_is_on:
            return
        try:
            store = self._stores.real()
            if not models.last_choice(store):
                return
            name, current = models.chosen(store), None
            with suppress(FactifyError):
                current = self._model.checker()
            if not current or name != self._retrained_name(current):
                self.jobs.start(lambda: self._use(self._load(name)))
            elif relabelling.is_unfinished(store):
                self.jobs.start(lambda: self._use(current))
        except FactifyError as error:
            # Checking must work even when review cannot. The Review tab shows the same error.
            log.error("%s", error)

    def _retrained_name(self, checker: Checker) -> str:
        """Empty for the original model."""
        return checker.name if checker.folder == models.folder_of(self._stores.real(), checker.name) else ""

    def _load(self, name: str) -> Checker:
        self.jobs.report(f"Loading {name or 'the original model'}")
        return Checker.from_pretrained(models.whole_folder(self._stores.real(), name) if name else None)

    def _use(self, checker: Checker) -> str:
        self._model.use(checker)
        if relabelling.is_unfinished(self._stores.real()):
            self.jobs.report(f"Now using {checker.name}. Relabelling")
            for done, total in relabelling.relabel(self._stores.with_all_files(), checker):
                self.jobs.report(f"Now using {checker.name}. Relabelling: {done:,} of {total:,}")
        return f"Now using {checker.name}. It has judged the unreviewed items."
