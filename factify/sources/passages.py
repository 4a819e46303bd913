"""Cuts a source into the passages that are searched, and those into the stems of their words."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing

from factify.passages.sentences import Span, split_sentences

# With its title, a passage of this many characters fits in what the embedder reads.
PASSAGE_CHARACTERS = 400
TITLE_CHARACTERS = 160
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")
# Vowel signs are marks, at which SQLite would otherwise cut a Hindi word apart.
_TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Mc Mn'"
_JOINED_BY_MARKS = re.compile(r"(?<=\d),(?=\d{3})|(?<=\b[A-Z])\.(?=[A-Z]\b)|[\ufe0e\ufe0f]")


def cut(document: str) -> list[Span]:
    """Runs of whole sentences."""
    spans: list[Span] = []
    for start, end in split_sentences(document):
        if spans and end - spans[-1][0] <= PASSAGE_CHARACTERS:
            spans[-1] = spans[-1][0], end
        else:
            spans.append((start, end))
    return spans or [(0, len(document))]


def under_title(title: str, passage: str) -> str:
    """A passage deep in a report rarely says what the report is about."""
    title = title[:TITLE_CHARACTERS]
    return passage if passage.startswith(title) else f"{title}\n{passage}"


def stems(texts: Sequence[str]) -> list[list[str]]:
    """Each text's words in order, as SQLite's Porter stemmer gives them."""
    found: list[list[str]] = [[] for _ in texts]
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute(f"""CREATE VIRTUAL TABLE texts USING fts5(text, content='', tokenize="{_TOKENIZER}")""")
        scratch.execute("CREATE VIRTUAL TABLE words USING fts5vocab(texts, instance)")
        scratch.executemany("INSERT INTO texts(rowid, text) VALUES (?, ?)", enumerate(map(_spaced, texts)))
        for number, stem in scratch.execute("SELECT doc, CAST(term AS BLOB) FROM words ORDER BY doc, offset"):
            # The stemmer works on bytes, and can take the end off a letter that is not ASCII.
            found[number].append(stem.decode(errors="ignore"))
    return found


def _spaced(text: str) -> str:
    """ "10,000" and "U.S." are one word each. A script with no spaces goes by pairs of characters."""
    return _UNSPACED.sub(_pairs, _JOINED_BY_MARKS.sub("", text))


def _pairs(run: re.Match[str]) -> str:
    return " " + " ".join(run[0][start : start + 2] for start in range(max(1, len(run[0]) - 1))) + " "
