"""Tells an earlier fact-check from other sources, where nobody has said which it is."""

import re
from collections.abc import Sequence

from factify.inputs.source import Source

# A fact-check no longer than this has room for the rumour, and little else.
BRIEF_CHARACTERS = 800
# In an archive, this share of the brief rows look like fact-checks. Some speak of a rumour, unlike a list of questions.
ARCHIVE_SHARE, RUMOUR_SHARE, FEWEST_ARCHIVE_ROWS = 0.5, 0.05, 20

_SPEAKS_OF_A_RUMOUR = re.compile(
    r"\b(?:rumou?r|hoax|debunk|fact.?check|purported|satiri|memes?\b|fake news|claim:|viral (?:post|vid|photo|claim)"
    r"|bulos?\b|boatos?\b|rumeur|intox\b|gerücht|faktencheck|bufal[ae]\b)|अफ़?वाह|फैक्ट चेक|वायरल|谣言",
    re.IGNORECASE,
)


def is_brief(source: Source) -> bool:
    return len(source.document) <= BRIEF_CHARACTERS


def is_fact_check(source: Source) -> bool:
    if source.fact_check is not None:
        return source.fact_check
    if source.rating:
        return True
    headline = source.title or source.document[:BRIEF_CHARACTERS].partition("\n")[0]
    # A long report may well mention a rumour, so only its headline tells.
    if not is_brief(source):
        return bool(_SPEAKS_OF_A_RUMOUR.search(headline[:200]))
    return headline.rstrip("\"'’” ").endswith(("?", "？", "؟")) or _speaks_of_a_rumour(source)


def is_archive(sample: Sequence[Source]) -> bool:
    """Many summaries of fact-checks read just like news, and only the company that they keep gives them away."""
    brief = [source for source in sample if is_brief(source)]
    return (
        len(brief) >= FEWEST_ARCHIVE_ROWS
        and sum(map(is_fact_check, brief)) >= ARCHIVE_SHARE * len(brief)
        and sum(map(_speaks_of_a_rumour, brief)) >= RUMOUR_SHARE * len(brief)
    )


def _speaks_of_a_rumour(source: Source) -> bool:
    return bool(_SPEAKS_OF_A_RUMOUR.search(f"{source.title}\n{source.document}"))
