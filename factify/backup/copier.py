"""Keeps a store and its backup alike: copies what is new on either side, and mends what is damaged."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from factify import settings
from factify.backup.pace import Pace
from factify.backup.parcels import BackupError, DamagedError, Parcel, Parcels
from factify.backup.remote import Listed, Remote, open_remote
from factify.errors import FactifyError

PAUSE_SECONDS = 2.0
LONGEST_PAUSE_SECONDS = 30
# Another process may write to the same backup, as a Space's old instance does while its successor starts.
# So merges come quickly at first, and then less often.
FIRST_MERGE_SECONDS, LONGEST_MERGE_SECONDS = 30, 300
log = logging.getLogger("factify")


class Backup[Packed: Parcel]:
    """The parcels of one store, in one folder of the backup."""

    def __init__(
        self, parcels: Parcels[Packed], url: str, folder: str, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._parcels, self._url, self._folder, self._clock = parcels, url, folder, clock
        self._pace = Pace(clock)
        # Each file as it was listed when it was last read whole.
        self._verified: dict[str, Listed] = {}
        self._merge_pause: float = FIRST_MERGE_SECONDS
        self._merge_at = clock() + FIRST_MERGE_SECONDS
        self._failures: dict[str, str] = {}
        self._copying, self._merging = threading.RLock(), threading.RLock()
        self._stopping = threading.Event()

    @cached_property
    def _remote(self) -> Remote:
        return open_remote(self._url)

    @property
    def failure(self) -> str:
        """Why the backup is not working, or nothing if it is."""
        return next(iter(self._failures.copy().values()), "")

    def waiting(self) -> int:
        return self._parcels.waiting()

    def state(self) -> str:
        """A line for the user, which costs no request."""
        if waiting := self.waiting():
            return f"{self.failure} Changes waiting for the backup: {waiting:,}.".lstrip()
        return self.failure or "Everything has been copied to the backup."

    def verify(self) -> str:
        """Reads the whole backup, mends it and says what was found. Raises BackupError if it cannot be made whole."""
        return f"The backup is up to date.{mending_note(self._verify_parcels())}"

    def copy(self) -> None:
        """Sends all that waits, now."""
        while self._copy_parcel():
            pass

    def merge(self, trusting: bool = False) -> int:
        """Takes in what is new in the backup, and mends its lost or damaged files. Returns how many those were.

        Each file is read once, and again if it changes. `trusting` reads only the files that the store has not met.
        """
        with self._merging, self._reaching("merge"):
            # Before the listing, so that a file that is being written does not look lost.
            obsolete, relied_on = self._parcels.obsolete(), self._parcels.files()
            there = self._listing()
            self._verified = {name: listed for name, listed in self._verified.items() if name in there}
            unread = {name for name, listed in there.items() if self._verified.get(name) != listed}
            if trusting:
                unread -= relied_on
            damaged = self._read(sorted(unread), there)
            lost = (relied_on - there.keys()) & self._parcels.files()
            for name in lost:
                self._parcels.forget(name)
            # A file that was once read whole holds nothing that the store lacks.
            mendable = damaged & (relied_on | self._verified.keys())
            for name in mendable:
                log.warning("The backup's %s/%s was damaged, and is written again.", self._folder, name)
                self._remote.write({f"{self._folder}/{name}": self._parcels.repack(name)})
            if obsolete and not (lost or damaged or trusting or self._stopping.is_set()):
                self._delete(obsolete)
            if beyond_repair := sorted(damaged - mendable):
                raise DamagedError(
                    f"The backup's {self._folder}/{beyond_repair[0]} is damaged, and there is no copy here to mend it "
                    "from; put back a whole copy, or move it away and do without what it held."
                )
            return len(lost) + len(mendable)

    def steps(self) -> list[Callable[[], None]]:
        """What is repeated while the store is open. Each has a thread, so that none waits behind another."""
        return [self._copy_when_due, self._merge_when_due]

    @contextmanager
    def running(self) -> Iterator[None]:
        """Works in the background, and on the way out sends whatever still waits."""
        threads = [threading.Thread(target=self._repeat, args=(step,), daemon=True) for step in self.steps()]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            try:
                self.copy()
                if self._parcels.obsolete():
                    self.merge()
            finally:
                self._stopping.set()
                for thread in threads:
                    thread.join(LONGEST_PAUSE_SECONDS)

    def _verify_parcels(self) -> int:
        with self._merging:
            self._verified.clear()
            mended = self.merge()
        self.copy()
        return mended

    def _copy_when_due(self) -> None:
        while not self._stopping.is_set() and self._is_due() and self._copy_parcel():
            pass

    def _is_due(self) -> bool:
        with self._reaching("open"):
            if not self._remote.is_rationed or "copy" in self._failures:
                return True
            return self._pace.allows(self._unhurried())

    def _unhurried(self) -> int:
        """How many of the waiting changes may wait for a fuller batch."""
        return self.waiting()

    def _copy_parcel(self) -> bool:
        with self._copying, self._reaching("copy"):
            if parcel := self._parcels.pack():
                self._send(parcel)
            return parcel is not None

    def _send(self, parcel: Packed) -> None:
        self._remote.write({f"{self._folder}/{parcel.name}": parcel.data})
        self._parcels.mark(parcel)

    def _merge_when_due(self) -> None:
        if self._clock() < self._merge_at:
            return
        self.merge()
        self._merge_at = self._clock() + self._merge_pause
        self._merge_pause = min(2 * self._merge_pause, LONGEST_MERGE_SECONDS)

    def _listing(self) -> dict[str, Listed]:
        found = {}
        for path, listed in self._remote.listing(self._folder).items():
            folder, _, name = path.rpartition("/")
            # A Mac leaves a "._" file beside each file that it copies.
            if folder == self._folder and name.endswith(self._parcels.suffix) and not name.startswith("."):
                found[name] = listed
        return found

    def _read(self, names: list[str], there: dict[str, Listed]) -> set[str]:
        """Takes in these files, and returns the damaged ones."""
        damaged: set[str] = set()
        unanswered = set(names)
        for path, data in self._remote.read(f"{self._folder}/{name}" for name in names):
            if self._stopping.is_set():
                return damaged
            name = path.removeprefix(f"{self._folder}/")
            unanswered.discard(name)
            try:
                self._parcels.take_in(name, data)
                self._verified[name] = there[name]
            except DamagedError:
                damaged.add(name)
        if unanswered:
            # Another process has just replaced them, and a restore without their successor would not be whole.
            raise BackupError("The backup changed while it was being read; try again.")
        return damaged

    def _delete(self, names: set[str]) -> None:
        self._remote.delete(f"{self._folder}/{name}" for name in names)
        for name in names:
            self._parcels.forget(name)
            self._verified.pop(name, None)

    def _repeat(self, step: Callable[[], None]) -> None:
        pause = PAUSE_SECONDS
        while not self._stopping.wait(pause):
            try:
                step()
                pause = PAUSE_SECONDS
            except FactifyError as error:
                log.error("%s", error)
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    @contextmanager
    def _reaching(self, task: str) -> Iterator[None]:
        """Keeps a task's failure on show until that task works again."""
        try:
            with backup_errors():
                yield
        except FactifyError as error:
            self._failures[task] = str(error)
            raise
        self._failures.pop(task, None)


