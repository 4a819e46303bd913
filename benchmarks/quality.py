"""The built-in model on the dev data."""

import re
from statistics import fmean

import torch

from benchmarks.common import arguments, record, text_rows
from benchmarks.scoring import as_scored, dev_rows, mean_recall, photo_pairs, text_scores
from factify import Checker
from factify.inputs.pair import Pair
from factify.labels import stance_of
from factify.metrics import score
from factify.model.modeling import FactifyModel
from factify.passages.sentences import sentence_texts
from train.data.tables import load_table
from train.scoring.predict import predict

RULING = re.compile(r"\b(rate|rates|rated|rating|ruling|False|True|Pants on Fire)\b")


def text(checker, data):
    rows = dev_rows(data)
    judged = list(zip(rows, checker.check_many(rows), strict=True))

    def scores(chosen):
        return text_scores([row for row, _ in chosen], [stance_of(verdict.label) for _, verdict in chosen])

    sure = [as_scored(row, stance_of(one.label)) == row["label"] for row, one in judged if not one.needs_review]
    marked = [(row, verdict) for row, verdict in judged if row["evidence"] and row["label"] != "insufficient"]
    return scores(judged) | {
        "sample": scores([(row, verdict) for row, verdict in judged if row["in_sample"]]),
        "sure_share": len(sure) / len(judged),
        "sure_right": fmean(sure),
        "evidence": fmean(finds_evidence(*one) for one in marked),
    }


def unruled(checker, data):
    """The fact-checks without the sentences that state this publisher's ruling, as others would write them."""

    def argument(document):
        return " ".join(sentence for sentence in sentence_texts(document) if not RULING.search(sentence))

    rows = [row | {"document": argument(row["document"])} for row in text_rows(data, "fact_checks")]
    labels, answers = [row["label"] for row in rows], [stance_of(one.label) for one in checker.check_many(rows)]
    worst = fmean(answer == "support" for label, answer in zip(labels, answers, strict=True) if label == "refute")
    return {"unruled": mean_recall(labels, answers), "unruled_as_supported": worst}


def agreement(checker, data):
    """The share of labels that equal those of the same weights in float32, through the transformers forward pass."""
    plain, processor = FactifyModel.from_pretrained(checker.folder), checker.engine.processor
    plain.uses_reader = False
    plain.text_encoder.float()
    same = []
    for row in dev_rows(data)[::4]:
        batch = processor([Pair.read(row["claim"], row["document"], None, None)])
        with torch.no_grad():
            same.append(bool(plain(**batch).logits.argmax() == checker.engine.model(**batch).logits.argmax()))
    return {"agreement": fmean(same)}


def finds_evidence(row, verdict):
    """A passage counts if it holds at least half of a marked sentence's characters."""
    spans = [(start, start + len(one)) for one in row["evidence"] if (start := row["document"].find(one)) >= 0]
    return any(
        min(end, passage.end) - max(start, passage.start) >= (end - start) / 2
        for passage in verdict.evidence[:3]
        for start, end in spans
    )


def photos(checker, data):
    pairs, same = photo_pairs(data)
    return {"photo": mean_recall(same, [checker.check("A", "A", *paths).image_match >= 0.5 for paths in pairs])}


def five_classes(checker, data):
    examples = load_table(str(data / "five_classes" / "val.csv")).examples
    probabilities = [list(verdict.probabilities.values()) for verdict in predict(checker, examples)]
    scores = score([example.label for example in examples], probabilities)
    return {"f1": scores.weighted_f1, "calibration_error": scores.calibration_error}


if __name__ == "__main__":
    folder, model = arguments(__doc__).data, Checker.from_pretrained("default")
    parts = (photos, five_classes, text, unruled, agreement)
    record("quality", {name: figure for part in parts for name, figure in part(model, folder).items()})
