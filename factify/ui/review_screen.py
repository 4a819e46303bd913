"""Answers the Review tab's script. Each action takes what the page sent, and returns the parts to replace."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from factify.errors import InputError
from factify.report.explanation_view import explanation_view
from factify.report.verdict_view import verdict_view
from factify.review import models, relabelling
from factify.review.export import export_zip, push_dataset
from factify.review.item import Item
from factify.review.overview import overview, progress
from factify.review.pictures import stored_pair
from factify.review.predictions import stored_verdict
from factify.review.queue import Assignment, StaleError
from factify.review.retrain import Result
from factify.review.search import PAGE_ROWS, search
from factify.studio import Studio
from factify.studio.stores import NO_BACKUP
from factify.ui.review_item_view import history_view, item_view, reason_views
from factify.ui.views import notice, render
from factify.wording import label_in_words

Reply = dict[str, Any]


@dataclass(frozen=True)
class ReviewRequest:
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
    def read(cls, message: str) -> "ReviewRequest":
        try:
            sent = cls(**json.loads(message))
            if all(type(value) is type(getattr(cls, name)) for name, value in vars(sent).items()):
                return sent
        except (TypeError, ValueError):
            pass
        raise InputError("The review request is malformed; reload the page.")


class Screen:
    def __init__(
        self, studio: Studio, reviewer: str, sent: ReviewRequest, offer: Callable[[Callable[[Path], Path]], str]
    ) -> None:
        self.studio, self.reviewer, self.sent, self.offer = studio, reviewer, sent, offer
        self.queue = studio.queue()
        self.store = self.queue.store

    def act(self) -> Reply:
        on_items = (self.next, self.undo, self.open, self.reason, self.explain)
        on_panels = (self.search, self.overview, self.export, self.push, self.retrain, self.cancel, self.switch)
        actions = {action.__name__: action for action in (*on_items, *on_panels, self.status)}
        actions |= dict.fromkeys(("label", "skip", "flag"), self.decide)
        if self.sent.action not in actions:
            raise InputError("The review request names no known action; reload the page.")
        return actions[self.sent.action]() | self._state()

    def next(self) -> Reply:
        return self._show(self.queue.next(self.reviewer, self.sent.order))

    def decide(self) -> Reply:
        sent = self.sent
        try:
            # One commit for the decision and the next hold.
            with self.store.transaction():
                decided = self.queue.decide(self.reviewer, sent.ticket, sent.action, sent.label, sent.note)
                assignment = self.queue.next(self.reviewer, sent.order)
        except StaleError as error:
            return self.next() | {"warning": str(error)}
        return self._show(assignment) | {"message": self._outcome(self._item(decided))}

    def undo(self) -> Reply:
        assignment = self.queue.undo(self.reviewer)
        if assignment.holder:
            name = assignment.item.content["name"]
            return self.next() | {"warning": f"Undone, but item {name} went to {assignment.holder}. They have it now."}
        return self._show(assignment) | {"message": "Undone. This is the item again.", "note": assignment.note}

    def open(self) -> Reply:
        return self._show(self.queue.open(self.reviewer, self.sent.item))

    def reason(self) -> Reply:
        """For an item that came without the model's reasons. They are only shown, so no label changes."""
        item = self._item(self.sent.item)
        [verdict] = self.studio.checker().judge([stored_pair(self.store, item.content)])
        return reason_views(item, verdict) | {"about": item.id}

    def explain(self) -> Reply:
        item, checker = self._item(self.sent.item), self.studio.checker()
        pair = stored_pair(self.store, item.content)
        shown = checker.explain(pair.claim, pair.document, *pair.images)
        # The model in use may not be the one that labelled the item.
        heading = notice(f"This is what the model in use, {checker.name}, says.")
        card = verdict_view(shown.verdict, pair, photo_changed=bool(shown.changes))
        return {"explanation": heading + card + explanation_view(shown, pair), "about": item.id}

    def search(self) -> Reply:
        rows = search(self.store, self.sent.text, self.sent.page)
        return {"results": render("review_search", rows=rows[:PAGE_ROWS], more=len(rows) > PAGE_ROWS, sent=self.sent)}

    def overview(self) -> Reply:
        return {"overview": render("review_overview", overview=overview(self.store))}

    def export(self) -> Reply:
        store = self.studio.stores.with_all_files()
        try:
            return {"download": self.offer(lambda folder: export_zip(store, folder))}
        except OSError as error:
            raise InputError(
                f"The export could not be written ({error.strerror}); run `factify review export` to another disk."
            ) from error

    def push(self) -> Reply:
        name = push_dataset(self.studio.stores.with_all_files(), self.sent.text.strip())
        return {"message": f"Pushed to the private dataset {name}."}

    def retrain(self) -> Reply:
        self.studio.training.retrain()
        return self._training()

    def cancel(self) -> Reply:
        self.studio.training.cancel()
        return self._training()

    def switch(self) -> Reply:
        self.studio.training.switch(self.sent.text, self.reviewer)
        return self._training()

    def status(self) -> Reply:
        if self.sent.ticket:
            self.queue.keep(self.reviewer, self.sent.ticket)
        return self._training()

    def _item(self, item_id: str) -> Item:
        if not (item := self.store.item(item_id)):
            raise InputError("That item is not in the store; reload the page.")
        return item

    def _outcome(self, item: Item) -> str:
        if self.sent.action != "label":
            return {"skip": "Skipped.", "flag": "Flagged."}[self.sent.action]
        label = label_in_words(self.sent.label)
        if item.standing.status == "conflict":
            return f'You chose {label}, and a colleague did not. The item waits under "Disagreements to settle".'
        return f"Saved as {label}."

    def _training(self) -> Reply:
        training = self.studio.training
        html = render(
            "review_training",
            models=models.kept_models(self.store),
            chosen=models.chosen(self.store),
            unfinished=relabelling.is_unfinished(self.store),
            busy=training.jobs.busy,
            can_cancel=training.can_cancel,
            result=Result.of,
        )
        return {"training": html, "job": training.jobs.status}

    def _state(self) -> Reply:
        """When `counts` changes, the page asks for its lists again."""
        stores, jobs = self.studio.stores, self.studio.training.jobs
        counts = progress(self.store.totals())
        html = render(
            "review_status",
            reviewer=self.reviewer,
            progress=counts,
            demo=stores.is_demo(self.store),
            switched_off="" if stores.review_is_on else NO_BACKUP,
            backup=stores.backup,
            jobs=jobs,
        )
        return {"status": html, "counts": f"{counts} {jobs.busy}"}

    def _show(self, assignment: Assignment | None) -> Reply:
        if not assignment:
            nothing = notice(self.queue.why_empty(self.reviewer, self.sent.order))
            return {"item": nothing, "history": "", "ticket": "", "suggestion": ""}
        item, blind = assignment.item, self.sent.blind
        decided = item.standing.label if assignment.shows_opinions else ""
        return {
            "item": item_view(self.store, assignment, blind),
            "history": history_view(assignment, blind),
            "id": item.id,
            "ticket": assignment.ticket,
            "suggestion": "" if blind else decided or item.proposal.label,
            "lacksReason": not blind and not stored_verdict(item),
        }
