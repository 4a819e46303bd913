"""Whether the app goes on answering while the Sources tab adds 100,000 sources, with the real embedder."""

import json
import random
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from benchmarks.common import arguments, checks, record, seconds, server
from benchmarks.library import json_lines
from benchmarks.limits import uploaded
from factify import Library
from tests.endpoints import asked, called

SOURCES = 100_000


def constructed_table(data):
    """Each source has the title of one fact-check and the text of another."""
    archive, chance = json_lines(data / "archive" / "sources.jsonl"), random.Random(0)
    rows = (
        {"id": id, "title": chance.choice(archive)["title"], "document": chance.choice(archive)["document"]}
        for id in range(SOURCES)
    )
    return "\n".join(map(json.dumps, rows)).encode()


def check_seconds(url, rows):
    def check(row):
        [verdict] = called(url, "check", row["claim"], row["document"], None, None)
        assert verdict["label"]

    return [seconds(check, row) for row in rows]


if __name__ == "__main__":
    given = arguments(__doc__, rows=20)
    rows = checks(given.data, given.rows)
    with tempfile.TemporaryDirectory() as folder, server(FACTIFY_DATA=folder) as (url, process):
        alone = check_seconds(url, rows[:1] + rows)[1:]
        table = uploaded(url, "sources.jsonl", constructed_table(given.data))
        asked(url, "sources", "add", files={"sources.jsonl": table["path"]}, links=[])
        with Library(Path(folder)) as library:
            while not len(library):
                time.sleep(0.5)
            first, start = len(library), time.perf_counter()
            meanwhile = check_seconds(url, rows)
            searches = [seconds(asked, url, "sources", "search", claim=row["claim"]) for row in rows[:5]]
            rate = (len(library) - first) / (time.perf_counter() - start)
        assert asked(url, "sources", "progress")["active"]
        memory = psutil.Process(process.pid).memory_info().rss / 1e9
    slower = {"check": sum(meanwhile) / sum(alone), "search": median(searches) / median(alone)}
    record("adding", slower | {"slowest_check": max(meanwhile), "sources_a_second": rate, "memory": memory})
