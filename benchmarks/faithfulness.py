"""Does deleting the hottest fifth of the words lower the answer's probability more than deleting a random fifth?"""

import random
from statistics import fmean

from benchmarks.common import arguments, record, text_rows
from benchmarks.scoring import TEXT_SETS
from factify import Checker, InputError


def drop(checker, row, verdict, words):
    texts = {"claim": row["claim"], "document": row["document"]}
    for side, word in sorted(words, key=lambda one: -one[1].start):
        texts[side] = texts[side][: word.start] + texts[side][word.end :]
    try:
        return verdict.confidence - checker.check(**texts).probabilities[verdict.label]
    except InputError:
        return 0.0


if __name__ == "__main__":
    given = arguments(__doc__, rows=8)
    model, chance = Checker.from_pretrained("default"), random.Random(0)
    drops = {"heat": [], "attention": [], "random": []}
    for row in (row for name in TEXT_SETS for row in text_rows(given.data, name)[: given.rows]):
        shown = model.explain(row["claim"], row["document"])
        words = [("claim", word) for word in shown.claim_words] + [("document", word) for word in shown.document_words]
        chance.shuffle(words)
        for name, values in drops.items():
            order = words if name == "random" else sorted(words, key=lambda one: -getattr(one[1], name))
            values.append(drop(model, row, shown.verdict, order[: max(1, len(words) // 5)]))
    record("faithfulness", {name: fmean(drops[name]) / fmean(drops["random"]) for name in ("heat", "attention")})
