"""Picks the sentences of a document that bear on a claim."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from factify.inputs.cleaning import STOP_WORDS
from factify.passages.sentences import Span

# Letters, digits and the vowel signs of Indic scripts; unspaced scripts go by character.
_TERM = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_](?:[^\W_\u3040-\u30ff\u3400-\u9fff]|[\u0900-\u0963\u0970-\u0dff])*"
)
STEM_LETTERS = 5
MOST_TERMS = 64
# A ruling counts only this near, in sentences, to the best match: further off it is about something else.
CUE_REACH = (15, 90)
WEAKEST_RULING = 1.2
CUE_BONUS = 0.06
MOST_SENTENCES = 24


def terms(text: str) -> list[str]:
    return _TERM.findall(text.lower())


def cue_features(sentence: str) -> set[str]:
    words = terms(sentence)
    return {*words, *(f"{first} {second}" for first, second in pairwise(words))}


def rank_sentences(claim: str, document: str, spans: list[Span], cues: Mapping[str, float]) -> Iterator[int]:
    """Sentence numbers, best first.

    Sentences score by the claim's rare words that they hold, and a word counts for less each time it is covered.
    `cues` are learned weights of the words with which a text passes judgement: the strongest such sentence comes
    second, since an article often quotes a claim in one place and rejects it in another.
    """
    holders = _sentences_with_terms(claim, document, spans)
    weights = np.array([math.log(1 + len(spans) / len(rows)) for rows in holders])
    lengths = np.array([end - start for start, end in spans])
    brevity = 1 / (0.75 + 0.25 * np.maximum(lengths, 60) / 150)
    unit = weights.sum() or 1.0
    bonus = np.where(lengths < 25, -0.05, 0.0)
    bonus[0] += 0.08
    bonus[-1] += 0.03
    seen: set[str] = set()
    ruling: int | None = None
    for turn in range(min(len(spans), MOST_SENTENCES)):
        scores = np.zeros(len(spans))
        for rows, weight in zip(holders, weights, strict=True):
            scores[rows] += weight / unit
        best = int((scores * brevity + bonus).argmax()) if ruling is None else ruling
        bonus[best], ruling = -np.inf, None
        if turn == 0:
            strengths = _cue_strengths(document, spans, best, cues)
            # A ruling that names the subject beats one that does not.
            rulings = np.where(strengths > WEAKEST_RULING, strengths * (1 + scores / 2), 0)
            ruling = int(rulings.argmax()) if rulings.any() else None
            bonus += CUE_BONUS * strengths.clip(0, 2)
        sentence = document[slice(*spans[best])]
        if sentence not in seen:
            seen.add(sentence)
            weights *= [0.6 if best in rows else 1.0 for rows in holders]
            # What follows a match often answers it.
            bonus[best + 1 : best + 2] += 0.14 if turn == 0 else 0.02
            yield best


def _sentences_with_terms(claim: str, document: str, spans: list[Span]) -> list[np.ndarray]:
    # "İ" is the one letter whose lower case is longer, which would shift every offset.
    lowered = document.replace("İ", "I").lower()
    starts = np.array([start for start, _ in spans])
    words = [word for word in terms(claim) if word not in STOP_WORDS]
    holders = []
    for stem in list(dict.fromkeys(word[:STEM_LETTERS] for word in words))[:MOST_TERMS]:
        # The literal leads the pattern so that the search can skip ahead to it.
        pattern = re.escape(stem)
        if stem.isascii():
            pattern += rf"(?<![a-z0-9]{pattern})" + (r"(?![a-z0-9]{2})" if len(stem) < 4 else "")
        if found := [match.start() for match in re.finditer(pattern, lowered)]:
            holders.append(np.unique(np.searchsorted(starts, found, side="right") - 1))
    return holders


def _cue_strengths(document: str, spans: list[Span], best: int, cues: Mapping[str, float]) -> np.ndarray:
    strengths = np.zeros(len(spans))
    before, after = CUE_REACH
    for index in range(max(0, best - before), min(len(spans), best + after)):
        if index != best:
            strengths[index] = cue_strength(document[slice(*spans[index])], cues)
    return strengths


def cue_strength(sentence: str, cues: Mapping[str, float]) -> float:
    features = cue_features(sentence)
    return math.fsum(cues.get(feature, 0.0) for feature in features) / cue_scale(len(features))


def cue_scale(feature_count: int) -> float:
    """Keeps a long sentence from winning by its length."""
    return math.sqrt(feature_count + 8) / 4
