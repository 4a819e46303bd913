"""The library's changes as parcels for the backup. A parcel holds the vectors too, so restoring runs no model."""

import base64
import gzip
import json
import os
import time
import zlib
from dataclasses import dataclass
from typing import Any

from factify.backup.parcels import DamagedError
from factify.inputs.source import Source
from factify.sources.store import FACTS, FORMAT_VERSION, Entry, LibraryError, Store

PARCEL_CHANGES, PARCEL_CHARACTERS = 2_000, 8_000_000


@dataclass(frozen=True)
class Parcel:
    name: str
    data: bytes
    # The id and the time of each change.
    changes: list[tuple[str, int]]


class Copies:
    suffix = ".jsonl.gz"

    def __init__(self, store: Store) -> None:
        self._store = store

    def waiting(self) -> int:
        return self._store.value("SELECT count(*) FROM changes WHERE parcel IS NULL")

    def pack(self) -> Parcel | None:
        lines, changes, size = [], [], 0
        for id, at in self._store.rows("SELECT id, at FROM changes WHERE parcel IS NULL LIMIT ?", PARCEL_CHANGES):
            lines.append(self._line(id, at))
            changes.append((id, at))
            if (size := size + len(lines[-1])) > PARCEL_CHARACTERS:
                break
        name = f"{time.time_ns():020d}-{os.urandom(4).hex()}{self.suffix}"
        return Parcel(name, _packed(lines), changes) if lines else None

    def mark(self, parcel: Parcel) -> None:
        with self._store.writing():
            self._note_parcel(parcel.name, parcel.changes)

    def files(self) -> set[str]:
        return {name for (name,) in self._store.rows("SELECT name FROM parcels")}

    def take_in(self, name: str, data: bytes) -> None:
        changes = _unpacked(name, data)
        with self._store.writing():
            newer = [one for one in changes if one["at"] > self._changed_at(one["id"])]
            for change in newer:
                self._store.drop(change["id"])
                self._store.release_parcel_of(change["id"])
                self._store.rows("REPLACE INTO changes VALUES (?, ?, NULL)", change["id"], change["at"])
            self._store.replace([_entry(change) for change in newer if "document" in change])
            self._note_parcel(name, [(change["id"], change["at"]) for change in changes])

    def repack(self, name: str) -> bytes:
        return _packed(
            [self._line(*row) for row in self._store.rows("SELECT id, at FROM changes WHERE parcel = ?", name)]
        )

    def forget(self, name: str) -> None:
        with self._store.writing():
            self._store.rows("UPDATE changes SET parcel = NULL WHERE parcel = ?", name)
            self._store.rows("DELETE FROM parcels WHERE name = ?", name)

    def obsolete(self) -> set[str]:
        """None while anything waits, since an old parcel may be its only copy."""
        unused = self._store.rows(
            "SELECT name FROM parcels WHERE NOT EXISTS (SELECT 1 FROM changes WHERE parcel = name) "
            "AND NOT EXISTS (SELECT 1 FROM changes WHERE parcel IS NULL)"
        )
        return {name for (name,) in unused}

    def _changed_at(self, id: str) -> int:
        return self._store.value("SELECT at FROM changes WHERE id = ?", id) or 0

    def _note_parcel(self, name: str, changes: list[tuple[str, int]]) -> None:
        self._store.rows("INSERT OR IGNORE INTO parcels VALUES (?)", name)
        # Nothing relies on a parcel that holds an outdated text, so that it is deleted in the end.
        if all(at == self._changed_at(id) for id, at in changes):
            for id, _ in changes:
                # Two apps that share a backup must agree on which parcel counts, or each would delete the other's.
                self._store.rows("UPDATE changes SET parcel = max(ifnull(parcel, ''), ?) WHERE id = ?", name, id)

    def _line(self, id: str, at: int) -> str:
        change: dict[str, Any] = {"id": id, "at": at}
        if entry := self._store.entry(id):
            picture = entry.source.document_image
            change |= {name: getattr(entry.source, name) for name in (*FACTS, "document")} | {
                "fingerprint": entry.fingerprint,
                "passages": entry.passages,
                "vectors": list(map(_as_text, entry.vectors)),
                "landmarks": _as_text(entry.landmarks),
                "picture": _as_text(picture) if isinstance(picture, bytes) else "",
            }
        return json.dumps(change, ensure_ascii=False)


def _as_text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _packed(lines: list[str]) -> bytes:
    return gzip.compress("\n".join([json.dumps({"format": FORMAT_VERSION}), *lines]).encode(), 3, mtime=0)


def _unpacked(name: str, data: bytes) -> list[dict[str, Any]]:
    try:
        header, *changes = map(json.loads, gzip.decompress(data).split(b"\n"))
        version = header["format"]
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError):
        raise DamagedError(f"library/{name} is damaged") from None
    if version > FORMAT_VERSION:
        raise LibraryError("The library's backup was written by a newer Factify Studio; upgrade to restore it.")
    return changes


def _entry(change: dict[str, Any]) -> Entry:
    facts = {name: change[name] for name in (*FACTS, "document")}
    return Entry(
        Source(**facts, document_image=base64.b64decode(change["picture"]) or None),
        change["fingerprint"],
        change["passages"],
        [base64.b64decode(vector) for vector in change["vectors"]],
        base64.b64decode(change["landmarks"]),
    )
