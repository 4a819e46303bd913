"""The state of the review as a whole: progress, agreement and the audit."""

from collections import Counter
from dataclasses import dataclass

from factify.labels import LABELS
from factify.metrics import krippendorff_alpha, wilson_interval
from factify.review.store import Store


@dataclass(frozen=True)
class Overview:
    totals: dict[str, int]
    # For each label, the items that reviewers gave it and the unreviewed items that have it.
    balance: dict[str, tuple[int, int]]
    # Keyed by the reviewers' label, then the one that was under review.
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
    confusion, reviewed, unreviewed = Counter[tuple[str, str]](), Counter[str](), Counter[str]()
    for label, proposed, count in store.survey.label_counts():
        if label:
            confusion[label, proposed] += count
            reviewed[label] += count
        else:
            unreviewed[proposed] += count
    balance = {label: (reviewed[label], unreviewed[label]) for label in LABELS}
    opinions = store.survey.opinions()
    alpha = krippendorff_alpha(opinions)
    return Overview(store.totals(), balance, confusion, alpha, len(opinions), *store.survey.audit())
