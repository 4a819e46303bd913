"""Sentence boundaries, in time that grows with the text and no faster."""

import re

Span = tuple[int, int]

# Text with no punctuation is cut into pieces of at most this many characters.
LONGEST = 420

_BOUNDARY = re.compile(r"""[.!?\n।॥。！？؟][.!?"'”’)\]]{0,5}\s*""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|Sen|Rep|Gov|Gen|Lt|Col|Sgt|Capt|Rev|St|Jr|Sr|No|vs|Inc|Corp|Co|Fig|al"
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|Rs|[A-Z])|\.[a-z])$"
)


def split_sentences(text: str) -> list[Span]:
    """The start and end of each sentence, with no white space at either end."""
    spans: list[Span] = []
    start = 0
    for boundary in _BOUNDARY.finditer(text):
        if _ends_sentence(text, boundary):
            _add(spans, text, start, boundary.end())
            start = boundary.end()
    _add(spans, text, start, len(text))
    return spans


def sentence_texts(text: str) -> list[str]:
    return [text[start:end] for start, end in split_sentences(text)]


def _ends_sentence(text: str, boundary: re.Match[str]) -> bool:
    mark, (start, end) = boundary[0], boundary.span()
    # A lower-case start marks a line wrapped by a PDF or an e-mail, or an abbreviation.
    runs_on = text[end : end + 1].islower()
    if mark[0] == "\n":
        return not runs_on or mark.count("\n") > 1
    if mark[0] not in ".!?" or "\n" in mark:
        return True
    if runs_on or not mark[-1].isspace():
        return False
    return mark[0] != "." or not _ABBREVIATION.search(text, max(0, start - 4), start)


def _add(spans: list[Span], text: str, start: int, end: int) -> None:
    while start < end:
        stop = end
        if end - start > LONGEST:
            earliest, latest = start + LONGEST // 2, start + LONGEST
            cuts = (text.rfind(mark, earliest, latest) + 1 for mark in (". ", "; ", ", ", " "))
            stop = next((cut for cut in cuts if cut), latest)
        piece = text[start:stop]
        if words := piece.strip():
            first = start + piece.index(words[0])
            spans.append((first, first + len(words)))
        start = stop
