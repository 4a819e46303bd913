"""A batch as the page shows it: its state, and one page of its rows."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from factify.batch.jobs import Job, Line
from factify.batch.results import UNCHECKED
from factify.batch.summary import summary
from factify.ui.views import render
from factify.weighing import WORDS

PAGE_ROWS = 50
UNSURE, ERROR = "Unsure", "With an error"
_TONES = {words: finding for finding, words in WORDS.items()}


@dataclass(frozen=True)
class Listing:
    """Which rows the visitor has asked to see."""

    only: str = ""
    search: str = ""
    order: Literal["table", "least_sure", "most_sure", "finding", "claim"] = "table"
    page: int = 0


def status_view(job: Job, ahead: int) -> str:
    text = ""
    if not job.is_active:
        text = summary(((line.row, line.answer) for line in job.lines[: job.done]), job.model, len(job.lines))
    unsure = sum(line.unsure_verdict is not None for line in job.lines)
    return render("batch_status", job=job, ahead=ahead, summary=text, unsure=unsure)


def table_view(job: Job, listing: Listing) -> str:
    lines = list(enumerate(job.lines))
    counts = Counter(kind for _, line in lines for kind in _kinds(line))
    if listing.only:
        lines = [(place, line) for place, line in lines if listing.only in _kinds(line)]
    if words := listing.search.strip().casefold():
        lines = [(place, line) for place, line in lines if words in f"{line.row.id} {_claim(line)}".casefold()]
    lines.sort(key=lambda placed: _ORDERS[listing.order](placed[1]))
    page = max(0, min(listing.page, (len(lines) - 1) // PAGE_ROWS))
    first, results = page * PAGE_ROWS, job.results
    rows = [
        {"place": place, "row": line.row, "id": results.id_of(line.row), "answer": line.answer}
        | {"claim": _claim(line), "sure": _confidence(line), "tone": _TONES.get(line.answer.get("finding", ""), "")}
        for place, line in lines[first : first + PAGE_ROWS]
    ]
    kinds = [(kind, counts[kind]) for kind in (*WORDS.values(), UNSURE, ERROR, UNCHECKED["finding"]) if counts[kind]]
    paging = {"page": page, "first": first, "found": len(lines), "total": len(job.lines)}
    return render("batch_table", rows=rows, kinds=kinds, only=listing.only, **paging)


def _kinds(line: Line) -> list[str]:
    """The filters under which a row is listed."""
    kinds = [line.answer.get("finding", ERROR)]
    return [*kinds, UNSURE] if line.answer.get("needs_review") == "True" else kinds


def _claim(line: Line) -> str:
    return line.answer.get("claim_from_picture") or line.row.claim


def _confidence(line: Line) -> float | None:
    return line.answer.get(line.answer.get("Category", ""))


_ORDERS: dict[str, Callable[[Line], Any]] = {
    "table": lambda line: 0,
    "least_sure": lambda line: _confidence(line) or 2,
    "most_sure": lambda line: -(_confidence(line) or 0),
    "finding": lambda line: (line.answer.get("Category") is None, _kinds(line)[0], line.answer.get("Category", "")),
    "claim": lambda line: _claim(line).casefold(),
}
