"""The passages that a verdict rests on."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from factify.passages.sentences import Span
from factify.processor import DOCUMENT, Reading
from factify.verdict import Passage

MOST_SENTENCES = 3
SALIENT_SENTENCES = 4
_WORD = re.compile(r"\S")


def passages(document: str, sentences: Sequence[Span]) -> list[Passage]:
    """Joins neighbouring sentences, three at most, and keeps the order of the best of each group."""
    # In a document that is read whole, the best sentence stands alone, or nothing would stand out.
    ordered = sorted(sentences)
    neighbours = {second for first, second in pairwise(ordered) if not _WORD.search(document, first[1], second[0])}
    alone = sentences[0] if sentences and len(neighbours) == len(sentences) - 1 else None
    groups: list[list[Span]] = []
    for start, end in ordered:
        last = groups[-1] if groups else []
        if (start, end) in neighbours and len(last) < MOST_SENTENCES and alone not in (last[-1], (start, end)):
            last.append((start, end))
        else:
            groups.append([(start, end)])
    groups.sort(key=lambda group: min(map(sentences.index, group)))
    return [Passage(group[0][0], group[-1][1], document[group[0][0] : group[-1][1]]) for group in groups]


def salient_sentences(reading: Reading, salience: Sequence[Sequence[float]]) -> list[Span]:
    """The sentences whose tokens gave most to the fused vector, best first."""
    starts = [start for start, _ in reading.sentences]
    totals = dict.fromkeys(reading.sentences, 0.0)
    for tokens, weights in zip(reading.sequences, salience, strict=True):
        for side, word, weight in zip(tokens.sides, tokens.words, weights, strict=False):
            if side == DOCUMENT:
                totals[reading.sentences[bisect_right(starts, reading.document_words[word].start) - 1]] += weight
    return sorted(totals, key=lambda span: -totals[span])[:SALIENT_SENTENCES]
