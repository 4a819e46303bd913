"""The review store: a log of records in SQLite, with pictures beside it."""

import hashlib
import json
import os
import sqlite3
import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from factify.errors import FactifyError
from factify.files import replacing
from factify.review.records import FORMAT_VERSION, Record, Standing, digest, in_force, standing

DATABASE = "review.sqlite3"
EXCERPT_CHARACTERS = 300
_RECORD = "SELECT uid, kind, item, reviewer, body, at FROM records"


class StoreError(FactifyError):
    """The store or its backup cannot be read or written."""


@dataclass(frozen=True)
class Item:
    id: str
    content: dict[str, Any]
    prediction: dict[str, Any]
    standing: Standing
    history: list[Record]


class Store:
    """Safe to share between threads, and to open from several processes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.RLock()
        with self._errors():
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._database = sqlite3.connect(folder / DATABASE, 30, check_same_thread=False, isolation_level=None)
            self._database.row_factory = sqlite3.Row
            version = self.value("PRAGMA user_version")
            if version > FORMAT_VERSION:
                raise StoreError(
                    f'The review data in "{folder}" was written by a newer Factify Studio; upgrade to open it.'
                )
            self._database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
            if not version:
                schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
                self._database.executescript(
                    f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
                )

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def query(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with self._lock, self._errors():
            return self._database.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        rows = self.query(sql, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of it is on disk when the block ends, or none of it. A block inside another joins that one."""
        with self._lock, self._errors():
            if self._database.in_transaction:
                yield
                return
            self._database.execute("BEGIN IMMEDIATE")
            with self._database:
                yield

    def append(self, records: Iterable[Record], copied_in: str | None = None) -> None:
        """Adds the records that are not there yet. `copied_in` names the backup file that they came from."""
        with self.transaction():
            touched: dict[str, None] = {}
            for record in records:
                # Later than every record, even if the clock was set back.
                at = record.at or max(time.time(), (self.value("SELECT max(at) FROM records") or 0) + 1e-5)
                values = (
                    record.uid,
                    record.kind,
                    record.item,
                    record.reviewer,
                    at,
                    json.dumps(record.body, ensure_ascii=False),
                )
                if seq := self.value(
                    "INSERT OR IGNORE INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING seq", *values
                ):
                    self.query("INSERT INTO copies VALUES (?, ?)", seq, copied_in)
                    touched[record.item] = None
                elif copied_in:
                    self.query(
                        "UPDATE copies SET file = ? WHERE seq = (SELECT seq FROM records WHERE uid = ?)",
                        copied_in,
                        record.uid,
                    )
            for item_id in filter(None, touched):
                self._derive(item_id)

    def records(self, condition: str, *values: object) -> list[Record]:
        rows = self.query(f"{_RECORD} WHERE {condition}", *values)
        return [Record(**dict(row) | {"body": json.loads(row["body"])}) for row in rows]

    def item(self, item_id: str) -> Item | None:
        records = self.records("item = ? ORDER BY at, uid", item_id)
        latest = {record.kind: record.body for record in records}
        if "item" not in latest:
            return None
        prediction = latest.get("prediction", {"label": "", "confidence": 0.0, "model": "", "evidence": []})
        history = [record for record in records if record.kind != "item"]
        return Item(item_id, latest["item"], prediction, standing(history), history)

    def items(self, condition: str = "true") -> Iterator[Item]:
        for (item_id,) in self.query(f"SELECT id FROM items WHERE {condition} ORDER BY number"):
            if item := self.item(item_id):
                yield item

    def totals(self) -> dict[str, int]:
        counts = dict.fromkeys(("open", "flagged", "conflict", "done"), 0)
        return counts | {row["status"]: row["count"] for row in self.query("SELECT * FROM totals")}

    def keep_image(self, data: bytes, suffix: str) -> str:
        name = f"images/{hashlib.sha256(data).hexdigest()[:32]}{suffix}"
        self.keep_file(name, data)
        return name

    def keep_file(self, name: str, data: bytes) -> None:
        path = self.folder / name
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise StoreError(f'The file name "{name}" leads out of the data folder; the backup has been tampered with.')
        if not path.exists():
            with self._errors(), replacing(path) as draft, draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())

    def _derive(self, item_id: str) -> None:
        if not (item := self.item(item_id)):
            return
        now = item.standing
        first_label = next((one for one in in_force(item.history) if one.body["action"] == "label"), None)
        changing = {
            "model_label": item.prediction["label"],
            "confidence": item.prediction["confidence"],
            "status": now.status,
            "label": now.label,
            "only_voter": next(iter(now.votes))
            if len(now.votes) == 1 and now.status == "done" and not now.settled
            else "",
            "votes": json.dumps(list(now.votes.values())),
            "skipped_by": json.dumps(now.skipped_by),
            "audited_at": first_label.at if first_label and first_label.body["order"] == "random" else None,
        }
        fixed = {
            "id": item_id,
            "texts": digest(item.content["claim"], item.content["document"]),
            "name": item.content["name"],
            "excerpt": item.content["claim"][:EXCERPT_CHARACTERS],
            # Random numbers that are the same on every machine and after a restore.
            "draw": int(item_id[:8], 16) / 16**8,
            "second_draw": int(item_id[8:16], 16) / 16**8,
        }
        columns = fixed | changing
        self.query(
            f"INSERT INTO items ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))}) "
            f"ON CONFLICT (id) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in changing)}",
            *columns.values(),
        )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise StoreError(
                f"The review data could not be read or saved ({error}); check its disk and try again."
            ) from error


def new_uid() -> str:
    return uuid.uuid4().hex