@contextmanager
def backup_errors() -> Iterator[None]:
    try:
        yield
    except FactifyError:
        raise
    # Each kind of file system raises errors of its own.
    except Exception as error:
        cause = " ".join(str(error).split())
        raise BackupError(
            f"The backup failed ({type(error).__name__}: {cause}); check FACTIFY_BACKUP, its access and its space."
        ) from error


def mending_note(files: int) -> str:
    return f" Lost or damaged files that were written again: {files:,}." if files else ""


def restore(backup: Backup, marker: Path, is_empty: bool) -> None:
    """A store that is empty, or half restored, must not pass for the whole. Any other works on, and says so.

    The file `marker` exists from the start of a first restore to its end.
    """
    if is_empty:
        marker.touch()
    try:
        backup.merge(trusting=True)
    except FactifyError as error:
        if marker.exists():
            raise
        log.error("%s", error)
    if marker.exists():
        marker.unlink()


@contextmanager
def backed_up[Packed: Parcel](parcels: Parcels[Packed], folder: str) -> Iterator[Backup[Packed] | None]:
    """Restores a store from FACTIFY_BACKUP on the way in, and copies it while it is open and on the way out."""
    if not (url := settings.backup_url()):
        yield None
        return
    backup = Backup(parcels, url, folder)
    restore(backup, settings.data_folder() / f"restoring-{folder}", not (parcels.files() or parcels.waiting()))
    with backup.running():
        yield backup
