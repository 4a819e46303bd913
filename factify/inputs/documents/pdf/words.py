"""The words that show on a page, with their places. Only `read` calls this, holding PDFium's lock."""

import ctypes
import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pypdfium2.raw as pdfium
from PIL import Image
from pypdfium2 import PdfMatrix, PdfPage

from factify.inputs.documents.document import Unreadable
from factify.inputs.documents.pdf.drawings import Area, drawings_of
from factify.inputs.documents.pdf.shapes import RIGHT_TO_LEFT, Drawings, Rule, Word

# PDFium puts one of these in place of a hyphen at a line's end, and no line break after it.
_HYPHENS = "\x02\ufffe"
_TOKEN = re.compile(rf"[^\s{_HYPHENS}]+[{_HYPHENS}]?|[{_HYPHENS}]")
_DIGIT_INSIDE = re.compile(r".\d.")
_BACKWARDS = re.compile(f"[{RIGHT_TO_LEFT}]{{2,}}")
_PLAIN = str.maketrans(
    dict.fromkeys(_HYPHENS + "‐‑", "-") | {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬆ": "st"}
)
BLACKED_OUT = "█"
MOST_PAGE_CHARACTERS = 200_000
SMALLEST_LEGIBLE = 1.5
LONGEST_SIDE_PIXELS = 2_400
# Text whose patch of the page varies by less than this, out of 255, cannot be seen.
LEAST_CONTRAST = 12


@dataclass
class PageContent:
    words: list[Word]
    # Text at another angle than the page's own, such as a stamp or the label of an axis.
    turned: str
    drawings: Drawings
    width: float
    height: float


def content_of(page: PdfPage, struck: Sequence[Area]) -> PageContent:
    return _Characters(page, struck).content()


def picture_of(page: PdfPage, dots_per_inch: int) -> Image.Image:
    scale = min(dots_per_inch / 72, LONGEST_SIDE_PIXELS / max(page.get_size()))
    picture: Image.Image = page.render(scale).to_pil().convert("RGB")
    return picture


class _Characters:
    def __init__(self, page: PdfPage, struck: Sequence[Area]) -> None:
        self._page, self._text_page = page, page.get_textpage()
        self._raw = self._text_page.raw
        self._box, self._matrix = pdfium.FS_RECTF(), pdfium.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._colour = [ctypes.c_uint() for _ in range(4)]
        self._text = self._read_text()
        self._spans = [token.span() for token in _TOKEN.finditer(self._text)]
        sample = self._spans[:: len(self._spans) // 50 + 1]
        angles = Counter(round(self._angle_and_size(start)[0] / 90) % 4 for start, _ in sample)
        self._quarters = angles.most_common(1)[0][0] if angles else 0
        self._turn, self._width, self._height = _turning(page, self._quarters)
        self._drawings = drawings_of(page, self._turn, struck)
        self._is_scan = self._drawings.picture_area > 0.5 * self._width * self._height

    def content(self) -> PageContent:
        words, turned = [], []
        for start, end in self._spans:
            angle, size = self._angle_and_size(start)
            word = self._word(start, end, size)
            if not self._is_legible(word):
                continue
            drawn = pdfium.FPDFText_GetTextObject(self._raw, start)
            if self._may_be_unseen(word, start, drawn) and not self._has_contrast(word):
                word.text = BLACKED_OUT * self._is_covered(word)
            if abs((angle - 90 * self._quarters + 180) % 360 - 180) > 10:
                turned.append(word.text)
                continue
            is_whole = word.text in ("", BLACKED_OUT) or not self._needs_a_closer_look(word, start, end)
            pieces = [word] if is_whole else list(self._pieces(start, end, word.size))
            pieces[0].after_space = self._text[start - 1] == " " and not pdfium.FPDFText_IsGenerated(
                self._raw, start - 1
            )
            for piece in pieces:
                piece.font = _font_of(drawn)
            words += pieces
        return PageContent(words, " ".join(turned).strip(), self._drawings, self._width, self._height)

    def _read_text(self) -> str:
        """One character for each of PDFium's, so that an index into either means the same."""
        count = self._text_page.count_chars()
        if count > MOST_PAGE_CHARACTERS:
            raise Unreadable(f"has a page with over {MOST_PAGE_CHARACTERS:,} characters; use its text as a .txt file")
        text: str = self._text_page.get_text_range()
        if len(text) == count:
            return text
        return "".join(chr(min(pdfium.FPDFText_GetUnicode(self._raw, n), 0x10FFFF) or 0xFFFD) for n in range(count))

    def _angle_and_size(self, index: int) -> tuple[float, float]:
        matrix = self._matrix
        pdfium.FPDFText_GetMatrix(self._raw, index, matrix)
        size = abs(pdfium.FPDFText_GetFontSize(self._raw, index)) * math.hypot(matrix.c, matrix.d)
        return math.degrees(math.atan2(matrix.b, matrix.a)), size

    def _word(self, start: int, end: int, size: float) -> Word:
        (first_left, first_right), (last_left, last_right) = self._sides(start), self._sides(end - 1)
        text = self._text[start:end]
        if not text.isascii() or text[-1] in _HYPHENS:
            text = _BACKWARDS.sub(lambda run: self._in_spoken_order(run, start), text).translate(_PLAIN)
        return Word(text, min(first_left, last_left), max(first_right, last_right), self._baseline(start), size)

    def _in_spoken_order(self, run: re.Match[str], start: int) -> str:
        """Arabic and Hebrew letters can come in the order in which they are drawn, which is the reverse."""
        is_reversed = self._sides(start + run.start()) < self._sides(start + run.end() - 1)
        return run[0][::-1] if is_reversed else run[0]

    def _sides(self, index: int) -> tuple[float, float]:
        box, turn = self._box, self._turn
        pdfium.FPDFText_GetLooseCharBox(self._raw, index, box)
        one, other = turn.a * box.left + turn.c * box.top + turn.e, turn.a * box.right + turn.c * box.bottom + turn.e
        return (one, other) if one < other else (other, one)

    def _baseline(self, index: int) -> float:
        pdfium.FPDFText_GetCharOrigin(self._raw, index, self._x, self._y)
        return float(self._turn.b * self._x.value + self._turn.d * self._y.value + self._turn.f)

    def _needs_a_closer_look(self, word: Word, start: int, end: int) -> bool:
        """Whether part of a word may be raised, struck out or in another cell. Asking for each letter is slow."""
        return (
            abs(self._baseline(end - 1) - word.baseline) > 0.1 * word.size
            or word.right - word.left > 1.2 * word.size * (end - start)
            or (bool(_DIGIT_INSIDE.search(word.text)) and not word.text.isdigit())
            or bool(self._drawings.level and self._strikes(word))
        )

    def _pieces(self, start: int, end: int, usual_size: float) -> Iterator[Word]:
        """The runs of a word's letters that are level with each other, less those struck out."""
        piece = None
        for index in range(start, end):
            size = self._angle_and_size(index)[1]
            letter = self._word(index, index + 1, size if size >= SMALLEST_LEGIBLE else usual_size)
            middle = (letter.left + letter.right) / 2
            if any(rule.start < middle < rule.end for rule in self._strikes(letter)):
                letter.text = ""
            gap = max(letter.left - piece.right, piece.left - letter.right) if piece else 0
            if piece and abs(letter.baseline - piece.baseline) <= 0.1 * piece.size and gap < 0.4 * piece.size:
                piece.text += letter.text
                piece.left, piece.right = min(piece.left, letter.left), max(piece.right, letter.right)
                continue
            if piece:
                yield piece
            piece = letter
        if piece:
            yield piece

    def _strikes(self, word: Word) -> list[Rule]:
        level = self._drawings.level
        highest, lowest = (bisect_left(level, (word.baseline - share * word.size,)) for share in (0.5, 0.12))
        crossing = (rule for rule in level[highest:lowest] if rule.start < word.right and word.left < rule.end)
        return [rule for rule in crossing if self._ends_in_text(rule, word.size)]

    def _ends_in_text(self, rule: Rule, size: float) -> bool:
        """A chart's grid line also runs through words, but on past them."""
        return all(self._has_text_at(x, rule.at, size) for x in (rule.start, rule.end))

    def _has_text_at(self, x: float, y: float, reach: float) -> bool:
        turn = self._turn
        x, y = x - turn.e, y - turn.f
        # The turn's transpose undoes it.
        place = turn.a * x + turn.b * y, turn.c * x + turn.d * y
        return bool(pdfium.FPDFText_GetCharIndexAtPos(self._raw, *place, 2 * reach, reach / 2) >= 0)

    def _is_legible(self, word: Word) -> bool:
        on_page = word.right > 0 and word.left < self._width and 0 < word.baseline < self._height + word.size
        # Some programs give every font the size 1 and scale its letters instead.
        if word.size < SMALLEST_LEGIBLE:
            word.size = 2 * (word.right - word.left) / max(1, len(word.text))
        return on_page and word.size >= SMALLEST_LEGIBLE

    def _may_be_unseen(self, word: Word, index: int, drawn: Any) -> bool:
        red, green, blue, alpha = self._colour
        pdfium.FPDFText_GetFillColor(self._raw, index, red, green, blue, alpha)
        mode = pdfium.FPDFTextObj_GetTextRenderMode(drawn)
        if mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE or alpha.value < 10:
            # A searchable scan has its words unseen over their picture.
            return not self._is_scan
        return min(red.value, green.value, blue.value) > 240 or self._is_covered(word)

    def _is_covered(self, word: Word) -> bool:
        x, y = (word.left + word.right) / 2, word.baseline - word.size / 3
        return any(left < x < right and top < y < bottom for left, top, right, bottom in self._drawings.dark_boxes)

    def _has_contrast(self, word: Word) -> bool:
        scale = self._picture.width / self._width
        inset = min(1.5, (word.right - word.left) / 4)
        patch = word.left + inset, word.baseline - 0.6 * word.size, word.right - inset, word.baseline
        left, top, right, bottom = (min(max(0, round(side * scale)), max(self._picture.size)) for side in patch)
        shades = self._picture.crop((left, top, max(right, left + 1), max(bottom, top + 1))).tobytes()
        return max(shades) - min(shades) >= LEAST_CONTRAST

    @cached_property
    def _picture(self) -> Image.Image:
        degrees = self._page.get_rotation() - 90 * self._quarters
        return picture_of(self._page, 100).convert("L").rotate(degrees, expand=True)


def _font_of(drawn: Any) -> int:
    """A number that is the same for all of a page's text in one font."""
    font = pdfium.FPDFTextObj_GetFont(drawn)
    return ctypes.addressof(font.contents) if font else 0


def _turning(page: PdfPage, quarters: int) -> tuple[PdfMatrix, float, float]:
    """What takes a page whose text is turned by some quarters to upright coordinates, and its size there."""
    left, bottom, right, top = page.get_bbox()
    matrix = (
        PdfMatrix(1, 0, 0, -1, -left, top),
        PdfMatrix(0, 1, 1, 0, -bottom, -left),
        PdfMatrix(-1, 0, 0, 1, right, -bottom),
        PdfMatrix(0, -1, -1, 0, top, right),
    )[quarters]
    width, height = right - left, top - bottom
    return (matrix, height, width) if quarters % 2 else (matrix, width, height)
