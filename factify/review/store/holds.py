"""Which items are free for a reviewer, and who holds which."""

import time
from dataclasses import astuple, dataclass

from factify.labels import LABELS
from factify.review.store.database import Database

_SKIPPED = "skipped_by != '[]' AND EXISTS (SELECT 1 FROM json_each(skipped_by) WHERE value = :reviewer)"
_UNSKIPPED = f"NOT ({_SKIPPED})"
_HELD = "id IN (SELECT item FROM holds WHERE reviewer != :reviewer AND until > :now)"
_WANTS_SECOND = "only_voter != '' AND second_draw < :share"
_SECOND_FOR_ME = f"{_WANTS_SECOND} AND only_voter != :reviewer"
_FEWEST_SKIPS = "json_array_length(skipped_by)"
# Each pool's condition, and the order in which it is served.
_POOLS = {
    "doubt": (f"status = 'open' AND {_UNSKIPPED}", "confidence"),
    "random": (f"status = 'open' AND {_UNSKIPPED}", "draw"),
    "second opinion": (f"{_SECOND_FOR_ME} AND {_UNSKIPPED}", "second_draw"),
    "flagged": (f"status = 'flagged' AND {_UNSKIPPED}", "confidence"),
    "conflicts": (f"status = 'conflict' AND {_UNSKIPPED}", "confidence"),
    "skipped": (f"status = 'open' AND {_SKIPPED}", _FEWEST_SKIPS),
    "skipped second opinion": (f"{_SECOND_FOR_ME} AND {_SKIPPED}", _FEWEST_SKIPS),
    "skipped flagged": (f"status = 'flagged' AND {_SKIPPED}", f"{_FEWEST_SKIPS}, confidence"),
    "skipped conflicts": (f"status = 'conflict' AND {_SKIPPED}", f"{_FEWEST_SKIPS}, confidence"),
    **{label: (f"status = 'open' AND proposed = '{label}' AND {_UNSKIPPED}", "confidence") for label in LABELS},
}


@dataclass(frozen=True)
class Hold:
    """`settles` says that the reviewer was shown other people's labels, which their own then replaces."""

    reviewer: str
    item: str
    ticket: str
    order: str
    settles: bool
    until: float


@dataclass(frozen=True)
class OutOfReach:
    """How many items a reviewer is not served, for each reason."""

    held_by_others: int
    skipped: int
    awaiting_second: int


class Holds:
    """`share` is always the share of the items that get a second opinion."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def first_free(self, pool: str, reviewer: str, share: float) -> str | None:
        condition, sort = _POOLS[pool]
        sql = f"SELECT id FROM items WHERE {condition} AND NOT {_HELD} ORDER BY {sort} LIMIT 1"
        return self._database.value(sql, reviewer=reviewer, now=time.time(), share=share)

    def out_of_reach(self, reviewer: str, share: float) -> OutOfReach:
        def count(condition: str) -> int:
            sql = f"SELECT count(*) FROM items WHERE {condition}"
            return int(self._database.query_aside(sql, reviewer=reviewer, now=time.time(), share=share)[0][0])

        return OutOfReach(
            held_by_others=count(f"{_HELD} AND (status != 'done' OR {_WANTS_SECOND})"),
            skipped=count(_POOLS["skipped"][0]) + count(_POOLS["skipped second opinion"][0]),
            awaiting_second=count(_WANTS_SECOND),
        )

    def other_holder(self, item: str, reviewer: str) -> str | None:
        sql = "SELECT reviewer FROM holds WHERE item = ? AND reviewer != ? AND until > ?"
        return self._database.value(sql, item, reviewer, time.time())

    def find(self, reviewer: str, ticket: str) -> Hold | None:
        rows = self._database.query("SELECT * FROM holds WHERE reviewer = ? AND ticket = ?", reviewer, ticket)
        return Hold(*rows[0]) if rows else None

    def take(self, hold: Hold) -> None:
        """Ends the reviewer's last hold, and any abandoned one on the item."""
        self._database.query("DELETE FROM holds WHERE item = ? OR reviewer = ?", hold.item, hold.reviewer)
        self._database.query("INSERT INTO holds VALUES (?, ?, ?, ?, ?, ?)", *astuple(hold))

    def extend(self, reviewer: str, ticket: str, until: float) -> None:
        self._database.query("UPDATE holds SET until = ? WHERE reviewer = ? AND ticket = ?", until, reviewer, ticket)

    def release(self, reviewer: str) -> None:
        self._database.query("DELETE FROM holds WHERE reviewer = ?", reviewer)
