"""Orders a search's candidates, and says how likely each is to be about the very claim.

Both are weighted sums of the same measures; where the two texts seem to be in different languages, meaning alone
may decide. `python -m benchmarks.library_fit` fits the weights in ranking.json.
"""

import functools
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from factify.passages.sentences import sentence_texts
from factify.sources import encoders
from factify.sources.dates import dates_in, whole_date
from factify.sources.passages import stems
from factify.sources.text_search import Candidate, Query, TextIndex

WEIGHTS = Path(__file__).with_name("ranking.json")
FEWEST_CANDIDATES = 25
# A token this unlike its nearest one has no match at all.
UNRELATED_TOKENS = 0.3
SHORTEST_HIDDEN_STEM = 5
NEAR_MISSES = slice(3, 11)
UNDATED = {"dated": 0.0, "within_weeks": 0.0, "within_months": 0.0}
_ENGLISH = frozenset("the and of to that with for from is".split())

Measures = dict[str, float]


@dataclass(frozen=True)
class Ranked:
    candidate: Candidate
    score: float
    closeness: float


def rank(index: TextIndex, claim: str, top: int) -> list[Ranked]:
    """The best passage of each source, best first."""
    candidates, measures = measured(index, claim, max(FEWEST_CANDIDATES, top))
    best: dict[int, Ranked] = {}
    for candidate, (score, odds) in zip(candidates, judged(measures, _weights()), strict=True):
        if candidate.source not in best or score > best[candidate.source].score:
            best[candidate.source] = Ranked(candidate, score, (1 + math.tanh(odds / 2)) / 2)
    return sorted(best.values(), key=lambda one: -one.score)


def judged(measures: Sequence[Measures], weights: Mapping[str, Measures]) -> Iterator[tuple[float, float]]:
    """Each passage's score, and the log-odds that it is about the claim."""
    scores = [_sum(weights["order"], one) for one in measures]
    # Bounded, since a small library has no near misses to stand out from, and a story may have many true matches.
    usual = min(max(background(scores), weights["background"]["least"]), weights["background"]["most"])
    for one, score in zip(measures, scores, strict=True):
        odds = _sum(weights["closeness"], one | {"lead": score - usual})
        if one["other_language"]:
            score = max(score, _sum(weights["order_by_meaning"], one))
            odds = max(odds, _sum(weights["closeness_by_meaning"], one))
        yield score, odds


def background(scores: Iterable[float]) -> float:
    """What the near misses score."""
    behind = sorted(scores, reverse=True)[NEAR_MISSES]
    return sum(behind) / len(behind) if behind else 0.0


def measured(index: TextIndex, claim: str, sources: int) -> tuple[list[Candidate], list[Measures]]:
    query = Query.of(claim)
    if not query.stems or not (candidates := index.candidates(query, sources)):
        return [], []
    sentences = _stems_by_sentence(candidates)
    rarities = index.rarities({*query.stems, *(stem for one in candidates for stem in one.stems)})
    words = _Words(query, rarities)
    likeness = _token_likeness(query, candidates)
    days = dates_in(claim)
    return candidates, [
        {"constant": 1.0, "meaning": candidate.similarity, "like_tokens": like}
        | words.compare(candidate.stems, its_sentences)
        | _nearness(days, whole_date(candidate.date))
        for candidate, its_sentences, like in zip(candidates, sentences, likeness, strict=True)
    ]


class _Words:
    """Compares a claim's stems with a passage's. Each counts by its rarity."""

    def __init__(self, query: Query, rarities: Mapping[str, float]) -> None:
        self._rarities = rarities
        self._stems = set(query.stems)
        # A hashtag runs its words together.
        self._run_together = re.sub(r"\W", "", query.text.lower())

    def compare(self, passage: list[str], sentences: list[set[str]]) -> Measures:
        counts = Counter(passage)
        shared, others = counts.keys() & self._stems, counts.keys() - self._stems
        hidden = {stem for stem in others if len(stem) >= SHORTEST_HIDDEN_STEM and stem in self._run_together}
        repeated = {stem for stem, count in counts.items() if count > 1}
        # Two texts in one language nearly always share a short word.
        shares_a_short_word = any(len(stem) in (2, 3) and stem.isalpha() for stem in shared)
        both_english = _ENGLISH & self._stems and _ENGLISH & counts.keys()
        return {
            "shared": math.sqrt(self._weigh(shared)),
            "rarest_shared": max((self._rarities[stem] for stem in shared), default=0.0),
            "hidden": math.sqrt(self._weigh(hidden)),
            "of_sentence": max(self._weigh(one & (shared | hidden)) / (self._weigh(one) + 10) for one in sentences),
            # What a passage repeats is what it is about.
            "subject_shared": math.sqrt(self._weigh(repeated & shared)),
            "subject_missed": math.sqrt(self._weigh(repeated - shared - hidden)),
            "claim_length": math.log(self._weigh(self._stems) + 1),
            "other_language": float(not shares_a_short_word and not both_english),
        }

    def _weigh(self, stems: Iterable[str]) -> float:
        return math.fsum(self._rarities.get(stem, 0.0) for stem in stems)


def _stems_by_sentence(candidates: Sequence[Candidate]) -> list[list[set[str]]]:
    sentences = [[candidate.title, *sentence_texts(candidate.passage)] for candidate in candidates]
    stemmed = iter(stems([sentence for own in sentences for sentence in own]))
    return [[set(next(stemmed)) for _ in own] for own in sentences]


def _token_likeness(query: Query, candidates: Sequence[Candidate]) -> list[float]:
    """How much of the claim has a like word in each passage, such as a synonym or a translation."""
    nearest = encoders.embedder().token_matches(query.text, [candidate.text for candidate in candidates])
    return ((nearest - UNRELATED_TOKENS) / (1 - UNRELATED_TOKENS)).clip(0, 1).mean(1, dtype=np.float64).tolist()


def _nearness(days: list[date], published: date | None) -> Measures:
    """A source is usually published near a date that the post carries."""
    if not days or not published:
        return UNDATED
    apart = min(abs((published - day).days) for day in days)
    return {"dated": 1.0, "within_weeks": math.exp(-apart / 14), "within_months": math.exp(-apart / 200)}


def _sum(weights: Mapping[str, float], measures: Measures) -> float:
    return sum(weight * measures[name] for name, weight in weights.items())


@functools.cache
def _weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS.read_text(encoding="utf-8"))
