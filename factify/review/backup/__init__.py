"""The review store's backup: decisions go first, and pictures come back while people already work."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property

from factify import settings
from factify.backup.copier import Backup, backup_errors, mending_note, restore
from factify.backup.parcels import BackupError
from factify.review.backup.attachments import Attachments
from factify.review.backup.record_files import RecordFile, RecordFiles
from factify.review.store import Store, StoreError
from factify.review.store.database import store_errors

# Where requests are rationed. Each sending takes two, so steady reviewing spends a tenth of the Hub's allowance.
DECISION_SECONDS = 6
# Listing the pictures takes a request for each thousand.
MEND_SECONDS = 3600
# An hour of reviewing leaves hundreds of small files, and every restore would have to list and fetch them all.
MOST_SMALL_FILES, SMALL_BYTES, JOINED_FILES = 500, 20_000, 1000


class ReviewBackup(Backup[RecordFile]):
    def __init__(self, store: Store, url: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._store, self._records = store, RecordFiles(store)
        super().__init__(self._records, url, "records", clock)
        self._merge_at = self._mend_at = clock()
        self._hurried_at = -math.inf
        self._hurrying = threading.Lock()

    @cached_property
    def _attachments(self) -> Attachments:
        with backup_errors():
            return Attachments(self._store, self._remote)

    def state(self) -> str:
        if self.failure:
            return super().state()
        to_come = self._attachments.to_come
        restoring = f" Pictures still to be restored: {to_come:,}." if to_come else ""
        return super().state() + restoring + self._gaps_note()

    def verify(self) -> str:
        mended = self._verify_parcels()
        with self._reaching("files"):
            self._attachments.restore(self._stopping, thorough=True)
            mended += self._attachments.mend(self._attachments.names(), self._stopping, thorough=True)
        gaps = self._gaps_note()
        finding = "The backup has every record." if gaps else "The backup is up to date."
        return finding + gaps + mending_note(mended)

    def copy(self) -> None:
        while self._copy_urgent() or self._copy_parcel():
            pass

    def merge(self, trusting: bool = False) -> int:
        if mended := super().merge(trusting):
            # What has lost records may have lost pictures too.
            self._mend_at = self._clock()
        return mended

    def fetch(self, name: str) -> bytes | None:
        """One picture, now. It waits behind no other transfer."""
        with _as_store_errors(), backup_errors():
            return self._attachments.fetch(name)

    def restore_files(self) -> None:
        """Returns once every picture and model that the backup has is on this disk."""
        with _as_store_errors(), self._reaching("files"):
            self._attachments.restore(self._stopping)

    def steps(self) -> list[Callable[[], None]]:
        return [self._copy_urgent_when_due, *super().steps(), self._tend_files]

    def _copy_urgent_when_due(self) -> None:
        with self._reaching("open"):
            if self._remote.is_rationed and self._clock() - self._hurried_at < DECISION_SECONDS:
                return
        self._copy_urgent()

    def _copy_urgent(self) -> bool:
        with self._hurrying, self._reaching("decisions"):
            if parcel := RecordFile.of(self._records.urgent()):
                self._hurried_at = self._clock()
                self._send(parcel)
            return parcel is not None

    def _unhurried(self) -> int:
        return max(0, self.waiting() - len(self._records.urgent()))

    def _send(self, parcel: RecordFile) -> None:
        # Pictures go first, so that no record in the backup names a file that is not.
        files = self._attachments.unsent(name for record in parcel.records for name in record.files)
        self._remote.write({**files, f"records/{parcel.name}": parcel.data})
        self._attachments.note_sent(files)
        self._records.mark(parcel)

    def _merge_when_due(self) -> None:
        if self._clock() >= self._merge_at:
            super()._merge_when_due()
            self._join_small_files()

    def _join_small_files(self) -> None:
        """The next merge deletes them, once it has read their successor back."""
        with self._merging, self._reaching("merge"):
            small = sorted(name for name, listed in self._verified.items() if listed.size < SMALL_BYTES)
            if len(small) <= MOST_SMALL_FILES or self._records.obsolete():
                return
            if parcel := self._records.join(small[:JOINED_FILES]):
                super()._send(parcel)
            self._records.retire(small[:JOINED_FILES])

    def _tend_files(self) -> None:
        mend_is_due = self._clock() >= self._mend_at
        if mend_is_due or self._records.named_new_files or "files" in self._failures:
            self._records.named_new_files = False
            self.restore_files()
        if not mend_is_due:
            return
        with self._reaching("mend"):
            names = self._attachments.names()
            # Or else the pictures of a record that still waits would look lost.
            self.copy()
            self._attachments.mend(names, self._stopping)
        self._mend_at = self._clock() + MEND_SECONDS

    def _gaps_note(self) -> str:
        gaps = len(self._attachments.gaps)
        return f" Pictures that are lost both here and in the backup, and shown as gaps: {gaps:,}." if gaps else ""


@contextmanager
def backed_up_store() -> Iterator[tuple[Store, ReviewBackup | None]]:
    """The store that the settings name, with its records restored. It is copied while open, and on the way out."""
    with closing(Store(settings.data_folder())) as store:
        if not (url := settings.backup_url()):
            yield store, None
            return
        backup = ReviewBackup(store, url)
        store.files.fetch = backup.fetch
        with _as_store_errors():
            with store_errors():
                restore(backup, store.folder / "restoring", store.is_empty())
            with backup.running():
                yield store, backup


@contextmanager
def _as_store_errors() -> Iterator[None]:
    try:
        yield
    except BackupError as error:
        raise StoreError(str(error)) from error
