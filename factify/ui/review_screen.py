"""Answers the Review tab's script. Each action takes what the page sent, and returns the parts to replace."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from factify.errors import InputError
from factify.inputs.tables.locate import SIDES
from factify.passages.ranker import rank_sentences
from factify.passages.sentences import Span, split_sentences
from factify.review import models
from factify.review.export import export_zip, push_dataset
from factify.review.importing import pair_of, preview
from factify.review.overview import PAGE_ROWS, overview, progress, search
from factify.review.queue import OPENED, Assignment, StaleError
from factify.review.records import GAP, in_force
from factify.review.store import Item
from factify.studio import NO_BACKUP, Studio
from factify.ui.explanation_view import explanation_view
from factify.ui.views import data_uri, notice, pieces, render

CONTEXT = 2500
Reply = dict[str, Any]


@dataclass(frozen=True)
class Sent:
    """All that the page may send. It never names the reviewer."""

    action: str = ""
    order: str = "doubt"
    blind: bool = False
    ticket: str = ""
    label: str = ""
    note: str = ""
    item: str = ""
    text: str = ""
    page: int = 0

    @classmethod
    def read(cls, message: str) -> "Sent":
        try:
            sent = cls(**json.loads(message))
            if all(type(value) is type(getattr(cls, name)) for name, value in vars(sent).items()):
                return sent
        except (TypeError, ValueError):
            pass
        raise InputError("The review request is malformed; reload the page.")


class Screen:
    def __init__(
        self, studio: Studio, reviewer: str, sent: Sent, offer: Callable[[Callable[[Path], Path]], str]
    ) -> None:
        self.studio, self.reviewer, self.sent, self.offer = studio, reviewer, sent, offer
        self.queue = studio.queue()
        self.store = self.queue.store

    def act(self) -> Reply:
        actions = {
            **dict.fromkeys(("label", "skip", "flag"), self.decide),
            **{
                one.__name__: one for one in (self.next, self.undo, self.open, self.explain, self.search, self.overview)
            },
            **{
                one.__name__: one
                for one in (self.export, self.push, self.retrain, self.cancel, self.switch, self.status)
            },
        }
        if self.sent.action not in actions:
            raise InputError("The review request names no known action; reload the page.")
        return actions[self.sent.action]() | {"status": self._status()}

    def next(self) -> Reply:
        return self._show(self.queue.next(self.reviewer, self.sent.order))

    def decide(self) -> Reply:
        sent = self.sent
        try:
            # One commit for the decision and the next hold.
            with self.store.transaction():
                self.queue.decide(self.reviewer, sent.ticket, sent.action, sent.label, sent.note)
                assignment = self.queue.next(self.reviewer, sent.order)
        except StaleError as error:
            return self.next() | {"warning": str(error)}
        return self._show(assignment) | {
            "message": {"skip": "Skipped.", "flag": "Flagged."}.get(sent.action, f"Saved as {sent.label}.")
        }

    def undo(self) -> Reply:
        return self._show(self.queue.undo(self.reviewer)) | {"message": "Undone. This is the item again."}

    def open(self) -> Reply:
        return self._show(self.queue.open(self.reviewer, self.sent.item))

    def explain(self) -> Reply:
        if not (item := self.store.item(self.sent.item)):
            raise InputError("That item is not in the store; reload the page.")
        pair = pair_of(self.store, item.content)
        shown = self.studio.checker().explain(pair.claim, pair.document, *pair.images)
        # The model in use may not be the one that labelled the item.
        heading = notice(f"The model in use says: {shown.verdict.sentence}")
        return {"explanation": heading + explanation_view(shown, pair), "explained": item.id}

    def search(self) -> Reply:
        rows = search(self.store, self.sent.text, self.sent.page)
        return {"results": render("review_search", rows=rows[:PAGE_ROWS], more=len(rows) > PAGE_ROWS, sent=self.sent)}

    def overview(self) -> Reply:
        return {"overview": render("review_overview", overview=overview(self.store))}

    def export(self) -> Reply:
        return {"download": self.offer(lambda folder: export_zip(self.studio.store(), folder))}

    def push(self) -> Reply:
        return {
            "message": f"Pushed to the private dataset {push_dataset(self.studio.store(), self.sent.text.strip())}."
        }

    def retrain(self) -> Reply:
        self.studio.retrain()
        return self._training()

    def cancel(self) -> Reply:
        self.studio.cancel_retraining()
        return self._training()

    def switch(self) -> Reply:
        self.studio.switch(self.sent.text, self.reviewer)
        return self._training()

    def status(self) -> Reply:
        if self.sent.ticket:
            self.queue.keep(self.reviewer, self.sent.ticket)
        return self._training()

    def _training(self) -> Reply:
        kept, chosen = models.kept_models(self.store), models.chosen(self.store)
        return {
            "training": render("review_training", models=kept, chosen=chosen, busy=self.studio.busy),
            "job": self.studio.status,
        }

    def _status(self) -> str:
        backup = self.studio.backup
        return render(
            "review_status",
            reviewer=self.reviewer,
            progress=progress(self.store.totals()),
            demo=self.studio.is_demo(self.queue),
            switched_off="" if self.studio.review_is_on else NO_BACKUP,
            waiting=backup.waiting() if backup else None,
            failure=backup.failure if backup else "",
        )

    def _show(self, assignment: Assignment | None) -> Reply:
        if not assignment:
            return {
                "item": render("notice", text=self.queue.why_empty(self.reviewer, self.sent.order), kind="info"),
                "ticket": "",
                "suggestion": "",
            }
        item, blind = assignment.item, self.sent.blind
        # A second opinion must not see the first.
        with_history = assignment.order == OPENED or item.standing.status in ("conflict", "flagged")
        standing = {record.uid for record in in_force(item.history)}
        history = [
            (datetime.fromtimestamp(record.at, UTC), record, record.uid in standing)
            for record in item.history
            if with_history and (record.kind == "decision" or (record.kind == "prediction" and not blind))
        ]
        pictures = {
            side: name
            if (name := item.content[f"{side}_image"]) in ("", GAP)
            else data_uri(preview(self.store, item, side))
            for side in SIDES
        }
        document = pieces(item.content["document"], _evidence(item), CONTEXT)
        html = render(
            "review_item",
            item=item,
            order=assignment.order,
            blind=blind,
            pictures=pictures,
            pieces=document,
            history=history,
        )
        return {
            "item": html,
            "id": item.id,
            "ticket": assignment.ticket,
            "suggestion": "" if blind else item.prediction["label"],
        }


def _evidence(item: Item) -> list[Span]:
    """A label that came in a table brings no passages, so the ranker finds some."""
    if item.prediction["evidence"]:
        return [(start, end) for start, end in item.prediction["evidence"]]
    spans = split_sentences(item.content["document"])
    ranked = rank_sentences(item.content["claim"], item.content["document"], spans, {})
    return [spans[index] for index, _ in zip(ranked, range(3), strict=False)]
