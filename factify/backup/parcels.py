"""What a backup needs of the data that it copies: parcels, each of which becomes one file."""

from typing import Protocol

from factify.errors import FactifyError


class BackupError(FactifyError):
    """The backup cannot be read or written."""


class DamagedError(BackupError):
    """A file of the backup does not hold what was written to it."""


class Parcel(Protocol):
    @property
    def name(self) -> str:
        """A file name that is unique, and sorts after those of earlier parcels."""

    @property
    def data(self) -> bytes: ...


class Parcels[Packed: Parcel](Protocol):
    """A store's account of which file of the backup holds each of its changes. Threads share it."""

    # How its files' names end. Any other file in their folder is left alone.
    suffix: str

    def waiting(self) -> int:
        """How many changes are in no file yet."""

    def pack(self) -> Packed | None:
        """The oldest of them, or None if nothing waits."""

    def mark(self, parcel: Packed) -> None:
        """Notes that the parcel has been written."""

    def files(self) -> set[str]:
        """The files that the store relies on."""

    def take_in(self, name: str, data: bytes) -> None:
        """Adds what the store lacks of a file, or raises DamagedError. Files come in any order, and more than once."""

    def repack(self, name: str) -> bytes:
        """What the store relies on a file for, to be written over a damaged copy."""

    def forget(self, name: str) -> None:
        """The file is gone, so whatever relied on it waits again."""

    def obsolete(self) -> set[str]:
        """Files that later ones have replaced."""
