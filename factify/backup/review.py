"""Copies the store to any fsspec URL as files that are written once, and restores it from them."""

import json
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import fsspec

from factify import settings
from factify.parallel import in_parallel
from factify.review.records import FORMAT_VERSION, Record
from factify.review.store import Store, StoreError, new_uid

PAUSE_SECONDS = 2
LONGEST_PAUSE_SECONDS = 30
# Another process may write to the same backup, as a Space's old instance does while its successor starts.
MERGE_SECONDS = 120
RECORDS_A_FILE = 500
log = logging.getLogger("factify")


class Backup:
    def __init__(self, store: Store, url: str) -> None:
        self.store, self.url = store, url
        self.failure = ""
        self._merged_at: float | None = None
        self._turn = threading.RLock()
        self._stopping = threading.Event()

    def waiting(self) -> int:
        return int(self.store.value("SELECT count(*) FROM copies WHERE file IS NULL"))

    def merge(self) -> None:
        """Takes in what the backup has and the store lacks, and marks for copying what the backup lacks."""
        with self._reaching() as (files, root):
            files.invalidate_cache()
            try:
                paths = files.ls(f"{root}/records", detail=False)
            except FileNotFoundError:
                paths = []
            there = {path.rpartition("/")[2] for path in paths if path.endswith(".json")}
            known = {name for (name,) in self.store.query("SELECT DISTINCT file FROM copies WHERE file IS NOT NULL")}
            for name in known - there:
                self.store.query("UPDATE copies SET file = NULL WHERE file = ?", name)
            new = sorted(there - known)
            for name, records in zip(new, in_parallel(lambda one: self._fetch(files, root, one), new), strict=True):
                self.store.append(records, copied_in=name)
            self._merged_at = time.monotonic()

    def copy(self) -> None:
        while self.waiting():
            with self._reaching() as (files, root):
                waiting = "SELECT seq FROM copies WHERE file IS NULL ORDER BY seq LIMIT ?"
                if not (records := self.store.records(f"seq IN ({waiting}) ORDER BY seq", RECORDS_A_FILE)):
                    return
                # Pictures and weights go first, so that no record in the backup names a file that is not.
                names = {name for record in records for name in record.files}
                list(
                    in_parallel(
                        lambda name: _write(files, f"{root}/{name}", (self.store.folder / name).read_bytes()), names
                    )
                )
                name = f"{time.time_ns():020d}-{new_uid()[:8]}.json"
                content = {"format": FORMAT_VERSION, "records": [asdict(record) for record in records]}
                _write(files, f"{root}/records/{name}", json.dumps(content, ensure_ascii=False).encode())
                self.store.append(records, copied_in=name)

    def start(self) -> None:
        threading.Thread(target=self._keep_copying, name="backup", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        self.copy()

    def _keep_copying(self) -> None:
        pause = PAUSE_SECONDS
        while not self._stopping.wait(pause):
            try:
                if self._merged_at is None or time.monotonic() - self._merged_at > MERGE_SECONDS:
                    self.merge()
                self.copy()
                pause = PAUSE_SECONDS
            except StoreError as error:
                log.error("%s", error)
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    def _fetch(self, files: Any, root: str, name: str) -> list[Record]:
        try:
            content = json.loads(files.cat_file(f"{root}/records/{name}"))
        except ValueError:
            raise ValueError(f"records/{name} is damaged; put back a whole copy, or move it away") from None
        if content["format"] > FORMAT_VERSION:
            raise ValueError("it was written by a newer Factify Studio")
        records = [Record(**values) for values in content["records"]]
        for file in {file for record in records for file in record.files}:
            if not (self.store.folder / file).exists():
                self.store.keep_file(file, files.cat_file(f"{root}/{file}"))
        return records

    @contextmanager
    def _reaching(self) -> Iterator[tuple[Any, str]]:
        with self._turn:
            try:
                files, root = fsspec.core.url_to_fs(self.url)
                yield files, root.rstrip("/")
            # Each kind of file system raises errors of its own.
            except Exception as error:
                self.failure = (
                    f"The backup failed ({type(error).__name__}: {error}); check FACTIFY_BACKUP and its access."
                )
                raise StoreError(self.failure) from error
            self.failure = ""


def _write(files: Any, path: str, data: bytes) -> None:
    """An object store shows a file only once it is whole. On a disk, a rename does that."""
    if files.exists(path):
        return
    if {"file", "sftp", "ftp", "smb"} & ({files.protocol} if isinstance(files.protocol, str) else set(files.protocol)):
        files.makedirs(path.rpartition("/")[0], exist_ok=True)
        draft = f"{path}.{new_uid()[:8]}.part"
        files.pipe_file(draft, data)
        files.mv(draft, path)
    else:
        files.pipe_file(path, data)


@contextmanager
def backed_up_store() -> Iterator[tuple[Store, Backup | None]]:
    """The store that the settings name: restored on the way in, and copied while it is open and on the way out."""
    store = Store(settings.data_folder())
    backup = Backup(store, url) if (url := settings.backup_url()) else None
    try:
        if backup:
            _restore(store, backup)
            backup.start()
        try:
            yield store, backup
        finally:
            if backup:
                backup.stop()
    finally:
        store.close()


def _restore(store: Store, backup: Backup) -> None:
    """A store that is empty, or half restored, must not pass for the whole. Any other works on, and says so."""
    unfinished = store.folder / "restoring"
    if not store.value("SELECT count(*) FROM copies"):
        unfinished.touch()
    try:
        backup.merge()
    except StoreError as error:
        if unfinished.exists():
            raise
        log.error("%s", error)
    unfinished.unlink(missing_ok=True)
