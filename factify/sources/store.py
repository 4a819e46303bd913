"""The library's SQLite file. A source is stored whole or not at all."""

import json
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from factify.errors import FactifyError
from factify.inputs.source import Source
from factify.sources.passages import stems, under_title

# Raise this with any change to the schema, the embedder, the stems or the pictures' vocabulary.
FORMAT_VERSION = 1
FILE_NAME = "library.sqlite3"
WAIT_SECONDS = 30
FACTS = ("id", "title", "url", "date", "rating", "fact_check")
_FACTS = ", ".join(FACTS)
AMONG = "IN (SELECT value FROM json_each(?))"


class LibraryError(FactifyError):
    """The library cannot be read or written."""


@dataclass(frozen=True)
class Entry:
    """A source with all that is slow to work out. Its picture, if any, is a JPEG."""

    source: Source
    fingerprint: str
    passages: list[str]
    # In 8 bits, for as many of the first passages as were embedded.
    vectors: list[bytes]
    landmarks: bytes = b""


class Store:
    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        with self._errors():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._sql = sqlite3.connect(path, timeout=WAIT_SECONDS, check_same_thread=False, isolation_level=None)
        self._sql.row_factory = sqlite3.Row
        if self.value("PRAGMA user_version") > FORMAT_VERSION:
            raise LibraryError(f'The library "{path}" was written by a newer Factify Studio; upgrade to open it.')
        for setting in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON"):
            self.rows(f"PRAGMA {setting}")
        if not self.value("PRAGMA user_version"):
            self._create()

    def close(self) -> None:
        with self._lock:
            self._sql.close()

    def rows(self, sql: str, *values: object) -> list[sqlite3.Row]:
        """A list among `values` is for AMONG."""
        with self._lock, self._errors():
            return self._sql.execute(sql, [json.dumps(v) if isinstance(v, list) else v for v in values]).fetchall()

    def mapping(self, sql: str, *values: object) -> dict[Any, Any]:
        """From the first of two columns to the second."""
        return {row[0]: row[1] for row in self.rows(sql, *values)}

    def value(self, sql: str, *values: object) -> Any:
        return next((row[0] for row in self.rows(sql, *values)), None)

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._lock, self._errors():
            self._sql.execute("BEGIN IMMEDIATE")
            with self._sql:
                yield

    def total(self, name: str) -> int:
        return self.value(f"SELECT {name} FROM totals")

    def fingerprint(self, id: str) -> str | None:
        return self.value("SELECT fingerprint FROM sources WHERE id = ?", id)

    def source(self, number: int) -> Source | None:
        found = self.rows(
            f"SELECT {_FACTS}, document, jpeg AS document_image "
            "FROM sources LEFT JOIN pictures ON source = number WHERE number = ?",
            number,
        )
        return _source(found[0]) if found else None

    def number_of(self, id: str) -> int | None:
        return self.value("SELECT number FROM sources WHERE id = ?", id)

    def ids_from(self, prefix: str) -> list[str]:
        return [id for (id,) in self.rows("SELECT id FROM sources WHERE id >= ?1 AND id < ?1 || char(1114111)", prefix)]

    def newest(self, count: int, skip: int) -> list[int]:
        return [row[0] for row in self.rows("SELECT number FROM sources ORDER BY 1 DESC LIMIT ? OFFSET ?", count, skip)]

    def numbers(self) -> list[int]:
        return [row[0] for row in self.rows("SELECT number FROM sources ORDER BY 1")]

    def entry(self, id: str) -> Entry | None:
        with self._lock:
            number = self.number_of(id)
            if number is None or (source := self.source(number)) is None:
                return None
            passages = self.rows(
                "SELECT text, vector FROM passages JOIN passage_contents ON passage = number "
                "WHERE source = ? ORDER BY number",
                number,
            )
            return Entry(
                source,
                self.fingerprint(id) or "",
                [text for text, _ in passages],
                [vector for _, vector in passages if vector],
                self.value("SELECT landmarks FROM pictures WHERE source = ?", number) or b"",
            )

    def save(self, entries: Sequence[Entry]) -> None:
        with self.writing():
            self.replace(entries)
            for entry in entries:
                self._note_change(entry.source.id)

    def remove(self, ids: Iterable[str]) -> int:
        with self.writing():
            removed = [id for id in ids if self.drop(id)]
            for id in removed:
                self._note_change(id)
        return len(removed)

    def replace(self, entries: Sequence[Entry]) -> None:
        """Within `writing`."""
        texts = [under_title(entry.source.title, passage) for entry in entries for passage in entry.passages]
        stemmed = stems(texts)
        each = iter(stemmed)
        self._count_stems(stemmed, 1)
        for entry in entries:
            self.drop(entry.source.id)
            number = self._insert_source(entry)
            for place, text in enumerate(entry.passages):
                vector = entry.vectors[place] if place < len(entry.vectors) else None
                self._insert_passage(number, text, vector, next(each))
        self.rows("UPDATE totals SET sources = sources + ?, passages = passages + ?", len(entries), len(texts))

    def drop(self, id: str) -> bool:
        """Within `writing`."""
        if (number := self.number_of(id)) is None:
            return False
        its_passages = "rowid IN (SELECT number FROM passages WHERE source = ?)"
        stemmed = [row[0].split(" ") for row in self.rows(f"SELECT stems FROM words WHERE {its_passages}", number)]
        self._count_stems(stemmed, -1)
        self.rows(f"DELETE FROM words WHERE {its_passages}", number)
        self.rows("DELETE FROM sources WHERE number = ?", number)
        self.rows(
            "UPDATE totals SET sources = sources - 1, passages = passages - ?1, dropped = dropped + ?1", len(stemmed)
        )
        return True

    def _insert_source(self, entry: Entry) -> int | None:
        values = [entry.fingerprint, *(getattr(entry.source, name) for name in (*FACTS, "document"))]
        number = self._sql.execute(
            f"INSERT INTO sources (fingerprint, {_FACTS}, document) VALUES ({', '.join('?' * len(values))})", values
        ).lastrowid
        if entry.source.document_image:
            self.rows("INSERT INTO pictures VALUES (?, ?, ?)", number, entry.landmarks, entry.source.document_image)
        return number

    def _insert_passage(self, source: int | None, text: str, vector: bytes | None, stemmed: list[str]) -> None:
        signs = signs_of(np.frombuffer(vector, np.int8)).tobytes() if vector else None
        number = self._sql.execute("INSERT INTO passages (source, signs) VALUES (?, ?)", (source, signs)).lastrowid
        self.rows("INSERT INTO passage_contents VALUES (?, ?, ?)", number, vector, text)
        self.rows("INSERT INTO words (rowid, stems) VALUES (?, ?)", number, " ".join(stemmed))

    def _count_stems(self, stemmed: Sequence[list[str]], step: int) -> None:
        counts = Counter(stem for passage in stemmed for stem in set(passage) if stem)
        self._sql.executemany(
            "INSERT INTO stem_counts VALUES (?1, ?2) ON CONFLICT (stem) DO UPDATE SET passages = passages + ?2",
            ((stem, step * count) for stem, count in sorted(counts.items())),
        )
        if step < 0:
            self.rows(f"DELETE FROM stem_counts WHERE passages = 0 AND stem {AMONG}", list(counts))

    def release_parcel_of(self, id: str) -> None:
        """The rest of its parcel is copied again, so that the parcel, and the old text in it, can be deleted."""
        self.rows("UPDATE changes SET parcel = NULL WHERE parcel = (SELECT parcel FROM changes WHERE id = ?)", id)

    def _note_change(self, id: str) -> None:
        self.release_parcel_of(id)
        self.rows(
            "INSERT INTO changes VALUES (?1, ?2, NULL) ON CONFLICT (id) DO UPDATE SET at = max(?2, at + 1)",
            id,
            time.time_ns(),
        )

    def _create(self) -> None:
        schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
        with self.writing():
            # Another process may have got here first.
            if not self.value("PRAGMA user_version"):
                for statement in [*schema.split(";\n"), f"PRAGMA user_version = {FORMAT_VERSION}"]:
                    self.rows(statement)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise LibraryError(
                f"The library could not be read or saved ({error}); check its folder and disk."
            ) from error


def signs_of(vector: np.ndarray) -> np.ndarray:
    return np.packbits(vector > 0).view(np.uint64)


def _source(row: sqlite3.Row) -> Source:
    source = Source(**dict(row))
    return source if source.fact_check is None else replace(source, fact_check=bool(source.fact_check))
