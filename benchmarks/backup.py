"""What the backup costs in requests: the real client, against a stand-in bucket with a free account's limits."""

import os
import random
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.common import record
from factify.review.backup import ReviewBackup
from factify.review.store import Store
from tests import servers
from tests.backups import add_items, decide, pass_time
from tests.bucket import ALLOWANCE, Clock, Limits, xet_settings

ROWS, ROWS_AT_ONCE = 5000, 16
REVIEWERS, SECONDS_A_DECISION = 5, 10
# A batch of 500 pictures then takes five seconds, as photos of 100 kB would on a link of 10 MB a second.
SECONDS_A_FILE = 0.01


@contextmanager
def stand_in_hub(folder):
    """Points this process and its children at a stand-in Hub. The Hub's client must not have been imported yet."""
    hub = servers.Hub()
    with servers.serving(hub) as hub.url:
        os.environ.update(xet_settings(folder), HF_ENDPOINT=hub.url, HF_TOKEN=servers.TOKEN)
        yield hub


def slow_import(hub, store, backup, clock):
    """A row a second, as when the model judges each. Counts every request, the regular checks included."""
    for start in range(0, ROWS, ROWS_AT_ONCE):
        add_items(store, range(start, min(start + ROWS_AT_ONCE, ROWS)))
        pass_time(backup, clock, ROWS_AT_ONCE)
    backup.copy()
    return hub.limits.total()


def hour_of_review(hub, store, backup, clock):
    """The share of the API allowance that the busiest five minutes took."""
    hub.limits, chance = Limits(clock), random.Random(0)
    items = [item.id for item in store.items()]
    for turn in range(3600 * REVIEWERS // SECONDS_A_DECISION):
        decide(store, chance.choice(items), f"reviewer {turn % REVIEWERS}")
        pass_time(backup, clock, SECONDS_A_DECISION / REVIEWERS)
    return hub.limits.busiest("api") / ALLOWANCE["api"]


def decisions_during_an_import(hub, store):
    """In real time, with the backup's own threads: the longest wait of a decision, and the requests of the rest."""
    hub.limits = Limits()
    hub.create("bucket", "team/second", private=True)["files"].seconds_a_file = SECONDS_A_FILE
    for name in store.copies.files():
        store.copies.forget(name)
    items, waits = [item.id for item in store.items()], []
    backup = ReviewBackup(store, "hf://buckets/team/second")
    with backup.running():
        while backup.waiting():
            start = time.monotonic()
            decide(store, items.pop())
            while store.copies.urgent(1):
                time.sleep(0.1)
            waits.append(time.monotonic() - start)
    return {"longest_wait": max(waits), "decisions": len(waits), "calls": hub.limits.total()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, stand_in_hub(Path(scratch)) as hub:
        clock = Clock()
        hub.limits = Limits(clock)
        hub.create("bucket", "team/first", private=True)
        with closing(Store(Path(scratch, "first"))) as store, closing(Store(Path(scratch, "second"))) as second:
            backup = ReviewBackup(store, "hf://buckets/team/first", clock)
            figures = {"slow_import_calls": slow_import(hub, store, backup, clock)}
            ReviewBackup(second, "hf://buckets/team/first").verify()
            figures["review_share"] = hour_of_review(hub, store, backup, clock)
            figures["fast_import"] = decisions_during_an_import(hub, second)
    record("backup", figures)
