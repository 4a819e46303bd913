"""Cleaning, word by word, so that what a model reads can be traced to what was typed."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

# Negations are absent on purpose: removing one flips a claim.
STOP_WORDS = frozenset(
    "a about am an and are as at be been being by did do does doing for from had has have having he her here hers "
    "herself him himself his how i if in into is it its itself me my myself of on or our ours ourselves s she so "
    "such than that the their theirs them themselves then there these they this those to very was we were what "
    "when where which while who whom why will with would you your yours yourself".split()
)

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]{{1,500}}")
_LINK = re.compile(r"(?:https?://|\bwww\.|\bpic\.twitter\.com/|\bt\.co/)\S+", re.IGNORECASE)
_TAG = re.compile(r"(?<![\w&])[@#](?=[^\W\d])([\w\u0900-\u0963]+)")
_EMOJI = re.compile("[\U0001f000-\U0001faff\u2600-\u27bf\u2b00-\u2bff]")
_POWER = re.compile(r"(?<=[0-9])[⁺⁻]?[⁰¹²³⁴-⁹]+")
_INVISIBLE = re.compile("[\0\ufe0f\u200b\u200d\ufeff]")
_CONTRACTIONS = (
    (r"\bwon't", "will not"),
    (r"\bcan't", "can not"),
    (r"\bshan't", "shall not"),
    (r"\bain't", "is not"),
    (r"\blet's", "let us"),
    (r"\b(it|he|she|that|there|what|who)'s", r"\1 is"),
    ("n't", " not"),
    ("'re", " are"),
    ("'ve", " have"),
    ("'ll", " will"),
    ("'m", " am"),
    ("'d", " would"),
)


class Word(NamedTuple):
    """A word as typed at [start, end), and what the model reads in its place."""

    start: int
    end: int
    text: str


def clean_words(text: str, cleaning: str, start: int = 0, end: int | None = None) -> Iterator[Word]:
    clean = CLEANINGS[cleaning]
    for word in _WORD.finditer(text, start, len(text) if end is None else end):
        if cleaned := clean(_LINK.sub("", _INVISIBLE.sub("", html.unescape(word[0])))).strip():
            yield Word(word.start(), word.end(), cleaned)


def claim_words(claim: str, cleaning: str) -> list[Word]:
    """The words of a claim, less a tweet's wrapping, which asserts nothing that a source could support."""
    retweet = re.match(r"\s*RT\s+@\w+:?", claim)
    words = list(clean_words(claim, cleaning, retweet.end() if retweet else 0))
    body = len(words)
    while body and _TAG.match(claim, words[body - 1].start):
        body -= 1
    if 0 < body < len(words):
        # "He visited #Paris" ends on a tag that belongs to the sentence.
        closed = words[body - 1].text[-1] in '.!?।"”'
        words = words[: body if closed else body + 1]
    return words


def _light(word: str) -> str:
    def spell_out(tag: re.Match[str]) -> str:
        return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", tag[1])

    def as_power(power: re.Match[str]) -> str:
        return "^" + unicodedata.normalize("NFKC", power[0])

    # A tokenizer would read 10⁶ as 106.
    return _POWER.sub(as_power, _EMOJI.sub("", _TAG.sub(spell_out, word)))


def _paper(word: str) -> str:
    word = _TAG.sub("", word).replace("’", "'")
    if "'" in word:
        for short, long in _CONTRACTIONS:
            word = re.sub(short + r"\b", long, word, flags=re.IGNORECASE)
    word = _EMOJI.sub(lambda emoji: f" {unicodedata.name(emoji[0], 'emoji').lower().replace(' ', '_')} ", word)
    return " ".join(part for part in word.split() if part.lower().strip(".,;:!?\"'()") not in STOP_WORDS)


CLEANINGS: dict[str, Callable[[str], str]] = {"light": _light, "paper": _paper}
