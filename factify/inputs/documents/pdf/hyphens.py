"""Joins the lines of a paragraph, telling a hyphen that only breaks a word from one that belongs to it."""

import functools
import re
from collections.abc import Container

# Stands where a line ended inside a paragraph or a cell, until `unbroken` has seen the whole text.
BREAK = "\ufdd3"

_BROKEN_WORD = re.compile(rf"(?<![^\W\d_])([^\W\d_]{{1,40}}+)-{BREAK}([^\W\d_]{{1,40}})")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)?")
_UNSPACED = "\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_TIGHT_BREAK = re.compile(rf"\xad{BREAK}?|{BREAK}(?:(?<=\S[-–—/].)|(?<=[{_UNSPACED}].)(?=[{_UNSPACED}]))")
# Each is another word without its hyphen, so the hyphen stays as it is printed.
_TWO_MEANINGS = frozenset(
    "re-sign re-cover re-create re-creation re-form re-count re-sent re-serve re-sort re-press re-treat re-lay "
    "re-dress re-prove re-collect re-solve re-store re-mark co-op un-ionized".split()
)
_ENDING = re.compile(r"(?:s|es|d|ed|ing)?")


def unbroken(text: str) -> str:
    if f"-{BREAK}" in text:
        known = set(_WORD.findall(_BROKEN_WORD.sub(" ", text).lower()))
        text = _BROKEN_WORD.sub(lambda word: word[1] + _joint(word, known) + word[2], text)
    return _TIGHT_BREAK.sub("", text).replace(BREAK, " ")


def _joint(word: re.Match[str], known: Container[str]) -> str:
    """What goes between the parts. `known` has the words of the same file, which are the best guide."""
    start, end = word[1].lower(), word[2].lower()
    if end in ("and", "or", "to", "und", "oder") and f"{start}-{end}" not in known and start + end not in _english():
        return "-" if word.string[word.end() : word.end() + 1] == "-" else "- "
    if f"{start}-{end}" in known or word[1].isupper() != word[2][0].isupper() or len(start) == 1:
        return "-"
    if _has_two_meanings(f"{start}-{end}"):
        return "-"
    if start + end in known or start + end in _english():
        return ""
    return "-" if all(part in known or part in _english() for part in (start, end)) and len(end) > 2 else ""


def _has_two_meanings(word: str) -> bool:
    stems = (stem for listed in _TWO_MEANINGS for stem in (listed, listed.removesuffix("e")))
    return any(word.startswith(stem) and _ENDING.fullmatch(word, len(stem)) for stem in stems)


@functools.cache
def _english() -> Container[str]:
    from spellchecker import SpellChecker

    return frozenset(SpellChecker("en").word_frequency.keys())
