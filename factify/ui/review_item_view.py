"""The item on a reviewer's screen, and its history, as HTML."""

from datetime import UTC, datetime

from factify.parallel import in_parallel
from factify.passages.ranker import Ranking
from factify.passages.sentences import Span
from factify.report.excerpts import pieces
from factify.report.rendering import data_uri
from factify.report.verdict_view import MOST_PASSAGES, deciding_quote, marked_claim
from factify.review.item import Item, in_force
from factify.review.pictures import preview
from factify.review.predictions import stored_verdict
from factify.review.queue import Assignment
from factify.review.records import SIDES, Record
from factify.review.store import Store
from factify.ui.views import render
from factify.verdict import Verdict

# Characters of the document shown on each side of a passage.
CONTEXT = 2500


def item_view(store: Store, assignment: Assignment, blind: bool) -> str:
    item = assignment.item
    # After a restart each may be a download.
    previews = in_parallel(lambda side: preview(store, item.content[f"{side}_image"]), SIDES)
    return render(
        "review_item",
        item=item,
        assignment=assignment,
        blind=blind,
        opinions=[one for one in in_force(item.history) if one.body["action"] in ("label", "settle", "dispute")],
        pictures={side: small and data_uri(small) for side, small in zip(SIDES, previews, strict=True)},
        pieces=pieces(item.content["document"], _evidence(item), CONTEXT),
        **reason_views(item, None if blind else stored_verdict(item)),
    )


def reason_views(item: Item, verdict: Verdict | None) -> dict[str, str]:
    """The claim with its words at fault, and the sentence that decided, as Check shows them."""
    claim = marked_claim(item.content["claim"], verdict.disputed if verdict else [])
    if not verdict:
        return {"claim": claim, "reason": ""}
    quote = deciding_quote(verdict, item.content["document"])
    return {"claim": claim, "reason": render("review_reason", verdict=verdict, quote=quote)}


def history_view(assignment: Assignment, blind: bool) -> str:
    """Newest first. Someone who is to give an opinion of their own sees only a table's notes."""
    item = assignment.item

    def is_shown(record: Record) -> bool:
        if not assignment.shows_opinions:
            return record.kind == "decision" and record.body["action"] == "note" and not item.standing.label
        return record.kind in ("decision", "picture") or (record.kind in ("prediction", "given") and not blind)

    standing = {record.uid for record in in_force(item.history)}
    entries = [
        (datetime.fromtimestamp(record.at, UTC), record, record.uid in standing)
        for record in reversed(item.history)
        if is_shown(record)
    ]
    return render("review_history", entries=entries) if entries else ""


def _evidence(item: Item) -> list[Span]:
    """An imported pseudo label brings no passages, so the ranker finds some."""
    if stored := item.prediction.get("evidence") or item.given.get("evidence"):
        return [(start, end) for start, end in stored[:MOST_PASSAGES]]
    return Ranking(item.content["claim"], item.content["document"]).best_first[:MOST_PASSAGES]
