"""What a backup needs of the data that it copies: a log of records, and the files that they name."""

from pathlib import Path
from typing import Any, Protocol

# Plain JSON data with a "uid". A record never changes: a later one replaces or removes what it said.
Record = dict[str, Any]


class Copyable(Protocol):
    """The store notes, for each record, the record file of the backup that holds it. Threads share it."""

    folder: Path
    # The version of its records. A backup that holds a later one is refused.
    format: int

    def waiting(self) -> int:
        """How many records are in no record file yet."""

    def oldest(self, most: int) -> list[Record]:
        """Records that wait, in the order they were made."""

    def urgent(self, most: int) -> list[Record]:
        """Those of them that are a person's work and could not be made again."""

    def record_files(self) -> set[str]:
        """Every record file that holds a record."""

    def records_in(self, record_file: str) -> list[Record]: ...

    def take_in(self, records: list[Record], record_file: str) -> None:
        """Adds the records that are new, which may come in any order, and notes the file for all of them."""

    def forget(self, record_file: str) -> None:
        """The backup has lost this file, so its records wait again."""

    def files_of(self, record: Record) -> list[str]:
        """The files that belong to a record, by their paths in `folder`, such as `images/06f2.png`."""

    def file_names(self) -> list[str]:
        """The files of all records."""

    def local(self, name: str) -> bytes | None:
        """The file on this disk; None if it is absent or damaged."""

    def keep(self, name: str, data: bytes) -> bool:
        """Writes a restored file. False, with nothing written, if it is damaged."""
