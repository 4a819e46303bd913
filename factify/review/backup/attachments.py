"""The pictures and retrained models that records name. The backup has a file for each, under the same path."""

import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

from factify.backup.pace import FULL_BATCH
from factify.backup.remote import Listed, Remote
from factify.review.store import Store
from factify.review.store.files import PICTURES

FOLDERS = (PICTURES, "models")


class Attachments:
    def __init__(self, store: Store, remote: Remote) -> None:
        self._store, self._files, self._remote = store, store.files, remote
        self._sent: set[str] = set()
        self._restoring = threading.Lock()
        # How many files are still to come from the backup, and those that neither it nor this disk has whole.
        self.to_come = 0
        self.gaps: set[str] = set()

    def names(self) -> list[str]:
        return list(filter(_is_attachment, self._store.file_names()))

    def unsent(self, names: Iterable[str]) -> dict[str, Path]:
        """Those that are worth sending. A damaged picture must not replace a whole one, nor hold its record back."""
        new = [name for name in dict.fromkeys(names) if _is_attachment(name) and name not in self._sent]
        return {name: self._files.path(name) for name in new if self._files.local(name) is not None}

    def note_sent(self, names: Iterable[str]) -> None:
        self._sent.update(names)

    def fetch(self, name: str) -> bytes | None:
        return self._remote.read_one(name) if _is_attachment(name) else None

    def restore(self, stopping: threading.Event, thorough: bool = False) -> None:
        """Fetches what this disk lacks and, if `thorough`, what is damaged on it."""
        with self._restoring:
            if thorough:
                wanted = [name for name in self.names() if self._files.local(name) is None]
            else:
                wanted = [name for name in self.names() if not self._files.path(name).is_file()]
            self.gaps &= set(wanted)
            self.to_come = len(wanted)
            for batch in _batches(wanted):
                if stopping.is_set():
                    return
                kept = {name for name, data in self._remote.read(batch) if self._files.keep(name, data)}
                self.gaps = (self.gaps | set(batch)) - kept
                self.to_come -= len(batch)

    def mend(self, names: list[str], stopping: threading.Event, thorough: bool = False) -> int:
        """Sends again those that the backup has lost or cut short, and returns how many.

        Sizes tell, since a listing has them. `thorough` also compares the content, where that costs no transfer.
        """
        folders = {name.partition("/")[0] for name in names}
        there = {path: listed for folder in folders for path, listed in self._remote.listing(folder).items()}
        faulty = {name for name in names if self._is_faulty(name, there.get(name))}
        if thorough and self._remote.is_local:
            pictures = [name for name in names if name.startswith(f"{PICTURES}/")]
            faulty |= {name for name, data in self._remote.read(pictures) if data != self._files.local(name)}
        self._sent -= faulty
        mended = 0
        for batch in _batches(sorted(faulty)):
            if not stopping.is_set() and (files := self.unsent(batch)):
                self._remote.write(files)
                mended += len(files)
        return mended

    def _is_faulty(self, name: str, listed: Listed | None) -> bool:
        path = self._files.path(name)
        if listed is None or not path.is_file():
            return listed is None
        size = path.stat().st_size
        # A picture's name proves which copy is whole. Of a model's two, the longer is.
        return listed.size != size if name.startswith(f"{PICTURES}/") else listed.size < size


def _is_attachment(name: str) -> bool:
    """A record from the backup must not lead to any other file of the data folder."""
    parts = name.split("/")
    return parts[0] in FOLDERS and ".." not in parts


def _batches(names: list[str]) -> Iterator[list[str]]:
    return (names[start : start + FULL_BATCH] for start in range(0, len(names), FULL_BATCH))
