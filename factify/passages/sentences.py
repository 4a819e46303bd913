"""Sentence boundaries, in time that grows with the text and no faster."""

import re
from collections.abc import Iterator
from itertools import groupby

Span = tuple[int, int]

# Text with no punctuation is cut into pieces of at most this many characters.
LONGEST = 420
# A table's row stays whole up to this length. A longer line is prose that happens to hold a bar.
LONGEST_ROW = 2_000

# The marks that end a sentence, in any script.
FULL_STOPS = ".!?।॥。！？؟۔።։။។"

_NOTE_MARK = r"\[[^\[\]\n]{1,20}\]|[⁰¹²³⁴-⁹]{1,3}"
_BOUNDARY = re.compile(
    rf"[{FULL_STOPS}\n](?:"
    # Most boundaries need no further look: a blank line, or a full stop after a word that is no abbreviation.
    r"(?P<plain>(?<=[a-z]{4}\.)(?<!approx\.)(?<!Messrs\.)(?<!(?:in|ex)cl\.)\s+(?=[A-Z])|(?<=[\n.])\n\s*)"
    rf"""|(?:(?<!\n)[.!?"'”’)\]」』»]{{0,5}}(?:{_NOTE_MARK}){{0,8}})?\s*)"""
)
_LINES_WITH_BARS = re.compile(r"(?:[^\n|]*+\|[^\n]*+\n?)++")
_GERMAN_ORDINAL = re.compile(r"\b(?:[Aa]m|[Aa]b|[Bb]is|[Dd]e[mnrs]|[Ii]m|[Ss]eit|[Vv]om|[Zz]um) \d\d?$")
_LAST_WORD = re.compile(r"[^\W_]*")
_NEXT_WORD = re.compile(r"[A-Za-z]{1,12}\b(?!\.)")

_NEVER_LAST = frozenset(
    "Mr Mrs Ms Mx Dr Drs Prof Sen Sens Rep Reps Gov Gen Lt Col Sgt Cpl Pvt Capt Cmdr Maj Brig Adm Det Insp Supt Rev Fr "
    "Hon Pres Amb Atty Asst Messrs Mme Smt Shri Sra Rt Mt Ft Rs vs v cf viz approx Approx incl excl".split()
)
_BEFORE_A_NUMBER = frozenset(
    "jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thur thurs fri sat sun no nos nr fig figs "
    "p pp vol ch chap sec art para prop op eq ref tel ext ca c est max min avg rs".split()
)
_SOMETIMES_LAST = frozenset(
    "Ltd Inc Corp Co Cos Bros Pvt Pty Plc Jr Sr St Ave Blvd Rd Dept Univ Assn Govt Calif Fla Mass Mich Ariz Colo Conn "
    "Minn Okla Tenn Wis Ill Ga Pa Va Md Ky al etc govt dept oz lb lbs ft sq yrs hrs".split()
)
_OPENERS = frozenset(
    "The This That These Those There It Its He She They We You His Her Their Our But However Meanwhile In On At As If "
    "When While After Before Since Although Nobody".split()
)
_JOINING_WORDS = frozenset("the an of and or nor by with from into than that whose its their at for to".split())


def split_sentences(text: str) -> list[Span]:
    """The start and end of each sentence, heading or table row, with no white space at either end."""
    spans: list[Span] = []
    position = 0
    for start, end in table_rows(text):
        _add_prose(spans, text, position, start)
        _add(spans, text, start, end, LONGEST_ROW)
        position = end
    _add_prose(spans, text, position, len(text))
    return spans


def sentence_texts(text: str) -> list[str]:
    return [text[start:end] for start, end in split_sentences(text)]


def table_rows(text: str) -> Iterator[Span]:
    """Each line that has as many bars between its cells as the line before or after it."""
    end = 0
    while (bar := text.find("|", end)) >= 0 and (run := _LINES_WITH_BARS.match(text, text.rfind("\n", 0, bar) + 1)):
        start, end = run.span()
        for bars, group in groupby(run[0].split("\n"), key=lambda line: line.count("|")):
            lines = list(group)
            for line in lines:
                if bars and len(lines) > 1 and len(line) <= LONGEST_ROW:
                    yield start, start + len(line)
                start += len(line) + 1


def _add_prose(spans: list[Span], text: str, start: int, end: int) -> None:
    for boundary in _BOUNDARY.finditer(text, start, end):
        if boundary.lastgroup or _ends_sentence(text, start, boundary):
            stop = boundary.end()
            _add(spans, text, start, stop, LONGEST)
            start = stop
    _add(spans, text, start, end, LONGEST)


def _ends_sentence(text: str, opening: int, boundary: re.Match[str]) -> bool:
    mark, (start, end) = boundary[0], boundary.span()
    if mark[0] == "\n":
        return mark.count("\n") > 1 or not _line_runs_on(text, opening, start, end)
    if mark[0] not in ".!?" or "\n" in mark:
        return True
    if not mark[-1].isspace():
        return False
    following = text[end : end + 1]
    if not mark[1].isspace() or mark[0] != ".":
        # '"Why?" she asked' goes on, unless the writer uses no capitals at all.
        return not following.islower() or (text[opening].islower() and mark[-2] not in ".\"'”’)")
    word = _word_before(text, start)
    if word in _NEVER_LAST or (following.isdigit() and word.lower() in _BEFORE_A_NUMBER):
        return False
    if word.isdigit() and len(word) < 3 and start - len(word) == opening:
        # The number of an item in a list.
        return False
    if word.isdigit() and _GERMAN_ORDINAL.search(text, max(0, start - 8), start):
        return False
    initial = len(word) == 1 and word.isalpha() and (word.isupper() or text[start - 2 : start - 1] == ".")
    if initial or word in _SOMETIMES_LAST:
        next_word = _NEXT_WORD.match(text, end)
        return next_word is not None and next_word[0] in _OPENERS
    if not following.islower():
        return True
    # In text that has capitals, a short word before a small letter is an abbreviation that is not listed.
    if text[opening].islower():
        return not (word.title() in _NEVER_LAST or word.title() in _SOMETIMES_LAST or len(word) == 1)
    return len(word) > 5


def _line_runs_on(text: str, opening: int, start: int, end: int) -> bool:
    """Whether a line was wrapped, as by an e-mail, rather than ended, as a heading is."""
    if text[opening] == "#":
        return False
    if text[end : end + 1].islower():
        names_a_brand = text[end + 1 : end + 2].isupper()
        numbers_an_item = text[end + 1 : end + 3] in (") ", ". ")
        return not names_a_brand and not numbers_an_item
    start -= text[start - 1 : start] == "\r"
    return text[end : end + 1].isalnum() and _word_before(text, start) in _JOINING_WORDS


def _word_before(text: str, end: int) -> str:
    near = text[max(0, end - 8) : end]
    word = near[near.rfind(" ") + 1 :]
    if word.isalnum():
        return word
    backwards = _LAST_WORD.match(word[::-1])
    return backwards[0][::-1] if backwards else ""


def _add(spans: list[Span], text: str, start: int, end: int, longest: int) -> None:
    if start < end <= start + longest and not text[start].isspace():
        spans.append((start, start + len(text[start:end].rstrip())))
        return
    while start < end:
        stop = end
        if end - start > longest:
            earliest, latest = start + longest // 2, start + longest
            cuts = (text.rfind(mark, earliest, latest) + 1 for mark in (". ", "; ", ", ", " "))
            stop = next((cut for cut in cuts if cut), latest)
        piece = text[start:stop]
        if words := piece.strip():
            first = start + piece.index(words[0])
            spans.append((first, first + len(words)))
        start = stop
