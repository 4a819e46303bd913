"""A model's verdict as a record, and back. Offsets stand for the item's own words."""

from factify.review.item import Item
from factify.review.records import Record, new_uid
from factify.verdict import Disputed, Passage, Verdict

_AS_THEY_ARE = ("label", "probabilities", "text", "image_match", "needs_review", "pictures_judged", "evidence_bears")


def prediction(item_id: str, verdict: Verdict, model: str, retrained: bool = False) -> Record:
    """`retrained` marks the verdict of a model that reviewers have switched to, which replaces a pseudo label."""
    body = {name: getattr(verdict, name) for name in _AS_THEY_ARE} | {
        "confidence": verdict.confidence,
        "model": model,
        "retrained": retrained,
        "evidence": [[passage.start, passage.end] for passage in verdict.evidence],
        "disputed": [
            [words.start, words.end, words.finding, words.source and [words.source.start, words.source.end]]
            for words in verdict.disputed
        ],
    }
    return Record(new_uid(), "prediction", item_id, body=body)


def stored_verdict(item: Item) -> Verdict | None:
    """None for an imported pseudo label, which comes with no verdict, and for the partial ones of format 1."""
    body, claim, document = item.prediction, item.content["claim"], item.content["document"]
    if "probabilities" not in body:
        return None

    def passage(start: int, end: int) -> Passage:
        return Passage(start, end, document[start:end])

    disputed = [
        Disputed(start, end, claim[start:end], finding, source and passage(*source))
        for start, end, finding, source in body["disputed"]
    ]
    evidence = [passage(*span) for span in body["evidence"]]
    return Verdict(**{name: body[name] for name in _AS_THEY_ARE}, evidence=evidence, disputed=disputed)
