"""Finds items by what is typed into "All items"."""

import re

from factify.inputs.pair import encodable
from factify.labels import LABELS
from factify.review.item import STATUSES
from factify.review.store import Store
from factify.review.store.survey import Listed, Wanted
from factify.wording import finding_in_words

PAGE_ROWS = 25
MOST_TERMS = 8
LAST_PAGE = 10**9
_TERM = re.compile(r'"[^"]+"|not settled|\S+', re.IGNORECASE)


def search(store: Store, typed: str, page: int = 0) -> list[Listed]:
    """A page of items, and one more if another page follows. An item's Id finds that item alone."""
    typed = encodable(typed).strip()
    by_name = Wanted(name=typed)
    wanted = by_name if store.survey.find(by_name, 0, 1) else _wanted(typed)
    return store.survey.find(wanted, min(max(0, page), LAST_PAGE) * PAGE_ROWS, PAGE_ROWS + 1)


def _wanted(typed: str) -> Wanted:
    """The name of a status or a label means just that, unless it is in quotation marks."""
    words, statuses, labels = [], [], []
    for term in _TERM.findall(typed)[:MOST_TERMS]:
        name = term.lower()
        if name in STATUSES:
            statuses.append(name)
        elif meant := [label for label in LABELS if name in (label.lower(), finding_in_words(label).lower())]:
            labels += meant
        else:
            words.append(term.strip('"') or term)
    return Wanted(words=words, statuses=statuses, labels=labels)
