"""The review store: a log of records in SQLite, with pictures beside it."""

import json
import sqlite3
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from factify.review.records import FORMAT_VERSION, Record, Standing, digest, in_force, standing
from factify.review.store.copies import Copies
from factify.review.store.database import Database, StoreError, store_errors
from factify.review.store.files import Files

__all__ = ["Item", "Store", "StoreError", "last_choice_in", "new_uid"]

DATABASE = "review.sqlite3"
EXCERPT_CHARACTERS = 300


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
        with store_errors():
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._database = database = Database(folder / DATABASE)
        self.copies, self.files = Copies(database), Files(folder)
        version = database.value("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise StoreError(
                f'The review data in "{folder}" was written by a newer Factify Studio; upgrade to open it.'
            )
        database.query("PRAGMA journal_mode = WAL")
        database.query("PRAGMA synchronous = FULL")
        if not version:
            with database.transaction():
                database.run_script((Path(__file__).parents[1] / "schema.sql").read_text(encoding="utf-8"))
                database.query(f"PRAGMA user_version = {FORMAT_VERSION}")

    def close(self) -> None:
        self._database.close()

    def query(self, sql: str, *values: object) -> list[sqlite3.Row]:
        return self._database.query(sql, *values)

    def value(self, sql: str, *values: object) -> Any:
        return self._database.value(sql, *values)

    def transaction(self) -> AbstractContextManager[None]:
        """All of it is on disk when the block ends, or none of it. A block inside another joins that one."""
        return self._database.transaction()

    def is_empty(self) -> bool:
        return self._database.value("SELECT 1 FROM records LIMIT 1") is None

    def records_of_kind(self, kind: str) -> list[Record]:
        """Oldest first."""
        return self._database.records("kind = ? ORDER BY at", kind)

    def file_names(self) -> list[str]:
        """Every picture and model file that a record names, oldest first."""
        names: dict[str, None] = {}
        for start in range(0, self._database.value("SELECT max(seq) FROM records") or 0, 500):
            records = self._database.records("seq > ?1 AND seq <= ?1 + 500 ORDER BY seq", start)
            names |= dict.fromkeys(name for record in records for name in record.files)
        return list(names)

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
        return self._database.records(condition, *values)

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

    def keep_file(self, name: str, data: bytes) -> None:
        self.files.keep(name, data)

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


def new_uid() -> str:
    return uuid.uuid4().hex


def last_choice_in(folder: Path) -> Record | None:
    """The latest choice of model, read without making, upgrading or locking the store."""
    if not (folder / DATABASE).is_file():
        return None
    with closing(Database(folder / DATABASE, read_only=True)) as database:
        if not database.value("PRAGMA user_version"):
            return None
        return next(iter(database.records("kind = 'choice' ORDER BY at DESC LIMIT 1")), None)
