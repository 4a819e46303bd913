"""How far a whole article sounds like a debunking. A denial may lie outside the few sentences that are read."""

import math
from collections.abc import Mapping

from factify.passages.ranker import CUE_REACH, cue_features, terms
from factify.passages.sentences import Span

# The key of the weight that every article has, whatever its words.
BASE = ""
# The words' weights are shrunk hard as they are learned, so their sum understates the odds.
GAIN = 1.5
# In log-odds, so that no pile of words outweighs a plain statement.
STRONGEST = 3.0
_DENYING = frozenset(
    "not t no never hoax fake faked bogus false untrue debunked fabricated myth denied denies नहीं गलत झूठा फर्जी".split()
)


def is_a_denial(claim: str) -> bool:
    return not _DENYING.isdisjoint(terms(claim))


def article_features(document: str, spans: list[Span], best: int) -> set[str]:
    """The words and word pairs around the sentence that best matches the claim."""
    before, after = CUE_REACH
    near = spans[max(0, best - before) : best + after]
    return cue_features(document[near[0][0] : near[-1][1]])


def tone_of(claim: str, document: str, spans: list[Span], best: int, denials: Mapping[str, float]) -> float:
    """Log-odds of refuting over supporting. A debunking may do either to a claim that is itself a denial."""
    if not denials or is_a_denial(claim):
        return 0.0
    odds = math.fsum(denials.get(feature, 0.0) for feature in {BASE, *article_features(document, spans, best)})
    return max(-STRONGEST, min(STRONGEST, GAIN * odds))
