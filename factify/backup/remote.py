"""The place that a backup goes to: a folder, or any other fsspec URL."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import fsspec

from factify.parallel import in_parallel

DRAFT_SUFFIX = ".part"
# No write takes this long, so an older draft was left by a process that was killed.
DRAFT_SECONDS = 3600
# An object store shows a file only once it is whole. On these, a rename does that.
_DISKS = {"file", "sftp", "ftp", "smb"}
_VERSION_FIELDS = ("mtime", "created", "ETag", "etag", "LastModified", "updated", "modify")


@dataclass(frozen=True)
class Listed:
    size: int
    # Changes when the file does.
    version: str


class Remote(Protocol):
    """Files go by their paths below the backup's root. Each kind of place raises errors of its own."""

    # Whether requests are limited, so that it pays to wait for a fuller batch.
    is_rationed: bool
    # Whether reading every file costs no transfer.
    is_local: bool

    def listing(self, folder: str) -> dict[str, Listed]:
        """Every file at any depth of a folder, which need not exist."""

    def write(self, files: Mapping[str, bytes | Path]) -> None:
        """Each file appears whole, and the last one only after the others."""

    def read(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Those of the files that exist."""

    def read_one(self, path: str) -> bytes | None:
        """For someone who is waiting: it fails sooner than wait out a limit."""

    def delete(self, paths: Iterable[str]) -> None: ...


def open_remote(url: str) -> Remote:
    if url.startswith("hf://buckets/"):
        from factify.backup.bucket import Bucket

        return Bucket(url)
    return FileSystem(url)


class FileSystem:
    is_rationed = False

    def __init__(self, url: str) -> None:
        self._files, root = fsspec.core.url_to_fs(url)
        self._root = root.rstrip("/")
        protocols = {self._files.protocol} if isinstance(self._files.protocol, str) else set(self._files.protocol)
        self._renames = bool(protocols & _DISKS)
        self.is_local = bool(protocols & {"file", "memory"})

    def listing(self, folder: str) -> dict[str, Listed]:
        self._files.invalidate_cache()
        try:
            entries = self._files.ls(f"{self._root}/{folder}", detail=True)
        except FileNotFoundError:
            return {}
        found: dict[str, Listed] = {}
        for entry in entries:
            path = entry["name"].rstrip("/").removeprefix(f"{self._root}/")
            if path == folder:
                continue
            if entry["type"] == "directory":
                found |= self.listing(path)
            elif path.endswith(DRAFT_SUFFIX):
                self._sweep(path)
            else:
                found[path] = Listed(entry["size"], repr([entry.get(field) for field in _VERSION_FIELDS]))
        return found

    def write(self, files: Mapping[str, bytes | Path]) -> None:
        *others, last = files.items()
        list(in_parallel(self._write_one, others))
        self._write_one(last)

    def read(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        for path, data in in_parallel(lambda path: (path, self.read_one(path)), paths):
            if data is not None:
                yield path, data

    def read_one(self, path: str) -> bytes | None:
        try:
            return self._files.cat_file(f"{self._root}/{path}")
        except FileNotFoundError:
            return None

    def delete(self, paths: Iterable[str]) -> None:
        for path in paths:
            with contextlib.suppress(FileNotFoundError):
                self._files.rm_file(f"{self._root}/{path}")

    def _write_one(self, file: tuple[str, bytes | Path]) -> None:
        path, source = f"{self._root}/{file[0]}", file[1]
        data = source.read_bytes() if isinstance(source, Path) else source
        if not self._renames:
            self._files.pipe_file(path, data)
            return
        self._files.makedirs(path.rpartition("/")[0], exist_ok=True)
        draft = f"{path}.{os.urandom(4).hex()}{DRAFT_SUFFIX}"
        try:
            self._files.pipe_file(draft, data)
            self._files.mv(draft, path)
        except BaseException:
            with contextlib.suppress(OSError):
                self._files.rm_file(draft)
            raise

    def _sweep(self, draft: str) -> None:
        # A backup that can only be read must still restore.
        with contextlib.suppress(OSError, NotImplementedError):
            if time.time() - self._files.modified(f"{self._root}/{draft}").timestamp() > DRAFT_SECONDS:
                self.delete([draft])
