"""The state of the review as a whole: progress, agreement, the audit, and search."""

import json
from collections import Counter
from dataclasses import dataclass
from sqlite3 import Row

from factify.labels import LABELS
from factify.metrics import krippendorff_alpha, wilson_interval
from factify.review.store import Store

PAGE_ROWS = 25


@dataclass(frozen=True)
class Overview:
    totals: dict[str, int]
    # For each label, the items that reviewers gave it and the unreviewed items that the model gave it.
    balance: dict[str, tuple[int, int]]
    # Keyed by the reviewers' label, then the model's.
    confusion: Counter[tuple[str, str]]
    alpha: float | None
    double_labelled: int
    audit_right: int
    audit_total: int

    @property
    def progress(self) -> str:
        return progress(self.totals)

    @property
    def audit(self) -> str:
        if not self.totals["open"]:
            return "No unreviewed labels are left."
        if not self.audit_total:
            return 'Review about 30 items in the order "At random (audit)" to estimate how accurate the rest are.'
        low, high = wilson_interval(self.audit_right, self.audit_total)
        return (
            f"The unreviewed labels are about {self.audit_right / self.audit_total:.0%} right "
            f"(95% interval {low:.0%} to {high:.0%}, from {self.audit_total} random items)."
        )

    @property
    def agreement(self) -> str:
        if self.alpha is None:
            return f"Agreement is not defined yet: {self.double_labelled} items have two opinions."
        return f"Krippendorff's alpha is {self.alpha:.2f}, on {self.double_labelled:,} items with two or more opinions."


def progress(totals: dict[str, int]) -> str:
    return (
        f"{totals['done']:,} of {sum(totals.values()):,} reviewed, {totals['flagged']:,} flagged, "
        f"{totals['conflict']:,} to settle"
    )


def overview(store: Store) -> Overview:
    counts = store.query("SELECT label, model_label, status, count(*) FROM items GROUP BY 1, 2, 3")
    confusion, reviewed, unreviewed = Counter[tuple[str, str]](), Counter[str](), Counter[str]()
    for label, model_label, status, count in counts:
        if label:
            confusion[label, model_label] += count
            reviewed[label] += count
        elif status != "conflict":
            unreviewed[model_label] += count
    opinions = [json.loads(votes) for (votes,) in store.query("SELECT votes FROM items WHERE votes LIKE '%,%'")]
    # The queue removes the doubtful items first, so only audited items as sure as those that remain stand for them,
    # and only those audited since the model last changed.
    right, total = store.query(
        """SELECT total(label = model_label), count(*) FROM items WHERE label != ''
           AND audited_at > coalesce((SELECT max(at) FROM records WHERE kind = 'choice'), 0)
           AND confidence >= (SELECT min(confidence) FROM items WHERE status = 'open' AND skipped_by = '[]')"""
    )[0]
    balance = {label: (reviewed[label], unreviewed[label]) for label in LABELS}
    return Overview(store.totals(), balance, confusion, krippendorff_alpha(opinions), len(opinions), int(right), total)


def search(store: Store, words: str, page: int = 0) -> list[Row]:
    """Items that hold every word in their id, texts, notes, label or status: a page, and one row more."""
    holds = """(
        instr(lower(name || ' ' || status || ' ' || iif(label = '', model_label, label)), lower(?{0}))
        OR EXISTS (SELECT 1 FROM records WHERE item = items.id AND instr(lower(CASE kind
            WHEN 'item' THEN json_extract(body, '$.claim') || ' ' || json_extract(body, '$.document')
            ELSE json_extract(body, '$.note') END), lower(?{0}))))"""
    terms = words.split()[:8]
    condition = " AND ".join(holds.format(number) for number in range(1, len(terms) + 1)) or "true"
    window = f"LIMIT {PAGE_ROWS + 1} OFFSET {max(0, int(page)) * PAGE_ROWS}"
    return store.query(f"SELECT * FROM items WHERE {condition} ORDER BY number {window}", *terms)
