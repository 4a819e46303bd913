"""After a switch, the chosen model judges what nobody has reviewed. A record marks the end, so a stop loses nothing."""

from collections.abc import Iterator
from itertools import islice

from factify.checker import WINDOW, Checker
from factify.parallel import in_parallel
from factify.review import models
from factify.review.pictures import stored_pair
from factify.review.predictions import prediction
from factify.review.records import Record
from factify.review.store import Store


def is_unfinished(store: Store) -> bool:
    choice = models.last_choice(store)
    return choice is not None and store.record(_end_of(choice).uid) is None


def relabel(store: Store, checker: Checker) -> Iterator[tuple[int, int]]:
    """Yields how many items are finished, and out of how many."""
    if not (choice := models.last_choice(store)):
        return
    done = 0
    # An import that was under way at the switch may add items with the old model's labels.
    while ids := store.ids_not_judged_by(checker.name):
        total = done + len(ids)
        pairs = in_parallel(lambda item: (item.id, stored_pair(store, item.content)), store.items(ids))
        while window := dict(islice(pairs, WINDOW)):
            verdicts = checker.judge(list(window.values()))
            store.append(
                prediction(item_id, verdict, checker.name, retrained=bool(choice.body["name"]))
                for item_id, verdict in zip(window, verdicts, strict=True)
            )
            done += len(window)
            yield done, total
    store.append([_end_of(choice)])


def _end_of(choice: Record) -> Record:
    return Record(f"relabelled-{choice.uid}", "relabelled")
