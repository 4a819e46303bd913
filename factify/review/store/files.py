"""The pictures and models that lie beside the records."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from factify.files import replacing
from factify.review.store.database import StoreError, store_errors

PICTURES = "images"


def is_whole(name: str, data: bytes) -> bool:
    """A picture is named by its hash. Any other file is taken as it is."""
    path = PurePosixPath(name)
    return path.parent.name != PICTURES or path.stem == _hash(data)


class Files:
    """Each file goes by its path inside the data folder, such as `images/06f2.png`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Set by a backup: a file's bytes, None if the backup lacks it, or StoreError if it cannot be reached.
        self.fetch: Callable[[str], bytes | None] | None = None

    def path(self, name: str) -> Path:
        path = self.folder / name
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise StoreError(f'The file name "{name}" leads out of the data folder; the backup has been tampered with.')
        return path

    def local(self, name: str) -> bytes | None:
        """The file on this disk; None if it is absent or damaged."""
        with store_errors():
            try:
                data = self.path(name).read_bytes()
            except FileNotFoundError:
                return None
        return data if is_whole(name, data) else None

    def read(self, name: str) -> bytes | None:
        """The file from this disk or else from the backup; None if neither has it whole."""
        if (data := self.local(name)) is not None or not self.fetch:
            return data
        data = self.fetch(name)
        return data if data is not None and self.keep(name, data) else None

    def keep(self, name: str, data: bytes) -> bool:
        """Writes the file, unless it is there already. False, with nothing written, for a damaged picture."""
        if not is_whole(name, data):
            return False
        if self.local(name) != data:
            with store_errors(), replacing(self.path(name)) as draft, draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        return True

    def keep_picture(self, data: bytes, suffix: str) -> str:
        name = f"{PICTURES}/{_hash(data)}{suffix}"
        self.keep(name, data)
        return name


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
