"""The review store's records as the JSON files of a backup."""

import hashlib
import json
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from factify.backup.pace import FULL_BATCH
from factify.backup.parcels import BackupError, DamagedError
from factify.review.records import FORMAT_VERSION, Record
from factify.review.store import Store, new_uid

# Few enough that they and their items' pictures travel in seconds.
URGENT_RECORDS = 200


@dataclass(frozen=True)
class RecordFile:
    name: str
    records: list[Record]

    @classmethod
    def of(cls, records: list[Record]) -> "RecordFile | None":
        return cls(f"{time.time_ns():020d}-{new_uid()[:8]}.json", records) if records else None

    @property
    def data(self) -> bytes:
        records = [vars(record) for record in self.records]
        content = {"format": FORMAT_VERSION, "checksum": _checksum(records), "records": records}
        return json.dumps(content, ensure_ascii=False).encode()


class RecordFiles:
    """The `Parcels` of a review store."""

    suffix = ".json"

    def __init__(self, store: Store) -> None:
        self._store, self._copies = store, store.copies
        self._joined: set[str] = set()
        # Set when records come in whose pictures may be in the backup alone.
        self.named_new_files = False

    def waiting(self) -> int:
        return self._copies.waiting()

    def urgent(self) -> list[Record]:
        return self._copies.urgent(URGENT_RECORDS)

    def pack(self) -> RecordFile | None:
        """Leaves out the urgent records, which travel apart."""
        oldest = self._copies.oldest(FULL_BATCH)
        urgent = {record.uid for record in self.urgent()}
        return RecordFile.of([record for record in oldest if record.uid not in urgent])

    def join(self, names: Iterable[str]) -> RecordFile | None:
        """One file in the place of many."""
        return RecordFile.of([record for name in names for record in self._copies.records_in(name)])

    def retire(self, names: Iterable[str]) -> None:
        self._joined.update(names)

    def mark(self, parcel: RecordFile) -> None:
        self._copies.mark(parcel.records, parcel.name)

    def files(self) -> set[str]:
        return set(self._copies.files())

    def take_in(self, name: str, data: bytes) -> None:
        records = _parse(name, data)
        if relied_on := self._copies.records_in(name):
            # A file of format 1 has no checksum, so only the store can tell that it has changed.
            found = {record.uid: record for record in records}
            if any(found.get(record.uid) != record for record in relied_on):
                raise DamagedError(name)
        elif name not in self._joined:
            self._store.append(records, copied_in=name)
            self.named_new_files |= any(record.files for record in records)

    def repack(self, name: str) -> bytes:
        return RecordFile(name, self._copies.records_in(name)).data

    def forget(self, name: str) -> None:
        self._copies.forget(name)
        self._joined.discard(name)

    def obsolete(self) -> set[str]:
        return self._joined.copy()


def _parse(name: str, data: bytes) -> list[Record]:
    try:
        content = json.loads(data)
        if content["format"] > FORMAT_VERSION:
            raise BackupError("The backup was written by a newer Factify Studio; upgrade to open it.")
        if "checksum" in content and content["checksum"] != _checksum(content["records"]):
            raise DamagedError(name)
        return [Record(**values) for values in content["records"]]
    except (ValueError, KeyError, TypeError):
        raise DamagedError(name) from None


def _checksum(records: list[dict[str, Any]]) -> str:
    return hashlib.sha256(json.dumps(records, sort_keys=True).encode()).hexdigest()[:32]
