"""The default model, or any other, on the dev data."""

import csv
from statistics import fmean

from benchmarks.common import arguments, show, text_rows
from factify import Checker
from factify.labels import stance_of
from factify.metrics import score
from train.data import load_table
from train.predict import predict

TEXT_SETS = ("news", "fact_checks", "long_sources", "covid", "science", "hindi")


def mean_recall(truths, answers):
    pairs = list(zip(truths, answers, strict=True))
    return fmean(fmean(answer == label for truth, answer in pairs if truth == label) for label in set(truths))


def text(checker, data):
    scores, judged = [], []
    for name in TEXT_SETS:
        rows = text_rows(data, name)
        verdicts = list(checker.check_many(rows))
        answers = [stance_of(verdict.label) for verdict in verdicts]
        if name == "long_sources":
            answers = [answer.replace("refute", "insufficient") for answer in answers]
        scores.append(mean_recall([row["label"] for row in rows], answers))
        show(name, scores[-1])
        judged += zip([name] * len(rows), rows, answers, verdicts, strict=True)
    show("text score", fmean(scores))
    refuted = [answer for name, row, answer, _ in judged if name in TEXT_SETS[:2] and row["label"] == "refute"]
    show("refuted claims called supported (news, fact_checks)", refuted.count("support") / len(refuted))
    sure = [answer == row["label"] for _, row, answer, verdict in judged if not verdict.needs_review]
    show("answers not marked needs_review: share of all", len(sure) / len(judged))
    show("answers not marked needs_review: share right", fmean(sure))
    marked = [(row, verdict) for _, row, _, verdict in judged if row["evidence"] and row["label"] != "insufficient"]
    show(
        f"top three passages hold a marked sentence ({len(marked)} rows)", fmean(finds_evidence(*one) for one in marked)
    )


def finds_evidence(row, verdict):
    """A passage counts if it holds at least half of a marked sentence's characters."""
    spans = [(start, start + len(one)) for one in row["evidence"] if (start := row["document"].find(one)) >= 0]
    return any(
        min(end, passage.end) - max(start, passage.start) >= (end - start) / 2
        for passage in verdict.evidence[:3]
        for start, end in spans
    )


def photos(checker, data):
    folder = data / "photo_pairs"
    with (folder / "pairs.dev.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    inputs = (
        {"claim": "A", "document": "A"} | {name: folder / row[name] for name in ("claim_image", "document_image")}
        for row in rows
    )
    answers = ["same" if verdict.image_match >= 0.5 else "different" for verdict in checker.check_many(inputs)]
    show("photo score", mean_recall([row["label"] for row in rows], answers))


def five_classes(checker, data):
    examples = load_table(str(data / "five_classes" / "val.csv")).examples
    scores = score(
        [one.label for one in examples], [list(one.probabilities.values()) for one in predict(checker, examples)]
    )
    show("five_classes/val.csv (constructed): weighted F1", scores.weighted_f1)
    show("five_classes/val.csv (constructed): calibration error", scores.calibration_error)


if __name__ == "__main__":
    given = arguments(__doc__, model="default", parts="photos,five_classes,text")
    model = Checker.from_pretrained(given.model)
    for part in given.parts.split(","):
        {"text": text, "photos": photos, "five_classes": five_classes}[part](model, given.data)
