"""Gathers a page's words into rows on one baseline, and each row into phrases that wide gaps keep apart."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from factify.inputs.documents.lines import finished, lowered, raised
from factify.inputs.documents.pdf.shapes import RIGHT_TO_LEFT, Line, Rule, Word

# In ems. A wider gap than the first is a space, and a wider one than the second parts two phrases.
SPACE = 0.1
PHRASE_GAP = 0.75

LIST_MARK = re.compile(r"[•◦▪▫■□●○‣·∙*–—\-\uf000-\uf0ff]|\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)]|\[\d{1,3}\]")
_RIGHT_TO_LEFT = re.compile(f"[{RIGHT_TO_LEFT}]")
# TeX draws an accent and then the letter under it.
_ACCENTS = {"´": "\u0301", "¨": "\u0308", "ˆ": "\u0302", "˜": "\u0303", "ˇ": "\u030c"}
_LOOSE_ACCENT = re.compile("([´¨ˆ˜ˇ])([aeiıou])")
_JOINING_WORDS = frozenset("the a an of and or to in on at by for with from that is was were".split())
_LEADERS = ({"."}, {"_"}, {"…"}, {"·"})
_SYMBOL_BULLET = re.compile("^[\uf000-\uf0ff]")


@dataclass(eq=False)
class Phrase:
    words: list[Word]
    left: float
    right: float


@dataclass(eq=False)
class Row:
    phrases: list[Phrase]
    baseline: float
    size: float

    @property
    def words(self) -> list[Word]:
        return [word for phrase in self.phrases for word in phrase.words]

    @property
    def left(self) -> float:
        return self.phrases[0].left

    @property
    def right(self) -> float:
        return self.phrases[-1].right

    @cached_property
    def text(self) -> str:
        return self.text_of(self.words)

    def text_of(self, words: Sequence[Word]) -> str:
        pieces = []
        for before, word in pairwise([words[0], *words]):
            gap = (word.left - before.right) / self.size
            pieces += [" " * (word.after_space or gap > SPACE), self._shifted(word)]
        text = _SYMBOL_BULLET.sub("•", finished("".join(pieces)))
        text = _LOOSE_ACCENT.sub(_accented, text)
        if words[-1].text.endswith("\xad"):
            text += "\xad"
        return _in_reading_order(text) if _RIGHT_TO_LEFT.search(text) else text

    def line(self, in_margin: bool = False) -> Line:
        first = self.phrases[0].words[0]
        cells = tuple(self.text_of(phrase.words) for phrase in self.phrases) if len(self.phrases) > 1 else ()
        width = first.right - first.left
        fonts = frozenset(word.font for word in self.words)
        return Line(self.text, self.left, self.right, self.baseline, self.size, width, in_margin, cells, fonts)

    def _shifted(self, word: Word) -> str:
        lift, is_small = (self.baseline - word.baseline) / self.size, word.size < 0.9 * self.size
        if lift > (0.15 if is_small else 0.3):
            return raised(word.text)
        return lowered(word.text) if is_small and lift < -0.08 else word.text


def breaks_off(line: str) -> bool:
    """Whether a line ends on a word that no heading or cell would."""
    return line.rpartition(" ")[2] in _JOINING_WORDS


def rows_of(words: Iterable[Word], uprights: Sequence[Rule]) -> list[Row]:
    """From top to bottom. A word that is a little raised or lowered stays in its row."""
    levels: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.baseline):
        if levels and word.baseline - levels[-1][0].baseline <= 0.12 * word.size:
            levels[-1].append(word)
        else:
            levels.append([word])
    groups: list[list[Word]] = []
    for level in levels:
        if groups and _are_one_row(groups[-1], level):
            groups[-1] += level
        else:
            groups.append(level)
    return [_row(words, uprights) for group in groups if (words := _without_leaders(group))]


def _without_leaders(words: list[Word]) -> list[Word]:
    """From left to right, less the dots and strokes that lead the eye across a table or mark a blank in a form."""
    kept: list[Word] = []
    for is_leader, group in groupby(sorted(words, key=lambda word: word.left), lambda word: set(word.text) in _LEADERS):
        run = list(group)
        if not is_leader or sum(len(word.text) for word in run) < 5:
            kept += run
    return kept


def _are_one_row(upper: list[Word], lower: list[Word]) -> bool:
    above, below = _main_word(upper), _main_word(lower)
    distance, (smaller, larger) = below.baseline - above.baseline, sorted((above.size, below.size))
    if distance <= (0.3 if smaller > 0.95 * larger else 0.15) * smaller:
        return True
    if distance > 0.6 * larger or larger > 2.2 * smaller:
        return False
    # A superscript touches the word that it belongs to. A line in the next column does not.
    few, many = sorted((upper, lower), key=len)
    return any(max(one.left - other.right, other.left - one.right) < 0.4 * larger for one in few[:5] for other in many)


def _main_word(words: list[Word]) -> Word:
    """One of the words in the size that most of the letters have."""
    by_size = sorted(words, key=lambda word: (round(word.size, 1), word.baseline))
    remaining = sum(len(word.text) * word.size**2 for word in words) / 2
    for word in by_size:
        remaining -= len(word.text) * word.size**2
        if remaining < 0:
            return word
    return by_size[-1]


def _row(words: list[Word], uprights: Sequence[Rule]) -> Row:
    main = _main_word(words)
    walls = [rule.at for rule in uprights if rule.start < main.baseline - main.size / 3 < rule.end]
    phrases: list[Phrase] = []
    for word in words:
        if phrases and _is_drawn_twice(phrases[-1].words[-1], word):
            continue
        if phrases and _goes_on(phrases[-1], word, walls):
            phrases[-1].words.append(word)
            phrases[-1].right = max(phrases[-1].right, word.right)
        else:
            phrases.append(Phrase([word], word.left, word.right))
    return Row(phrases, main.baseline, main.size)


def _is_drawn_twice(before: Word, word: Word) -> bool:
    """As for a shadow, or in place of a bold font."""
    return len(word.text) > 0 and before.text == word.text and word.left - before.left < 0.1 * word.size


def _goes_on(phrase: Phrase, word: Word, walls: list[float]) -> bool:
    if any(phrase.right - 0.5 < wall < word.left + 0.5 for wall in walls):
        return False
    gap = (word.left - phrase.right) / min(word.size, phrase.words[-1].size)
    if gap <= PHRASE_GAP:
        return True
    opens_an_item = len(phrase.words) == 1 and LIST_MARK.fullmatch(phrase.words[0].text)
    return bool(opens_an_item) and gap < 3 and any(map(str.isalpha, word.text))


def _accented(pair: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", pair[2].replace("ı", "i") + _ACCENTS[pair[1]])


def _in_reading_order(text: str) -> str:
    """Words were put in order from left to right. Runs of Arabic or Hebrew are read the other way."""
    words = unicodedata.normalize("NFKC", text).split()
    runs = [(backwards, list(run)) for backwards, run in groupby(words, lambda word: bool(_RIGHT_TO_LEFT.search(word)))]
    ordered = [" ".join(run[::-1] if backwards else run) for backwards, run in runs]
    is_mostly_backwards = 2 * sum(len(run) for backwards, run in runs if backwards) >= len(words)
    return " ".join(ordered[::-1] if is_mostly_backwards else ordered)
