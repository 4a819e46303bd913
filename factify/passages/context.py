"""The words of a sentence, with what it needs to be read alone: a row's header, or a speech's speaker."""

import re

from factify.inputs.cleaning import Word, clean_words
from factify.passages.sentences import FULL_STOPS, Span

# How far back a table's header or a turn's start is looked for, in lines and in characters.
MOST_ROWS, LONGEST_TURN = 20_000, 3_000
LONGEST_HEADING = 60
CELL_BORDER = re.compile(r"[|\t]")
_SPEAKER = re.compile(r"\s*((?:[^\W\da-z][\w.'’-]*,? ?){1,5})(?:\([^()\n]{1,40}\))?:\s")
_RULE = re.compile(r"[\s|:=+-]*")
_CLOSING = FULL_STOPS + ":;,\"”’')]"


def words_in_context(document: str, sentence: Span, cleaning: str) -> list[Word]:
    """Context joins the text of the word that it explains, so that every token still traces to the sentence."""
    start, end = sentence
    line_start = document.rfind("\n", max(0, start - LONGEST_TURN), start) + 1 or max(0, start - LONGEST_TURN)
    if _RULE.fullmatch(document, start, end):
        return []
    if CELL_BORDER.search(document, start, end) and (header := header_above(document, line_start)):
        words = _row_words(document, line_start, sentence, header, cleaning)
    else:
        words = list(clean_words(document, cleaning, start, end))
        speaker = _SPEAKER.match(document, line_start, start)
        if words and speaker:
            words[0] = words[0]._replace(text=f"{speaker[1].strip()}: {words[0].text}")
    # Without a full stop, a headline or a row would run into the next line.
    if words and words[-1].text[-1] not in _CLOSING and document.startswith(("\n", "\r\n"), end):
        words[-1] = words[-1]._replace(text=words[-1].text + ".")
    return words


def header_above(document: str, line_start: int) -> list[str]:
    """The headings above a row. Two columns are as often names and values, which have none."""
    top = line_start
    for _ in range(MOST_ROWS):
        above = document.rfind("\n", 0, max(0, top - 1)) + 1
        if top == 0 or not CELL_BORDER.search(document, above, top):
            break
        top = above
    headings = [" ".join(cell.split()) for cell in CELL_BORDER.split(document[top:line_start].partition("\n")[0])]
    is_header = sum(map(bool, headings)) >= 2 and len(headings) > 2 and max(map(len, headings)) <= LONGEST_HEADING
    return headings if is_header else []


def _row_words(document: str, line_start: int, row: Span, header: list[str], cleaning: str) -> list[Word]:
    """Reads `North | 2 | 40` as `Pier: North; Injured: 2; Rescued: 40`."""
    start, end = row
    borders = [border.start() for border in CELL_BORDER.finditer(document, line_start, end)]
    words: list[Word] = []
    for column, (left, right) in enumerate(zip([line_start - 1, *borders], [*borders, end], strict=True)):
        cell = list(clean_words(document, cleaning, max(start, left + 1), right))
        if cell and column < len(header) and header[column]:
            cell[0] = cell[0]._replace(text=f"{header[column]}: {cell[0].text}")
        if cell and words:
            words[-1] = words[-1]._replace(text=words[-1].text + ";")
        words += cell
    return words
