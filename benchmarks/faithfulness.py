"""Whether the hottest words are those that decide: by deleting them, and against the marked evidence."""

import random
from statistics import fmean

from benchmarks.common import arguments, record, text_rows
from benchmarks.quality import marked_spans
from benchmarks.scoring import FAMILIAR_SETS
from factify import Checker, InputError
from factify.inputs.cleaning import STOP_WORDS


def drop(checker, row, verdict, words):
    texts = {"claim": row["claim"], "document": row["document"]}
    for side, word in sorted(words, key=lambda one: -one[1].start):
        texts[side] = texts[side][: word.start] + texts[side][word.end :]
    try:
        return verdict.confidence - checker.check(**texts).probabilities[verdict.label]
    except InputError:
        return 0.0


def hot_words_are_evidence(checker, row):
    """One of the three hottest words of the document is in the marked evidence, and is no stop word."""
    words = sorted(checker.explain(row["claim"], row["document"]).document_words, key=lambda word: -word.heat)
    hottest = (word for word in words[:3] if word.text.lower().strip(".,;:") not in STOP_WORDS)
    return any(word.start < end and start < word.end for word in hottest for start, end in marked_spans(row))


if __name__ == "__main__":
    given = arguments(__doc__, rows=6, desk_rows=100)
    model, chance = Checker.from_pretrained("default"), random.Random(0)
    drops = {"heat": [], "attention": [], "random": []}
    for row in (row for name in FAMILIAR_SETS for row in text_rows(given.data, name)[: given.rows]):
        shown = model.explain(row["claim"], row["document"])
        words = [("claim", word) for word in shown.claim_words] + [("document", word) for word in shown.document_words]
        chance.shuffle(words)
        for name, values in drops.items():
            order = words if name == "random" else sorted(words, key=lambda one: -getattr(one[1], name))
            values.append(drop(model, row, shown.verdict, order[: max(1, len(words) // 5)]))
    marked = [row for row in text_rows(given.data, "desk") if row["evidence"] and row["label"] != "insufficient"]
    figures = {name: fmean(drops[name]) / fmean(drops["random"]) for name in ("heat", "attention")}
    hot = [hot_words_are_evidence(model, row) for row in marked[: given.desk_rows]]
    record("faithfulness", figures | {"rows": len(drops["heat"]), "hot_words": fmean(hot), "desk_rows": len(hot)})
