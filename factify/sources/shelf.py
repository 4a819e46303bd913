"""The libraries of a running app, and who may use which."""

import logging
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from factify import settings
from factify.backup.copier import Backup, backed_up
from factify.errors import FactifyError
from factify.sources import demo
from factify.sources.copies import Parcel
from factify.sources.library import Library
from factify.sources.store import LibraryError

NO_BACKUP = (
    "Sources cannot be added here, because a Space's disk is wiped at every restart. To turn this on, run "
    "`factify deploy USER/SPACE --reviewers NAME --space-token`, which sets FACTIFY_BACKUP to a private bucket."
)
log = logging.getLogger("factify")


@contextmanager
def backed_up_library() -> Iterator[tuple[Library, Backup[Parcel] | None]]:
    """The library in FACTIFY_DATA: restored on the way in, and copied while it is open and on the way out."""
    with Library() as library, backed_up(library.copies, "library") as backup:
        yield library, backup


class Shelf:
    """Opens each library when it is first asked for."""

    def __init__(self) -> None:
        self.backup: Backup[Parcel] | None = None
        self._own: Library | None = None
        self._demo: Library | None = None
        self._resources = ExitStack()
        # Apart, so that visitors need not wait while a backup is restored.
        self._opening_own, self._opening_demo = threading.Lock(), threading.Lock()

    @property
    def can_keep_sources(self) -> bool:
        return not settings.on_space() or bool(settings.backup_url())

    def own(self) -> Library:
        """The real library, for a caller who has checked that the visitor may review."""
        if not self.can_keep_sources:
            raise LibraryError(NO_BACKUP)
        with self._opening_own:
            if self._own is None:
                self._own, self.backup = self._resources.enter_context(backed_up_library())
            return self._own

    def own_for_search(self, may_review: bool) -> Library | None:
        """The real library, if it holds anything and this visitor may search it."""
        allowed = (may_review or settings.library_is_open()) and self.can_keep_sources
        return self.own() if allowed and len(self.own()) else None

    def for_search(self, may_review: bool) -> Library:
        """As `own_for_search`, or else the demo."""
        if own := self.own_for_search(may_review):
            return own
        with self._opening_demo:
            if self._demo is None:
                folder = self._resources.enter_context(tempfile.TemporaryDirectory(prefix="factify-demo-"))
                library = self._resources.enter_context(Library(folder))
                library.add(demo.sources())
                self._demo = library
            return self._demo

    def is_demo(self, library: Library) -> bool:
        return library is self._demo

    def close(self) -> None:
        try:
            self._resources.close()
        except FactifyError as error:
            log.error("%s", error)
