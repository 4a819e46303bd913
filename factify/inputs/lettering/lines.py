"""A line of text in a picture, and how it is set: its size, weight and colours."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PIL import ImageFont

from factify.inputs.lettering.shapes import CLOCK, UNSPACED

# Next to the text beside it, a line is faint, small or bold from these ratios on.
FAINT, SMALL, BOLD = 0.76, 0.88, 1.18
_USER_NAME = re.compile(r"@?[a-z][a-z0-9_.]+[a-z0-9_]")
_SPECIMEN_SIZE = 100


class Word(NamedTuple):
    """`left` and `right` are columns of the strip that the word was read from."""

    text: str
    left: float
    right: float


@dataclass(frozen=True, eq=False)
class Line:
    text: str
    left: float
    top: float
    right: float
    bottom: float
    # The font's size and the width of its strokes, in pixels.
    size: float
    stroke: float
    ink: np.ndarray
    ground: np.ndarray
    on_photo: bool
    # Split off the start of a line, as the author's name is in a caption.
    is_lead: bool = False

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def contrast(self) -> float:
        return float(np.abs(self.ink - self.ground).mean())

    @property
    def coloured(self) -> bool:
        return bool(np.ptp(self.ink) > 55)

    def is_fainter_than(self, other: "Line") -> bool:
        # White on a blue bubble has little contrast too, but is not greyed.
        is_grey = not self.coloured and 45 < self.ink.mean() < 215 and abs(self.ink.mean() - other.ink.mean()) > 40
        return bool(is_grey and self.contrast < FAINT * other.contrast)

    def is_smaller_than(self, other: "Line") -> bool:
        return self.size < SMALL * other.size

    def is_bolder_than(self, other: "Line") -> bool:
        return self.stroke / self.size > BOLD * other.stroke / other.size and self.stroke > 1.1 * other.stroke

    def shares_row_with(self, other: "Line") -> bool:
        return abs(self.middle - other.middle) < 0.55 * max(self.size, other.size)

    def shares_column_with(self, other: "Line") -> bool:
        return self.left < other.right and other.left < self.right


class Strip:
    """The pixels of one detected line, and the words that were read in them."""

    def __init__(self, pixels: np.ndarray, corner: tuple[float, float], words: Sequence[Word]) -> None:
        self.pixels, self.corner, self.words = pixels.astype(np.float32), corner, list(words)
        rim = np.concatenate([self.pixels[0], self.pixels[-1], self.pixels[:, 0], self.pixels[:, -1]])
        self.ground = np.median(rim, axis=0)
        self.on_photo = bool(np.median(np.abs(rim - self.ground).mean(1)) > 6)
        self.difference = np.abs(self.pixels - self.ground).mean(2)

    def share_read(self, places: np.ndarray) -> float:
        """The share of the ink that lies at the columns where letters were read. Emoji need not be read."""
        columns = np.arange(self.pixels.shape[1])
        is_read = (np.abs(columns[:, None] - places) < len(self.pixels) / 2).any(1)
        is_colourful = np.ptp(self.pixels - self.ground, axis=2).max(0) > 100
        counted = self._inked_columns()
        if is_colourful[is_read].sum() < is_read.sum() / 4:
            counted &= ~is_colourful
        return float((counted & is_read).sum() / max(1, counted.sum()))

    def looks_like_writing(self) -> bool:
        """Writing is long, dense and of one colour, unlike icons, emoji, and the fences and windows in a photo."""
        if self.length < (8 if self.on_photo else 4) or self._inked_columns().mean() < 0.5:
            return False
        colours = np.linalg.svd((self.pixels - self.ground).reshape(-1, 3), compute_uv=False)
        return self.on_photo or bool(colours[1] < 0.15 * colours[0])

    @property
    def length(self) -> float:
        """In its own heights."""
        return self.pixels.shape[1] / self.pixels.shape[0]

    def _inked_columns(self) -> np.ndarray:
        return self.difference.max(0) > np.percentile(self.difference, 98) / 2

    def lines(self) -> list[Line]:
        """One line, or more where a name leads it or a time trails it in another style."""
        start, end = int(self._has_lead()), self._start_of_tail()
        cuts = sorted({0, start, end, len(self.words)})
        return [self._line(first, last, is_lead=last == start) for first, last in pairwise(cuts)]

    def _has_lead(self) -> bool:
        if len(self.words) < 2 or not _USER_NAME.fullmatch(self.words[0].text):
            return False
        return self._line(0, 1).stroke > BOLD * self._line(1, len(self.words)).stroke

    def _start_of_tail(self) -> int:
        count = len(self.words)
        for start in range(max(1, count - 8), count):
            if not re.search(r"[\d@]", "".join(word.text for word in self.words[start:])):
                break
            head, first, tail = self._line(0, start), self._line(start, start + 1), self._line(start, count)
            # A mention at the end of a sentence is set apart too, but a handle follows a name.
            if len(head.text) < 2 or tail.text.startswith("@") and not head.is_bolder_than(tail):
                continue
            if first.is_fainter_than(head) and tail.is_fainter_than(head):
                return start
            if CLOCK.match(tail.text) and (first.size < 0.8 * head.size or first.contrast < FAINT * head.contrast):
                return start
        return count

    def _line(self, first: int, last: int, is_lead: bool = False) -> Line:
        words = self.words[first:last]
        text = " ".join(word.text for word in words)
        left = max(0, min(int(words[0].left), self.pixels.shape[1] - 1))
        columns = slice(left, max(left + 1, int(words[-1].right) + 1))
        difference = self.difference[:, columns]
        darkest = difference >= np.percentile(difference, 97)
        cover = (difference / max(1.0, difference[darkest].mean())).clip(0, 1)
        top, bottom = _inked_rows(cover)
        inked = np.flatnonzero(cover[top:bottom].max(0) >= cover[top:bottom].max() / 2)
        framed = np.pad(cover[top:bottom], 1)
        outline = np.hypot(np.diff(framed, axis=0)[:, 1:], np.diff(framed, axis=1)[1:]).sum()
        x, y = self.corner
        return Line(
            text,
            *(x + left + inked[0], y + top, x + left + inked[-1] + 1, y + bottom),
            size=_font_size(text, int(inked[-1] + 1 - inked[0]), bottom - top),
            stroke=float(2 * cover[top:bottom].sum() / max(1.0, outline)),
            ink=self.pixels[:, columns][darkest].mean(0),
            ground=self.ground,
            on_photo=self.on_photo,
            is_lead=is_lead,
        )


def _inked_rows(cover: np.ndarray) -> tuple[int, int]:
    """The run of rows around the heaviest one, without what hangs in from the lines above and below."""
    heaviest = int(cover.sum(1).argmax())
    blank = np.flatnonzero(cover.max(1) < 0.4)
    return int(blank[blank < heaviest].max(initial=-1)) + 1, int(blank[blank > heaviest].min(initial=len(cover)))


def _font_size(text: str, width: float, height: float) -> float:
    """From how large the same letters are in a known font, since "over" is less tall than "Help" at one size."""
    letters = re.sub("[^ -~]", "", text).strip()
    if len(letters) < 0.7 * len(text):
        return float(height / (0.95 if re.search(f"[{UNSPACED}]", text) else 1.1))
    left, top, right, bottom = _specimen().getbbox(letters)
    by_height, by_width = height / max(1, bottom - top), width / max(1, right - left)
    # An emoji or a gap inflates one of the two, and otherwise their mean is the steadier.
    least = min(by_height, by_width)
    return float(_SPECIMEN_SIZE * min((by_height + by_width) / 2, 1.1 * least))


@functools.cache
def _specimen() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(_SPECIMEN_SIZE)
