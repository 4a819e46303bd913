"""Which file of the backup holds each record."""

from collections.abc import Iterable

from factify.review.records import Record
from factify.review.store.database import Database

_WAITING = "SELECT seq FROM copies WHERE file IS NULL"


class Copies:
    def __init__(self, database: Database) -> None:
        self._database = database

    def waiting(self) -> int:
        """How many records are not in the backup yet."""
        return int(self._database.value("SELECT count(*) FROM copies WHERE file IS NULL"))

    def oldest(self, most: int) -> list[Record]:
        """Records that wait, in the order they were made."""
        return self._database.records(f"seq IN ({_WAITING} ORDER BY seq LIMIT ?) ORDER BY seq", most)

    def urgent(self, most: int) -> list[Record]:
        """Up to `most` waiting records of people's work, with the waiting records of the items that they are about.

        Decisions that came in a table are left to `oldest`, since a large import would crowd out those made by hand.
        """
        by_hand = self._database.query_aside(
            """SELECT seq, item FROM copies CROSS JOIN records USING (seq)
               WHERE file IS NULL AND (reviewer != '' OR kind IN ('model', 'choice'))
               AND json_extract(body, '$.order') IS NOT 'import' ORDER BY seq LIMIT ?""",
            most,
        )
        still_waits = "(SELECT file FROM copies WHERE copies.seq = records.seq) IS NULL"
        records = [record for seq, item in by_hand if not item for record in self._database.records("seq = ?", seq)]
        for item in dict.fromkeys(item for _, item in by_hand if item):
            records += self._database.records(f"item = ? AND {still_waits} ORDER BY seq", item)
        return records

    def files(self) -> dict[str, int]:
        """The backup's record files that the store knows, each with how many records it is relied on for."""
        rows = self._database.query("SELECT file, count(*) FROM copies WHERE file IS NOT NULL GROUP BY file")
        return {row[0]: row[1] for row in rows}

    def records_in(self, file: str) -> list[Record]:
        return self._database.records("seq IN (SELECT seq FROM copies WHERE file = ?) ORDER BY seq", file)

    def mark(self, records: Iterable[Record], file: str) -> None:
        """Notes that the backup's `file` holds these records of the store."""
        with self._database.transaction():
            for record in records:
                self._database.query(
                    "UPDATE copies SET file = ? WHERE seq = (SELECT seq FROM records WHERE uid = ?)", file, record.uid
                )

    def forget(self, file: str) -> None:
        """The backup has lost `file`, so its records wait to be copied again."""
        self._database.query("UPDATE copies SET file = NULL WHERE file = ?", file)
