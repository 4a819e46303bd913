"""How well the library finds a post's fact-check, a claim's document and a repost's photo, and how it scales."""

import csv
import json
import random
import re
import resource
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.common import RESULTS, arguments, record
from factify.inputs.source import Source
from factify.inputs.tables.rows import read_rows
from factify.sources.library import Library
from factify.weighing import was_checked_in

SIZES = (10_000, 100_000)
TIMED_SEARCHES = 30
# An embedded tweet ends in its author and its date.
SIGNATURE = re.compile(r"—[^—]*\(@\w+\) \w+ \d+, \d{2,4}\W*$")


def json_lines(path):
    with path.open(encoding="utf-8") as file:
        return list(map(json.loads, file))


def archive_library(data, folder):
    """In a folder that already has it, nothing is embedded again."""
    library = Library(Path(folder) / "archive")
    library.add(data / "archive" / "sources.jsonl")
    return library


@contextmanager
def with_documents(library, documents):
    """Adds each text, with no title, for a while. Yields their ids."""
    ids = {document: f"added-{number}" for number, document in enumerate(documents)}
    library.add([Source(id, document) for document, id in ids.items()])
    try:
        yield ids
    finally:
        library.remove(*ids.values())


def posts(data, folder):
    library, rows = archive_library(data, folder), json_lines(data / "archive" / "posts.dev.jsonl")
    figures = {"posts": len(rows)}
    for name, as_asked in {"": str, "_unsigned": lambda claim: SIGNATURE.sub("", claim)}.items():
        precisions, shown, right, shown_without = [], [], [], []
        for post in rows:
            hits = library.search(as_asked(post["claim"]))
            places = [place for place, hit in enumerate(hits, 1) if hit.id in post["sources"]]
            precisions.append(sum(found / place for found, place in enumerate(places, 1)) / len(post["sources"]))
            shown.append(any(map(was_checked_in, hits)))
            right.append(any(was_checked_in(hit) for hit in hits if hit.id in post["sources"]))
            with _taken_out(library, post["sources"]):
                shown_without.append(any(map(was_checked_in, library.search(as_asked(post["claim"])))))
        shares = {
            "map_at_5": precisions,
            "checked_before": shown,
            "by_its_own_check": right,
            "taken_out": shown_without,
        }
        figures |= {key + name: statistics.fmean(values) for key, values in shares.items()}
    return figures


@contextmanager
def _taken_out(library, ids):
    entries = list(map(library.store.entry, ids))
    library.remove(*ids)
    try:
        yield
    finally:
        library.store.save(entries)


def desk(data, folder):
    library, rows = archive_library(data, folder), json_lines(data / "text" / "desk.dev.jsonl")
    with with_documents(library, dict.fromkeys(row["document"] for row in rows)) as ids:
        marked = [row for row in rows if row["evidence"]]
        found = [ids[row["document"]] in [hit.id for hit in library.search(row["claim"], top=3)] for row in marked]
    return {"desk_claims": len(found), "desk_top_3": statistics.fmean(found)}


def photos(data, folder):
    """The reposts are those of val.csv, since the pictures' vocabulary was fitted on photos of train.csv."""
    root, library = data / "five_classes", Library(Path(folder) / "photos")
    tables = {name: list(read_rows(root / f"{name}.csv")) for name in ("train", "val", "unlabelled")}
    names = sorted({row.document_image for rows in tables.values() for row in rows})
    with (data / "photo_pairs" / "pairs.dev.csv").open(encoding="utf-8") as file:
        real = [row for row in csv.DictReader(file) if row["label"] == "same"]
    library.add([Source(name, "A photo.", document_image=root / name) for name in names])

    def share_found(pairs):
        return statistics.fmean(id in [hit.id for hit in library.search("", picture, 3)] for picture, id in pairs)

    reposts = [
        (root / row.claim_image, row.document_image) for row in tables["val"] if row.label.endswith("Multimodal")
    ]
    figures = {"photos": len(names), "reposts": len(reposts), "reposts_top_3": share_found(reposts)}
    ranks = []
    for row in real:
        # One at a time, since a photo's reposts are each other's too.
        library.add(Source("real", "A photo.", document_image=data / "photo_pairs" / row["document_image"]))
        ranks.append(share_found([(data / "photo_pairs" / row["claim_image"], "real")]))
    library.remove("real")
    return figures | {"real_reposts": len(real), "real_reposts_top_3": statistics.fmean(ranks)}


def scale(data, folder):
    """Constructed sources: each has the title of one fact-check and the text of another, and their mean vector.

    So adding is timed without the embedder, whose cost is the same for every source. Times are CPU seconds.
    """
    archive, chance = archive_library(data, folder), random.Random(0)
    rows = archive.store.rows(
        "SELECT title, text, vector FROM sources JOIN passages ON source = sources.number "
        "JOIN passage_contents ON passage = passages.number WHERE title != ''"
    )
    by_title, by_text = ({row[key]: np.frombuffer(row["vector"], np.int8) for row in rows} for key in ("title", "text"))
    usual = next(iter(by_text.values()))

    def mean_vectors(texts):
        parts = (text.partition("\n") for text in texts)
        return [(by_title.get(title, usual) // 2 + by_text.get(text, usual) // 2).tobytes() for title, _, text in parts]

    claims = [post["claim"] for post in json_lines(data / "archive" / "posts.dev.jsonl")[: TIMED_SEARCHES + 1]]
    figures = {"adding_seconds": {}, "search_seconds": {}}
    with tempfile.TemporaryDirectory() as scratch, Library(scratch) as library:
        spent = 0.0
        for size in SIZES:
            table = Path(scratch) / "sources.jsonl"
            with table.open("w", encoding="utf-8") as file:
                for id in range(len(library), size):
                    row = {"id": id, "title": chance.choice(rows)["title"], "document": chance.choice(rows)["text"]}
                    print(json.dumps(row), file=file)
            with patch("factify.sources.encoders.stored_vectors", mean_vectors):
                spent += _cpu_seconds(library.add, table)
            figures["adding_seconds"][size] = spent
            searches = [_cpu_seconds(library.search, claim) for claim in claims]
            figures["search_seconds"][size] = statistics.median(searches[1:])
    return figures | {"peak_gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6}


def _cpu_seconds(work, value):
    start = time.process_time()
    work(value)
    return time.process_time() - start


def main():
    given = arguments(__doc__, folder="", only="posts,desk,photos,scale")
    kept = RESULTS / "library.json"
    figures = json.loads(kept.read_text(encoding="utf-8")) if kept.exists() else {}
    with tempfile.TemporaryDirectory() as scratch:
        for part in (posts, desk, photos, scale):
            if part.__name__ in given.only.split(","):
                figures |= part(given.data, given.folder or scratch)
                record("library", figures)


if __name__ == "__main__":
    main()
