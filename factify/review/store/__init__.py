"""The review store: a log of records in SQLite, with pictures beside it. All of review's SQL is in this folder."""

import json
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from factify.review.identity import Content, lookup_keys
from factify.review.item import STATUSES, Item, replay
from factify.review.records import FORMAT_VERSION, IMPORT_ORDER, Record, new_uid, undo_uid
from factify.review.store.copies import Copies
from factify.review.store.database import Database, StoreError, store_errors
from factify.review.store.files import Files
from factify.review.store.holds import Holds
from factify.review.store.index import index_item
from factify.review.store.survey import Survey

__all__ = ["DATABASE", "Store", "StoreError", "copy_of_store", "new_uid", "peek"]

DATABASE = "review.sqlite3"
_RECORDS_AT_ONCE = 500


class Store:
    """Safe to share between threads, and to open from several processes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with store_errors():
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._database = database = Database(folder / DATABASE)
        self.copies, self.holds = Copies(database), Holds(database)
        self.files, self.survey = Files(folder), Survey(database)
        try:
            self._make_or_upgrade()
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def transaction(self) -> AbstractContextManager[None]:
        """All of it is on disk when the block ends, or none of it. A block inside another joins that one."""
        return self._database.transaction()

    def append(self, records: Iterable[Record], copied_in: str | None = None) -> None:
        """Adds the records that are not there yet. `copied_in` names the backup file that they came from."""
        with self.transaction():
            touched: dict[str, None] = {}
            for record in records:
                if seq := self._insert(record):
                    self._database.query("INSERT INTO copies VALUES (?, ?)", seq, copied_in)
                    touched[record.item] = None
                elif copied_in:
                    self.copies.mark([record], copied_in)
            self._index(filter(None, touched))

    def is_empty(self) -> bool:
        return self._database.value("SELECT 1 FROM records LIMIT 1") is None

    def record(self, uid: str) -> Record | None:
        return next(iter(self._database.records("uid = ?", uid)), None)

    def records_of_kind(self, kind: str) -> list[Record]:
        """Oldest first."""
        return self._database.records("kind = ? ORDER BY at", kind)

    def last_decision(self, reviewer: str) -> Record | None:
        """The latest that the reviewer made here and has not undone."""
        condition = """kind = 'decision' AND reviewer = ? AND json_extract(body, '$.order') != ?
            AND NOT EXISTS (SELECT 1 FROM records AS undo WHERE undo.uid = ? || records.uid) ORDER BY at DESC LIMIT 1"""
        return next(iter(self._database.records(condition, reviewer, IMPORT_ORDER, undo_uid(""))), None)

    def file_names(self) -> list[str]:
        """Every picture and model file that a record names, oldest first."""
        names: dict[str, None] = {}
        for start in range(0, self._database.value("SELECT max(seq) FROM records") or 0, _RECORDS_AT_ONCE):
            records = self._database.records("seq > ? AND seq <= ? ORDER BY seq", start, start + _RECORDS_AT_ONCE)
            names |= dict.fromkeys(name for record in records for name in record.files)
        return list(names)

    def totals(self) -> dict[str, int]:
        """The number of items in each status."""
        rows = self._database.query("SELECT status, count FROM totals")
        return dict.fromkeys(STATUSES, 0) | {row["status"]: row["count"] for row in rows}

    def item(self, item_id: str) -> Item | None:
        return replay(self._database.records("item = ? ORDER BY at, uid", item_id))

    def items(self, ids: Iterable[str] | None = None) -> Iterator[Item]:
        """Those of `ids`, or else all in the order of their import."""
        return filter(None, map(self.item, self._ids("true") if ids is None else ids))

    def items_like(self, content: Content) -> list[Item]:
        """The items that `content` may be."""
        condition = "number IN (SELECT number FROM lookup WHERE key IN (SELECT value FROM json_each(?)))"
        return list(self.items(self._ids(condition, json.dumps(list(lookup_keys(content))))))

    def reviewed_ids(self) -> list[str]:
        return self._ids("label != ''")

    def surer_ids(self, most: int) -> list[str]:
        """A random sample of the surer half of the unreviewed labels."""
        half = self._database.value("SELECT count(*) / 2 FROM items WHERE status = 'open' AND NOT withheld")
        surer = "SELECT id, draw FROM items WHERE status = 'open' AND NOT withheld ORDER BY confidence DESC LIMIT ?"
        return self._ids(f"id IN (SELECT id FROM ({surer}) ORDER BY draw LIMIT ?)", half, most)

    def ids_not_judged_by(self, model: str) -> list[str]:
        """The unreviewed items whose latest verdict is not that model's."""
        return self._ids("status != 'conflict' AND label = '' AND judged_by != ?", model)

    def _ids(self, condition: str, *values: object) -> list[str]:
        return [
            row[0] for row in self._database.query(f"SELECT id FROM items WHERE {condition} ORDER BY added_at", *values)
        ]

    def _insert(self, record: Record) -> int | None:
        # Later than every record, even if the clock was set back.
        at = record.at or max(time.time(), (self._database.value("SELECT max(at) FROM records") or 0) + 1e-5)
        values = (
            record.uid,
            record.kind,
            record.item,
            record.reviewer,
            at,
            json.dumps(record.body, ensure_ascii=False),
        )
        sql = "INSERT OR IGNORE INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING seq"
        return self._database.value(sql, *values)

    def _index(self, ids: Iterable[str]) -> None:
        for item in self.items(ids):
            index_item(self._database, item)

    def _make_or_upgrade(self) -> None:
        """No format changes a record, so an upgrade only derives the rest again. It happens whole or not at all."""
        database = self._database
        version = database.value("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise StoreError(
                f'The review data in "{self.folder}" was written by a newer Factify Studio; upgrade to open it.'
            )
        database.query("PRAGMA journal_mode = WAL")
        database.query("PRAGMA synchronous = FULL")
        if version == FORMAT_VERSION:
            return
        with self.transaction():
            # Another process may have done it while this one waited.
            if database.value("PRAGMA user_version") == FORMAT_VERSION:
                return
            for script in ("records.sql", "index.sql"):
                database.run_script(Path(__file__).with_name(script).read_text(encoding="utf-8"))
            self._index(row[0] for row in database.query("SELECT uid FROM records WHERE kind = 'item' ORDER BY seq"))
            database.query(f"PRAGMA user_version = {FORMAT_VERSION}")


def peek(folder: Path, kind: str) -> list[Record]:
    """The records of one kind, oldest first, read without making, upgrading or locking the store."""
    if not (folder / DATABASE).is_file():
        return []
    with closing(Database(folder / DATABASE, read_only=True)) as database:
        return database.records("kind = ? ORDER BY at", kind) if database.value("PRAGMA user_version") else []


@contextmanager
def copy_of_store(folder: Path, scratch: Path) -> Iterator[Store]:
    """A store to read from, for a `folder` that cannot be written. SQLite must write even to read, so it is copied."""
    with tempfile.TemporaryDirectory(dir=scratch, prefix=".factify-") as copy:
        with store_errors():
            # The latest decisions may be in the log alone.
            for name in (DATABASE, f"{DATABASE}-wal"):
                if (folder / name).exists():
                    shutil.copyfile(folder / name, Path(copy) / name)
        with closing(Store(Path(copy))) as store:
            store.files = Files(folder)
            yield store
