"""Questions about all the items. None of them delays a decision."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields

from factify.review.store.database import Database
from factify.review.store.index import folded


@dataclass(frozen=True)
class Listed:
    """An item's line in a list."""

    id: str
    name: str
    excerpt: str
    status: str
    label: str
    proposed: str
    confidence: float
    origin: str


@dataclass(frozen=True)
class Wanted:
    """An item must meet all that is given. A label is the reviewers' or, until there is one, that under review."""

    name: str = ""
    words: Sequence[str] = ()
    statuses: Sequence[str] = ()
    labels: Sequence[str] = ()


class Survey:
    def __init__(self, database: Database) -> None:
        self._database = database

    def label_counts(self) -> list[tuple[str, str, int]]:
        """For each reviewers' label (or none) and label under review, the items. Disagreements are left out."""
        rows = self._database.query_aside(
            "SELECT label, proposed, count(*) FROM items WHERE status != 'conflict' GROUP BY 1, 2"
        )
        return [(row[0], row[1], row[2]) for row in rows]

    def opinions(self) -> list[list[str]]:
        """The labels of each item that has two or more independent ones."""
        return [
            json.loads(votes)
            for (votes,) in self._database.query_aside("SELECT votes FROM items WHERE votes LIKE '%,%'")
        ]

    def audit(self) -> tuple[int, int]:
        """How many randomly drawn labels reviewers confirmed, and out of how many.

        The queue removes the doubtful items first, so only audited items as sure as those that remain stand for them,
        and only those audited since the model last changed.
        """
        [(right, total)] = self._database.query_aside(
            """SELECT total(label = proposed), count(*) FROM items WHERE label != ''
               AND audited_at > coalesce((SELECT max(at) FROM records WHERE kind = 'choice'), 0)
               AND confidence >= (SELECT min(confidence) FROM items WHERE status = 'open' AND skipped_by = '[]')"""
        )
        return int(right), total

    def find(self, wanted: Wanted, first: int, most: int) -> list[Listed]:
        conditions, values = ["true"], []
        if wanted.name:
            conditions.append("folded_name = ?")
            values.append(folded(wanted.name))
        for column, choices in (("status", wanted.statuses), ("iif(label = '', proposed, label)", wanted.labels)):
            if choices:
                conditions.append(f"{column} IN (SELECT value FROM json_each(?))")
                values.append(json.dumps(list(choices)))
        for word in map(folded, wanted.words):
            conditions.append("(number IN (SELECT rowid FROM words WHERE words MATCH ?) OR instr(folded_notes, ?))")
            values += [_phrase(word), word]
        columns = ", ".join(field.name for field in fields(Listed))
        sql = f"SELECT {columns} FROM items WHERE {' AND '.join(conditions)} ORDER BY added_at LIMIT ? OFFSET ?"
        return [Listed(*row) for row in self._database.query_aside(sql, *values, most, first)]


def _phrase(word: str) -> str:
    """Quoted, so that nothing typed is an operator. A word may be the start of a longer one, but 2 is not 2024."""
    quoted = '"' + word.replace('"', '""').replace("\0", " ") + '"'
    return quoted if word[-1:].isdigit() else f"{quoted}*"
