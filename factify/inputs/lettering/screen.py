"""The landmarks of an app's screen: authors' names, rows of buttons, and the paragraph that is surely the post."""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from factify.inputs.lettering.layout import Block, is_right_below, rows
from factify.inputs.lettering.lines import Line
from factify.inputs.lettering.shapes import CLOCK, UNREAD, ends_a_sentence, is_stamp, word_count


class Screen:
    """Distances are in font sizes, so they hold at any resolution."""

    def __init__(self, blocks: Sequence[Block], pixels: np.ndarray) -> None:
        self.blocks = list(blocks)
        # Each block's first line, with the other first lines that are level with it.
        self.rows = {line: row for row in rows([block.lines[0] for block in blocks]) for line in row}
        self.below = {block: _next_below(block, blocks[place + 1 : place + 7]) for place, block in enumerate(blocks)}
        labels = {block.style for block in blocks if len(block.lines) == 1 and word_count(block.text) <= 3}
        self.buttons = {block for block in blocks if block.style in labels and self._is_in_a_bar(block.style, labels)}
        self.names = {block for block in blocks if self._is_name(block, pixels)}

    def body(self) -> Block | None:
        """The first of the most prominent paragraphs, so that a long reply does not win over a short post."""
        strongest = max(block.style.contrast for block in self.blocks)
        scores = {}
        for block in self.blocks:
            count = word_count(block.text)
            if count < 2 or block in self.names or block in self.buttons or is_stamp(block.text):
                continue
            says_something = (block.is_prose and not block.table) or (count >= 3 and self.is_under_a_name(block, 7))
            is_clear = block.style.contrast > 0.7 * strongest and not block.style.on_photo
            doubts = (not says_something, not is_clear, any(is_subtitle(block, name) for name in self.names))
            scores[block] = block.style.size * 0.4 ** sum(doubts)
        least = 0.85 * max(scores.values(), default=0)
        return next((block for block, score in scores.items() if score >= least), None)

    def is_under_a_name(self, block: Block, reach: float) -> bool:
        return any(0 < block.lines[0].top - name.style.top < reach * name.style.size for name in self.names)

    def _is_in_a_bar(self, label: Line, labels: set[Line]) -> bool:
        """One of a row of buttons or counts."""
        row = [line for line in self.rows[label] if line in labels and 0.8 < line.size / label.size < 1.25]
        are_apart = row[-1].left - row[0].right > label.size
        # A short message with its time at the end is two labels apart as well.
        are_counts = any(re.search(r"\d", line.text) for line in row) and not CLOCK.search(row[-1].text)
        return are_apart and (len(row) > 2 or are_counts)

    def _is_name(self, block: Block, pixels: np.ndarray) -> bool:
        """A few words that have a handle, a time or an avatar next to them."""
        line, below = block.lines[0], self.below[block]
        if line.is_lead:
            return True
        if len(block.lines) > 2 or line.on_photo or block.is_prose or not re.search(rf"[^\W\d]|{UNREAD}", line.text):
            return False
        beside = [other for other in self.rows[line] if line.left < other.left < line.right + 3 * line.size]
        if any(other.text.startswith("@") for other in beside):
            return True
        if below and below.text.startswith("@") and word_count(below.text) <= 2:
            return True
        is_timed = any(re.search(r"\d", other.text) and other.is_fainter_than(line) for other in beside)
        if is_timed and below and line.is_bolder_than(below.style):
            return True
        return len(block.lines) == 1 and _starts_beside_an_avatar(line, pixels)


def is_subtitle(block: Block, name: Block) -> bool:
    """A smaller line right under a name, such as a job title or a group's members."""
    first = block.lines[0]
    is_smaller = first.size < (0.95 if first.is_fainter_than(name.style) else 0.85) * name.style.size
    return is_smaller and is_right_below(first, name.style) and not ends_a_sentence(block.text)


def _next_below(block: Block, following: Sequence[Block]) -> Block | None:
    return next((other for other in following if is_right_below(other.lines[0], block.lines[-1])), None)


def _starts_beside_an_avatar(line: Line, pixels: np.ndarray) -> bool:
    """Whether a round or square picture of two or three lines' height stands just left of the line's start."""
    size = line.size
    left, right = max(0, round(line.left - 7 * size)), round(line.left - 0.15 * size)
    top, bottom = max(0, round(line.middle - 4 * size)), round(line.middle + 6 * size)
    window = pixels[top:bottom, left : max(left, right)]
    if not window.size:
        return False
    differs = (np.abs(window - line.ground).max(2) > 14).astype(np.uint8)
    # Opening removes rules and the line that joins a thread's avatars.
    solid = cv2.morphologyEx(differs, cv2.MORPH_OPEN, np.ones((max(2, round(size / 4)),) * 2, np.uint8))
    for x, y, width, height, area in cv2.connectedComponentsWithStats(solid)[2][1:]:
        is_avatar = 1.4 * size < height < 5.5 * size and 0.8 < width / height < 1.25 and area > 0.5 * width * height
        is_at_its_top = 0 < line.middle - (top + y) < max(0.56 * height, size)
        if is_avatar and is_at_its_top and line.left - (left + x + width) < 2 * size:
            return True
    return False
