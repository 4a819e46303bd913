"""The connection to SQLite. Only the modules of this folder use it."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from factify.errors import FactifyError
from factify.review.records import Record

WAIT_SECONDS = 30


class StoreError(FactifyError):
    """The store or its backup cannot be read or written."""


@contextmanager
def store_errors() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise StoreError(
            f"The review data could not be read or saved ({error}); check its disk and try again."
        ) from error


class Database:
    """One connection, which threads take in turn."""

    def __init__(self, path: Path, read_only: bool = False) -> None:
        self.path = path
        self._lock = threading.RLock()
        address = f"{path.absolute().as_uri()}?mode={'ro' if read_only else 'rwc'}"
        with store_errors():
            self._connection = sqlite3.connect(
                address, timeout=WAIT_SECONDS, uri=True, check_same_thread=False, isolation_level=None
            )
        self._connection.row_factory = sqlite3.Row

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def query(self, sql: str, *values: object, **named: object) -> list[sqlite3.Row]:
        with self._lock, store_errors():
            return self._connection.execute(sql, named or values).fetchall()

    def query_aside(self, sql: str, *values: object, **named: object) -> list[sqlite3.Row]:
        """For a read that may be slow. It has a connection of its own, so it sees only what is committed."""
        with closing(Database(self.path, read_only=True)) as aside:
            return aside.query(sql, *values, **named)

    def value(self, sql: str, *values: object, **named: object) -> Any:
        rows = self.query(sql, *values, **named)
        return rows[0][0] if rows else None

    def records(self, condition: str, *values: object) -> list[Record]:
        rows = self.query(f"SELECT uid, kind, item, reviewer, body, at FROM records WHERE {condition}", *values)
        return [Record(**dict(row) | {"body": json.loads(row["body"])}) for row in rows]

    def run_script(self, script: str) -> None:
        """Statement by statement, since sqlite3's own way would commit the transaction that is open."""
        statement = ""
        for line in script.splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                self.query(statement)
                statement = ""

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, store_errors():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield
