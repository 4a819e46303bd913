"""Writes a line of any kind of file as plain text in which nothing raised or lowered joins a number."""

import re

# Unicode keeps these code points for a program's own use, so no real text holds them.
_RAISED, _LOWERED, _LEVEL = "\ufdd0", "\ufdd1", "\ufdd2"
_SHIFTED = re.compile(f"(?:{_RAISED}[^{_LEVEL}]*+{_LEVEL})++|(?:{_LOWERED}[^{_LEVEL}]*+{_LEVEL})++")
_NO_MARKERS = dict.fromkeys(map(ord, (_RAISED, _LOWERED, _LEVEL)))
_UNSEEN = re.compile("[\0-\x08\x0e-\x1b\xad\u200b\u2060\ufeff\ufdd0-\ufdd2\ufffe\uffff]")

_SUPERSCRIPTS = str.maketrans("0123456789+-−–n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻ⁿ")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_POWER = re.compile(r"[-+−–]?\d{1,4}|n|\d?[-+−]")
_BASE = re.compile(r"(?:(?<![\w.,])(?:10|2|[b-zB-HJ-Z])|[x×]10|(?<![^\W\d])(?:[kcmdµμn]?m|ft|yd|mi))$")
_ARITHMETIC = re.compile(r" ?[=×+]")
_WORD_ENDING = re.compile(r"st|nd|rd|th|er|re|ère|e|ème|ste|de|[ºª°®™©*†‡]+|TM", re.IGNORECASE)
_PAGE_NUMBER = re.compile(
    r"[-–—|(\[ ]*(?:(?:page|pg|p|seite|p[aá]gina|str|पृष्ठ)\.? ?)?\d{1,4}(?: ?(?:/|of|de|von|sur) ?\d{1,4})?[-–—|)\] ]*"
    r"|[ivx]{1,6}",
    re.IGNORECASE,
)
LONGEST_MARK = 12


def raised(text: str) -> str:
    """Marks text as a superscript, for `finished` to write out once the words around it are known."""
    return _RAISED + text.translate(_NO_MARKERS) + _LEVEL


def lowered(text: str) -> str:
    return _LOWERED + text.translate(_NO_MARKERS) + _LEVEL


def finished(line: str) -> str:
    """The line with single spaces, powers as 10⁶ and the marks of notes apart, as 12 [3]."""
    if _LEVEL in line:
        line = _SHIFTED.sub(_written_out, line)
    if not line.isascii():
        # PDFium gives the two halves of an emoji apart.
        line = line.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return " ".join(_UNSEEN.sub("", line).split())


def is_page_number(line: str) -> bool:
    return _PAGE_NUMBER.fullmatch(line) is not None


def _written_out(run: re.Match[str]) -> str:
    text = run[0].translate(_NO_MARKERS)
    if not (mark := text.strip()):
        return text
    before = run.string[max(0, run.start() - 6) : run.start()] + " " * text[0].isspace()
    after = run.string[run.end() : run.end() + 2]
    written = _superscript(mark, before, after) if run[0][0] == _RAISED else _subscript(mark, before)
    return " " * text[0].isspace() + written + " " * text[-1].isspace()


def _superscript(mark: str, before: str, after: str) -> str:
    if _WORD_ENDING.fullmatch(mark) or not any(map(str.isalnum, mark)):
        return mark
    if len(mark) > LONGEST_MARK and mark[0] != "[":
        return f" {mark} "
    if mark.isdigit() and after[:1] in ("/", "⁄") and after[1:] == _LOWERED:
        return f" {mark}"
    if _POWER.fullmatch(mark) and (not mark.isdigit() or _BASE.search(before) or _ARITHMETIC.match(after)):
        return mark.translate(_SUPERSCRIPTS)
    space = " " if before[-1:].isalnum() or before[-1:] == "%" else ""
    return space + (mark if mark[0] in "[(" else f"[{mark}]") + " " * after[:1].isalnum()


def _subscript(mark: str, before: str) -> str:
    """People type CO₂ as CO2, so a subscript is kept as one only after a digit."""
    return mark.translate(_SUBSCRIPTS) if before[-1:].isdigit() else mark
