"""Whether the article around a claim reads as a denial, counting the sentences that are not read closely too."""

from collections.abc import Sequence

from factify.inputs.sentences import Span
from factify.model.ranker import CUE_REACH, cue_features

DENIALS = frozenset(
    "hoax fake faked bogus false falsely untrue debunked debunks fabricated doctored baseless unfounded myth "
    "denied denies incorrect inaccurate misleading retracted withdrawn satire satirical exaggerated "
    "disputed rubbish फर्जी फ़र्ज़ी गलत ग़लत झूठ झूठा भ्रामक खंडन".split()
)
DENIAL_PHRASES = frozenset(("not true", "t true", "no evidence", "no truth", "made up", "turns out", "not accurate"))
# "t" is what is left of "n't".
NEGATIONS = frozenset(("not", "t", "no", "never", "नहीं"))
ENOUGH_DENIALS = 2


def denial_against(claim: str, document: str, spans: Sequence[Span], best: int, read_characters: int) -> float:
    """From 1, where the article's tone is against the claim, to -1. Near 0 where nearly all of it was read closely."""
    before, after = CUE_REACH
    article = document[spans[max(0, best - before)][0] : spans[min(len(spans), best + after) - 1][1]]
    unread = max(0.0, 1 - read_characters / len(article))
    denial = min(1.0, len(cue_features(article) & (DENIALS | DENIAL_PHRASES)) / ENOUGH_DENIALS)
    # A long article with no word of denial is weaker evidence the other way.
    tone = unread * (denial - (1 - denial) / 3)
    # A claim that is itself a denial agrees with one.
    return -tone if cue_features(claim) & (DENIALS | DENIAL_PHRASES | NEGATIONS) else tone
