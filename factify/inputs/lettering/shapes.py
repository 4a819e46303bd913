"""What a short text looks like, in any language: a sentence, or a stamp such as a handle, a time or a count."""

import re

# Stands for a word in a script that cannot be read, so that its place in the layout is still known.
UNREAD = "\ufffd"
# Scripts that are written without spaces.
UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
CLOCK = re.compile(r"(?<!\d)\d{1,2}:\d\d(?!\d)")
DATE = re.compile(r"\b(?:19|20)\d\d\b|\b\d{1,2}[/.]\d{1,2}[/.]\d\d\b")
_HANDLE = re.compile(r"@\w")
_COUNT = re.compile(r"\d[\d.,]*+\s?[KMB]?+\s*+[^\W\d]*+")
_SENTENCE_END = re.compile(r"[^\s.][.!?…。！？।]\W*$")


def word_count(text: str) -> float:
    """Words of letters alone: no figure, handle or symbol."""
    unspaced = len(re.findall(f"[{UNSPACED}]", text))
    words = (word for word in text.split() if not re.search(rf"[\d@{UNSPACED}]", word))
    return unspaced / 2 + sum(word == UNREAD or any(map(str.isalpha, word)) for word in words)


def ends_a_sentence(text: str) -> bool:
    return word_count(text) >= 2 and bool(_SENTENCE_END.search(text))


def is_prose(text: str) -> bool:
    """A sentence, or too many words for a label that are not a name or a dotted list."""
    count = word_count(text)
    is_name = sum(word.istitle() for word in text.split()) > 0.6 * count and count <= 8
    is_list = re.search(r"\s[·•|]\s", text) and count <= 12
    return ends_a_sentence(text) or count >= 6 and not is_name and not is_list


def is_counts(text: str) -> bool:
    """Nothing but numbers, each with one word at most."""
    return bool(_COUNT.search(text)) and not re.search(r"[\w,]", _COUNT.sub("", text))


def stamp_marks(text: str) -> int:
    return sum(len(mark.findall(text)) for mark in (CLOCK, DATE, _HANDLE)) + text.count("·")


def is_stamp(text: str) -> bool:
    """A handle, a time, a date or counts, with nothing said about them."""
    return not ends_a_sentence(text) and (is_counts(text) or stamp_marks(text) >= max(1, word_count(text) - 1))


def is_surely_a_stamp(text: str) -> bool:
    """A lone date or count may be the end of a sentence that has wrapped; several together, or a handle, are not."""
    return is_stamp(text) and (stamp_marks(text) > 1 or text.startswith("@") or len(_COUNT.findall(text)) > 2)
