"""The dev sets, and the scores that every model is given on them."""

import csv
from statistics import fmean

from factify.metrics import mean_recall

UNFAMILIAR_SETS = ("desk", "search_results")
FAMILIAR_SETS = ("news", "fact_checks", "debunks", "long_sources", "covid", "science", "hindi")
FOREIGN_KINDS = (
    "other_language",
    "hindi_source",
    "spanish_source",
    "hinglish",
    "english_vs_foreign",
    "hindi_vs_english",
)


def set_score(name, rows, answers):
    """The mean recall of the set's labels. `long_sources` has no refuted rows, so a refutation counts as unsettled."""
    if name == "long_sources":
        answers = ["insufficient" if answer == "refute" else answer for answer in answers]
    return mean_recall([row["label"] for row in rows], answers)


def foreign_score(rows, answers):
    pairs = [(row["label"], answer) for row, answer in zip(rows, answers, strict=True) if row["kind"] in FOREIGN_KINDS]
    return mean_recall(*zip(*pairs, strict=True))


def refuted_as_supported(rows, answers):
    return fmean(answer == "support" for row, answer in zip(rows, answers, strict=True) if row["label"] == "refute")


def desk_scores(rows, answers):
    return {
        "desk": set_score("desk", rows, answers),
        "foreign": foreign_score(rows, answers),
        "desk_as_supported": refuted_as_supported(rows, answers),
    }


def photo_pairs(data):
    """Each pair's two paths, and whether they are the same photo."""
    folder = data / "photo_pairs"
    with (folder / "pairs.dev.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    paths = [(folder / row["claim_image"], folder / row["document_image"]) for row in rows]
    return paths, [row["label"] == "same" for row in rows]
