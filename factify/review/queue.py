"""Hands items to reviewers, one each, and takes their decisions."""

import time
from dataclasses import dataclass

from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.pair import encodable
from factify.labels import LABELS
from factify.review.records import Record, undo_uid
from factify.review.store import Item, Store, new_uid

HOLD_SECONDS = 600
_UNSKIPPED = "NOT EXISTS (SELECT 1 FROM json_each(skipped_by) WHERE value = ?1)"
_FREE = "id NOT IN (SELECT item FROM holds WHERE reviewer != ?1 AND until > ?2)"
_SECOND = "only_voter != '' AND second_draw < ?3"


@dataclass(frozen=True)
class Order:
    title: str
    condition: str
    sort: str = "confidence"


ORDERS = {
    "doubt": Order("Most likely wrong first", "status = 'open'"),
    "random": Order("At random (audit)", "status = 'open'", "draw"),
    "flagged": Order("Flagged", "status = 'flagged'"),
    "conflicts": Order("Disagreements to settle", "status = 'conflict'"),
    "skipped": Order("Skipped by me", "status = 'open' AND skipped_by != '[]'"),
    **{label: Order(f"Model says {label}", f"status = 'open' AND model_label = '{label}'") for label in LABELS},
}
# How an item came on screen when no order served it.
OPENED, SECOND_OPINION = "opened", "second opinion"


class StaleError(InputError):
    """The page that sent a decision no longer has that item."""


@dataclass(frozen=True)
class Assignment:
    item: Item
    ticket: str
    order: str


@dataclass(frozen=True)
class Queue:
    store: Store
    second_opinion_share: float = 0.0

    def next(self, reviewer: str, order: str = "doubt") -> Assignment | None:
        """Lets go of what the reviewer held, and holds the next item for them."""
        if order not in ORDERS:
            raise InputError(f'The order "{order[:40]}" is not one of {", ".join(ORDERS)}.')
        wanted = ORDERS[order]
        skips = f"NOT {_UNSKIPPED}" if order == "skipped" else _UNSKIPPED
        # A flag or a conflict that was skipped goes to the back, since no other order would bring it up again.
        choices = [(order, f"{wanted.condition} AND {skips}", wanted.sort)]
        if order in ("flagged", "conflicts"):
            choices.append((order, wanted.condition, f"json_array_length(skipped_by), {wanted.sort}"))
        if order == "doubt":
            choices.insert(0, (SECOND_OPINION, f"{_SECOND} AND only_voter != ?1 AND {_UNSKIPPED}", "second_draw"))
        if order == "skipped":
            choices = [(order, choices[0][1], "json_array_length(skipped_by)")]
            choices.append(
                (SECOND_OPINION, f"{_SECOND} AND only_voter != ?1 AND {skips}", "json_array_length(skipped_by)")
            )
        with self.store.transaction():
            self.store.query("DELETE FROM holds WHERE reviewer = ?", reviewer)
            for name, condition, sort in choices:
                if item_id := self._select("id", f"{condition} AND {_FREE} ORDER BY {sort} LIMIT 1", reviewer):
                    return self._hold(reviewer, item_id, name)
        return None

    def open(self, reviewer: str, item_id: str) -> Assignment:
        with self.store.transaction():
            return self._hold(reviewer, item_id, OPENED)

    def keep(self, reviewer: str, ticket: str) -> None:
        """The reviewer is still reading."""
        until = time.time() + HOLD_SECONDS
        self.store.query("UPDATE holds SET until = ? WHERE reviewer = ? AND ticket = ?", until, reviewer, ticket)

    def decide(self, reviewer: str, ticket: str, action: str, label: str = "", note: str = "") -> None:
        """Records label, skip or flag for the item that `ticket` showed. Sending it twice records it once."""
        if action not in ("label", "skip", "flag") or label not in (LABELS if action == "label" else ("",)):
            raise InputError(f"The decision must be skip, flag, or label with one of {', '.join(LABELS)}.")
        if len(note) > limits.NOTE_CHARACTERS:
            raise InputError(
                f"The note has {len(note):,} characters; shorten it to {limits.NOTE_CHARACTERS:,} or fewer."
            )
        with self.store.transaction():
            holds = self.store.query("SELECT * FROM holds WHERE reviewer = ? AND ticket = ?", reviewer, ticket)
            if not holds:
                sent = self.store.records("uid = ? AND reviewer = ?", ticket, reviewer)
                if sent and sent[0].body["label"] == label and (label or sent[0].body["action"] == action):
                    return
                raise StaleError("This page was out of date, so that key saved nothing; here is your current item.")
            # Only someone who was shown the disagreement can settle it.
            settles = action == "label" and holds[0]["status"] == "conflict"
            body = {
                "action": "settle" if settles else action,
                "label": label,
                "note": encodable(note),
                "order": holds[0]["order_name"],
            }
            self.store.append([Record(ticket, "decision", holds[0]["item"], reviewer, body)])
            self.store.query("DELETE FROM holds WHERE reviewer = ?", reviewer)

    def undo(self, reviewer: str) -> Assignment:
        """Takes back the reviewer's last decision that still stands, and shows its item again."""
        stands = f"NOT EXISTS (SELECT 1 FROM records AS undo WHERE undo.uid = '{undo_uid('')}' || records.uid)"
        with self.store.transaction():
            last = self.store.records(
                f"kind = 'decision' AND reviewer = ? AND {stands} ORDER BY at DESC LIMIT 1", reviewer
            )
            if not last:
                raise InputError("You have no decision left to undo.")
            self.store.append([Record(undo_uid(last[0].uid), "undo", last[0].item, reviewer)])
            return self._hold(reviewer, last[0].item, last[0].body["order"])

    def why_empty(self, reviewer: str, order: str) -> str:
        totals = self.store.totals()
        held = self._select("count(*)", f"NOT {_FREE} AND (status != 'done' OR {_SECOND})", reviewer)
        skipped = self._select(
            "count(*)",
            f"skipped_by != '[]' AND (status = 'open' OR {_SECOND} AND only_voter != ?1) AND NOT {_UNSKIPPED}",
            reviewer,
        )
        left = {
            "held by other reviewers, to come back if abandoned": held,
            "skipped by you": skipped,
            "open under another order": 0 if order in ("doubt", "random") else totals["open"],
            "flagged": totals["flagged"],
            "with a disagreement to settle": totals["conflict"],
            "waiting for a second opinion": self._select("count(*)", _SECOND, reviewer),
        }
        reasons = [f"{count:,} {reason}" for reason, count in left.items() if count]
        if reasons:
            return f"Nothing for you here just now. Items left: {'; '.join(reasons)}."
        return "All done: every item has a reviewer's label." if totals["done"] else "There are no items yet."

    def _select(self, what: str, rest: str, reviewer: str) -> str:
        sql = f"SELECT {what} FROM items WHERE ?3 IS NOT NULL AND {rest}"
        return self.store.value(sql, reviewer, time.time(), self.second_opinion_share)

    def _hold(self, reviewer: str, item_id: str, order: str) -> Assignment:
        if not (item := self.store.item(item_id)):
            raise InputError("That item is not in the store; search again.")
        ticket, now = new_uid(), time.time()
        self.store.query("DELETE FROM holds WHERE item = ? AND until <= ?", item_id, now)
        values = (reviewer, item_id, ticket, order, item.standing.status, now + HOLD_SECONDS)
        self.store.query("INSERT OR REPLACE INTO holds VALUES (?, ?, ?, ?, ?, ?)", *values)
        return Assignment(item, ticket, order)
