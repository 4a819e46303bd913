"""Picks the sentences of a document that bear on a claim, by their words and by their meaning."""

import functools
import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from factify.inputs.cleaning import STOP_WORDS
from factify.passages.sentences import Span, split_sentences

if TYPE_CHECKING:
    from factify.passages.meaning import Embedder

# Letters, digits and the vowel signs of Indic scripts; unspaced scripts go by character.
_TERM = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_](?:[^\W_\u3040-\u30ff\u3400-\u9fff]|[\u0900-\u0963\u0970-\u0dff])*"
)
STEM_LETTERS = 5
MOST_TERMS = 64
MOST_SENTENCES = 40
# Each time that a word of the claim is covered, it counts this much less.
COVERED = 0.6
FIRST_BONUS, LAST_BONUS, NEXT_BONUS, PREVIOUS_BONUS = 0.08, 0.1, 0.2, 0.1
# Where no sentence holds this share of the claim's words, the likeliest few are embedded whole.
ENOUGH_WORDS, SHORTLIST = 0.5, 12
TOKEN_WEIGHT, SENTENCE_WEIGHT = 0.2, 1.2
# So many sentences before and after the best match are taken to be about the same thing.
NEARBY = (40, 120)
# An article often retells a claim in one place and judges it in another, in words that the claim does not hold.
# These words only get a sentence read. What it says about the claim is for the reader to find.
_JUDGING = re.compile(
    r"\b(?:false(?:ly)?|(?:un)?true|faked?|hoax|bogus|fabricated|debunk|den(?:y|ie[sd]|ial)|(?:in)?accurate|incorrect"
    r"|unfounded|baseless|misleading|satir|prank|genuine|authentic|verdict|no evidence|fals[aoc]|faux)"
    r"|फर्जी|फ़र्ज़ी|झूठ|गलत|ग़लत|भ्रामक|खंडन",
    re.IGNORECASE,
)
JUDGING_BONUS = 1.0


def terms(text: str) -> list[str]:
    return _TERM.findall(text.lower())


class Ranking:
    """A document's sentences for one claim. They are ranked on first use, and once for all readers."""

    def __init__(self, claim: str, document: str, embedder: "Embedder | None" = None) -> None:
        self.claim, self.document, self._embedder = claim, document, embedder
        self.sentences = split_sentences(document)

    @functools.cached_property
    def best_first(self) -> list[Span]:
        return [self.sentences[number] for number in self._rank()]

    def _rank(self) -> Iterator[int]:
        """Sentences score by the claim's rare words that they hold, and by what `_by_meaning` adds."""
        count = len(self.sentences)
        stems = _stems(self.claim)
        holders = [rows for rows in _sentences_holding(stems, self.document, self.sentences) if len(rows)]
        weights = np.array([math.log(1 + count / len(rows)) for rows in holders])
        # A word that the document lacks still counts in the whole, so that one chance match scores little.
        weights /= weights.sum() + math.log(1 + count) * (len(stems) - len(holders)) / 2 or 1.0
        lengths = np.array([end - start for start, end in self.sentences])
        brevity = 1 / (0.75 + 0.25 * np.maximum(lengths, 60) / 150)

        def by_words() -> np.ndarray:
            scores = np.zeros(count)
            for rows, weight in zip(holders, weights, strict=True):
                scores[rows] += weight
            return scores * brevity

        bonus = self._by_meaning(by_words())
        judging = self._for_judging(by_words() + bonus)
        bonus[0] += FIRST_BONUS
        bonus[-1] += LAST_BONUS
        seen: set[str] = set()
        for turn in range(min(count, MOST_SENTENCES)):
            scores = by_words() + bonus
            best = int(scores.argmax())
            bonus[best] = -np.inf
            if turn == 1:
                bonus += judging
            if (sentence := self._text(best)) in seen:
                continue
            seen.add(sentence)
            weights *= [COVERED if best in rows else 1.0 for rows in holders]
            # What follows a match often answers it, and what precedes it often names its subject.
            bonus[best + 1 : best + 2] += NEXT_BONUS / (1 + turn)
            bonus[max(0, best - 1) : best] += PREVIOUS_BONUS / (1 + turn)
            yield best

    def _by_meaning(self, by_words: np.ndarray) -> np.ndarray:
        scores = np.zeros(len(by_words))
        if self._embedder is None:
            return scores
        words_suffice = by_words.max() >= ENOUGH_WORDS
        scanned = _around(by_words) if words_suffice else range(len(scores))
        likeness = self._embedder.token_matches(self.claim, [self._text(number) for number in scanned])
        # A token that every sentence matches equally tells nothing.
        standing_out = (likeness - likeness.mean(0)).clip(0).sum(1)
        scores[scanned.start : scanned.stop] = TOKEN_WEIGHT * standing_out / max(standing_out.max(), 1e-6)
        if not words_suffice:
            shortlist = np.argsort(-(by_words + scores), kind="stable")[:SHORTLIST]
            claim, *others = self._embedder.embed([self.claim, *map(self._text, shortlist)])
            likeness = np.array(others) @ claim
            scores[shortlist] += SENTENCE_WEIGHT * (likeness - likeness.min())
        return scores

    def _for_judging(self, related: np.ndarray) -> np.ndarray:
        """A bonus for two sentences that pass a judgement: the last, and the nearest to the claim's subject."""
        bonus = np.zeros(len(related))
        if judging := [number for number in _around(related) if _JUDGING.search(self._text(number))]:
            bonus[judging] = JUDGING_BONUS / 4
            bonus[[judging[-1], max(judging, key=related.__getitem__)]] = JUDGING_BONUS
        return bonus

    def _text(self, number: int) -> str:
        return self.document[slice(*self.sentences[number])]


def _around(scores: np.ndarray) -> range:
    best = int(scores.argmax())
    return range(max(0, best - NEARBY[0]), min(len(scores), best + NEARBY[1]))


def _stems(claim: str) -> list[str]:
    return list(dict.fromkeys(word[:STEM_LETTERS] for word in terms(claim) if word not in STOP_WORDS))[:MOST_TERMS]


def _sentences_holding(stems: list[str], document: str, spans: list[Span]) -> Iterator[np.ndarray]:
    # "İ" is the one letter whose lower case is longer, which would shift every offset.
    lowered = document.replace("İ", "I").lower()
    starts = np.array([start for start, _ in spans])
    for stem in stems:
        # The literal leads the pattern so that the search can skip ahead to it.
        pattern = re.escape(stem)
        if stem.isascii():
            pattern += rf"(?<![a-z0-9]{pattern})" + (r"(?![a-z0-9]{2})" if len(stem) < 4 else "")
        found = [match.start() for match in re.finditer(pattern, lowered)]
        yield np.unique(np.searchsorted(starts, found, side="right") - 1)
