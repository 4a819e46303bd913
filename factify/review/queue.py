"""Hands items to reviewers, one each, and takes their decisions."""

import time
from dataclasses import dataclass, replace

from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.pair import encodable
from factify.labels import LABELS
from factify.review.item import Item
from factify.review.records import Record, decision, new_uid, undo_uid
from factify.review.store import Store
from factify.review.store.holds import Hold
from factify.wording import label_in_words

HOLD_SECONDS = 600
# How an item came on screen when no order served it.
OPENED, SECOND_OPINION = "opened", "second opinion"


@dataclass(frozen=True)
class Order:
    """It serves from the first of its pools that has a free item."""

    title: str
    pools: tuple[str, ...]


ORDERS = {
    "doubt": Order("Most likely wrong first", (SECOND_OPINION, "doubt")),
    "random": Order("At random (audit)", ("random",)),
    # A flag or a conflict that was skipped goes to the back, since no other order would bring it up again.
    "flagged": Order("Flagged", ("flagged", "skipped flagged")),
    "conflicts": Order("Disagreements to settle", ("conflicts", "skipped conflicts")),
    "skipped": Order("Skipped by me", ("skipped", f"skipped {SECOND_OPINION}")),
    **{label: Order(f"Labelled: {label_in_words(label)}", (label,)) for label in LABELS},
}


class StaleError(InputError):
    """The page that sent a decision no longer has that item."""


@dataclass(frozen=True)
class Assignment:
    """An item for a reviewer's screen. While a colleague is its `holder`, it has no ticket and can only be read."""

    item: Item
    order: str
    ticket: str = ""
    holder: str = ""
    # The note of the decision that was just undone.
    note: str = ""

    @property
    def shows_opinions(self) -> bool:
        """A second opinion must not see the first."""
        return self.order == OPENED or self.item.standing.status in ("conflict", "flagged")


@dataclass(frozen=True)
class Queue:
    store: Store
    second_opinion_share: float = 0.0

    def next(self, reviewer: str, order: str = "doubt") -> Assignment | None:
        """Lets go of what the reviewer held, and holds the next item for them."""
        if order not in ORDERS:
            raise InputError(f'The order "{order[:40]}" is not one of {", ".join(ORDERS)}.')
        with self.store.transaction():
            self.store.holds.release(reviewer)
            for pool in ORDERS[order].pools:
                if item_id := self.store.holds.first_free(pool, reviewer, self.second_opinion_share):
                    return self._assign(reviewer, item_id, SECOND_OPINION if SECOND_OPINION in pool else order)
        return None

    def open(self, reviewer: str, item_id: str) -> Assignment:
        with self.store.transaction():
            return self._assign(reviewer, item_id, OPENED)

    def keep(self, reviewer: str, ticket: str) -> None:
        """The reviewer is still reading."""
        self.store.holds.extend(reviewer, ticket, time.time() + HOLD_SECONDS)

    def decide(self, reviewer: str, ticket: str, action: str, label: str = "", note: str = "") -> str:
        """Records label, skip or flag for the item that `ticket` showed, and returns the item's id.

        Sending it twice records it once.
        """
        if action not in ("label", "skip", "flag") or label not in (LABELS if action == "label" else ("",)):
            raise InputError(f"The decision must be skip, flag, or label with one of {', '.join(LABELS)}.")
        if len(note) > limits.NOTE_CHARACTERS:
            raise InputError(
                f"The note has {len(note):,} characters; shorten it to {limits.NOTE_CHARACTERS:,} or fewer."
            )
        with self.store.transaction():
            if not (hold := self.store.holds.find(reviewer, ticket)):
                return self._already_decided(reviewer, ticket, action, label)
            action = "settle" if action == "label" and hold.settles else action
            self.store.append([decision(ticket, hold.item, reviewer, action, label, encodable(note), hold.order)])
            self.store.holds.release(reviewer)
            return hold.item

    def undo(self, reviewer: str) -> Assignment:
        """Takes back the reviewer's last decision that still stands, and gives them its item again if it is free."""
        with self.store.transaction():
            if not (last := self.store.last_decision(reviewer)):
                raise InputError("You have no decision left to undo.")
            self.store.append([Record(undo_uid(last.uid), "undo", last.item, reviewer)])
            return replace(self._assign(reviewer, last.item, last.body["order"]), note=last.body["note"])

    def why_empty(self, reviewer: str, order: str) -> str:
        totals = self.store.totals()
        others = self.store.holds.out_of_reach(reviewer, self.second_opinion_share)
        left = {
            "held by other reviewers, to come back if abandoned": others.held_by_others,
            "skipped by you": others.skipped,
            "open under another order": 0 if order in ("doubt", "random") else totals["open"],
            "flagged": totals["flagged"],
            "with a disagreement to settle": totals["conflict"],
            "waiting for a second opinion": others.awaiting_second,
        }
        reasons = [f"{count:,} {reason}" for reason, count in left.items() if count]
        if reasons:
            return f"Nothing for you here just now. Items left: {'; '.join(reasons)}."
        return "All done: every item has a reviewer's label." if totals["done"] else "There are no items yet."

    def _already_decided(self, reviewer: str, ticket: str, action: str, label: str) -> str:
        sent = self.store.record(ticket)
        if sent and sent.kind == "decision" and sent.reviewer == reviewer:
            sent_action = "label" if sent.body["action"] == "settle" else sent.body["action"]
            if (sent_action, sent.body["label"]) == (action, label) and not self.store.record(undo_uid(ticket)):
                return sent.item
        raise StaleError("This page was out of date, so that key saved nothing; here is your current item.")

    def _assign(self, reviewer: str, item_id: str, order: str) -> Assignment:
        if not (item := self.store.item(item_id)):
            raise InputError("That item is not in the store; search again.")
        if holder := self.store.holds.other_holder(item_id, reviewer):
            self.store.holds.release(reviewer)
            return Assignment(item, order, holder=holder)
        assignment, now = Assignment(item, order, new_uid()), item.standing
        # A label given in sight of other people's is a correction, and no independent opinion.
        others_decided = now.status == "conflict" or now.settled or bool(now.votes.keys() - {reviewer})
        settles = assignment.shows_opinions and others_decided
        self.store.holds.take(Hold(reviewer, item_id, assignment.ticket, order, settles, time.time() + HOLD_SECONDS))
        return assignment
