"""The dev rows, and the scores that every model is given on them."""

import csv
from collections import Counter
from statistics import fmean

from benchmarks.common import text_rows

TEXT_SETS = ("news", "fact_checks", "long_sources", "covid", "science", "hindi")
DEBUNKING_SETS = TEXT_SETS[:2]
# The baselines take seconds a row, so they are compared on this many rows of each set.
SAMPLE_ROWS = 36


def mean_recall(truths, answers):
    pairs = list(zip(truths, answers, strict=True))
    return fmean(fmean(answer == label for truth, answer in pairs if truth == label) for label in set(truths))


def dev_rows(data):
    """Every row, with its set's name, and marked if it is among the first of its label."""
    rows = []
    for name in TEXT_SETS:
        own, taken = text_rows(data, name), Counter()
        share = SAMPLE_ROWS / len({row["label"] for row in own})
        for row in own:
            taken[row["label"]] += 1
            rows.append(row | {"set": name, "in_sample": taken[row["label"]] <= share})
    return rows


def as_scored(row, answer):
    return "insufficient" if row["set"] == "long_sources" and answer == "refute" else answer


def text_scores(rows, answers):
    pairs = [(row, as_scored(row, answer)) for row, answer in zip(rows, answers, strict=True)]
    scores = {
        name: mean_recall(*zip(*((row["label"], answer) for row, answer in pairs if row["set"] == name), strict=True))
        for name in TEXT_SETS
    }
    refuted = [answer for row, answer in pairs if row["set"] in DEBUNKING_SETS and row["label"] == "refute"]
    return scores | {"text": fmean(scores.values()), "refuted_as_supported": refuted.count("support") / len(refuted)}


def photo_pairs(data):
    """Each pair's two paths, and whether they are the same photo."""
    folder = data / "photo_pairs"
    with (folder / "pairs.dev.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    paths = [(folder / row["claim_image"], folder / row["document_image"]) for row in rows]
    return paths, [row["label"] == "same" for row in rows]
