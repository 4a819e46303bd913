"""Articles with their rulings taken out. Many publishers print none, so the model must follow the argument."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from random import Random

from factify.labels import stance_of
from factify.passages.ranker import cue_strength
from factify.passages.sentences import sentence_texts
from train.data.tables import Example, distinct

# Cue strengths: of a sentence that is nothing but a ruling, and of one that gives the ruling away.
OUTRIGHT, TELLING = 5.0, 2.5
# A shorter article may have no argument left.
FEWEST_SENTENCES = 20


def without_rulings(examples: Sequence[Example], cues: Mapping[str, float], count: int, seed: int) -> list[Example]:
    judged = [row for row in distinct(examples) if stance_of(row.label) != "insufficient"]
    rows = (_without_ruling(row, cues) for row in Random(seed).sample(judged, len(judged)))
    return list(islice(filter(None, rows), count))


def _without_ruling(row: Example, cues: Mapping[str, float]) -> Example | None:
    sentences = sentence_texts(row.document)
    strengths = [cue_strength(sentence, cues) for sentence in sentences]
    kept = [sentence for sentence, strength in zip(sentences, strengths, strict=True) if strength < TELLING]
    if len(kept) < FEWEST_SENTENCES or max(strengths) < OUTRIGHT:
        return None
    return replace(row, document="\n".join(kept))
