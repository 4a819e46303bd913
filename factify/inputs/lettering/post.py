"""Tells a post's own words from what an app draws around them, by position, size and shade and not by wording."""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from factify.inputs.lettering.layout import Block, is_right_below, rows
from factify.inputs.lettering.lines import Line
from factify.inputs.lettering.shapes import (
    CLOCK,
    DATE,
    ends_a_sentence,
    is_counts,
    is_stamp,
    is_surely_a_stamp,
    word_count,
)


def own_words(blocks: Sequence[Block], pixels: np.ndarray) -> list[Block]:
    """The blocks that the author wrote; all of them where the picture shows no sign of being a post or a chat."""
    page = _Page(blocks, pixels)
    body = page.body()
    return (body and _Post(page, body).words()) or list(blocks)


class _Page:
    """What can be told about each block before the post's own style is known."""

    def __init__(self, blocks: Sequence[Block], pixels: np.ndarray) -> None:
        self.blocks = list(blocks)
        self.labels = {block.lines[0]: block for block in blocks if len(block.lines) == 1}
        self.rows = {line: row for row in rows([block.lines[0] for block in blocks]) for line in row}
        self.names = {block for block in blocks if self._is_name(block, pixels)}

    def body(self) -> Block | None:
        """The first of the most prominent stretches of prose."""
        strongest = max(block.style.contrast for block in self.blocks)
        scores = {}
        for block in self.blocks:
            if word_count(block.text) < 2 or block in self.names or is_stamp(block.text) or self.is_in_bar(block):
                continue
            is_prose = (
                block.is_prose and not block.table or word_count(block.text) >= 3 and self._is_under_a_name(block)
            )
            is_clear = block.style.contrast > 0.7 * strongest and not block.style.on_photo
            is_subtitle = any(_is_subtitle(block, name) for name in self.names)
            scores[block] = block.style.size * 0.4 ** sum((not is_prose, not is_clear, is_subtitle))
        least = 0.85 * max(scores.values(), default=0)
        return next((block for block, score in scores.items() if score >= least), None)

    def is_in_bar(self, block: Block) -> bool:
        """One of a row of buttons or counts."""
        if block.lines[0] not in self.labels or word_count(block.text) > 3:
            return False
        labels = (line for line in self.rows[block.style] if line in self.labels and word_count(line.text) <= 3)
        row = [line for line in labels if 0.8 < line.size / block.style.size < 1.25]
        apart = row[-1].left - row[0].right > row[0].size
        # A short message with its time at the end is two labels apart as well.
        is_pair_of_counts = any(re.search(r"\d", line.text) for line in row) and not CLOCK.search(row[-1].text)
        return apart and (len(row) > 2 or is_pair_of_counts)

    def below(self, block: Block) -> Block | None:
        following = self.blocks[self.blocks.index(block) + 1 :][:6]
        return next((other for other in following if is_right_below(other.lines[0], block.lines[-1])), None)

    def _is_under_a_name(self, block: Block) -> bool:
        return any(0 < block.lines[0].top - name.style.top < 7 * name.style.size for name in self.names)

    def _is_name(self, block: Block, pixels: np.ndarray) -> bool:
        line = block.lines[0]
        if line.is_lead:
            return True
        if len(block.lines) > 2 or line.on_photo or block.is_prose or not re.search(r"[^\W\d]|\ufffd", line.text):
            return False
        row, below = self.rows[line], self.below(block)
        beside = [other for other in row if 0 < other.left - line.left < line.width + 3 * line.size]
        if any(other.text.startswith("@") for other in beside):
            return True
        if below and below.text.startswith("@") and word_count(below.text) <= 2:
            return True
        if len(block.lines) > 1:
            return False
        is_timed = any(re.search(r"\d", other.text) and other.is_fainter_than(line) for other in beside)
        if is_timed and below and word_count(line.text) <= 5 and line.is_bolder_than(below.style):
            return True
        return _starts_beside_an_avatar(line, pixels)


class _Post:
    """The page, seen from the paragraph that is surely the author's."""

    def __init__(self, page: _Page, body: Block) -> None:
        self.page, self.body, self.style = page, body, body.style
        self.stamps = {block for block in page.blocks if self._is_stamp(block)}
        self.is_post = bool(page.names) or any(self._recedes(block.style) for block in self.stamps)
        self.names = page.names | {block for block in page.blocks if self._is_sender(block)}
        self.names = {block for block in self.names if self._is_in_column(block) or block.style.is_lead}
        self.author = next((block for block in self._before_body() if block in self.names), None)
        after = page.blocks[page.blocks.index(body) :]
        has_handle = any(block.text.startswith("@") for block in self._before_body() if block in self.stamps)
        self.is_feed = has_handle or any(block.style.is_lead or self._ends_post(block) for block in after)

    def words(self) -> list[Block]:
        if not self.is_post:
            return []
        return [block for block in self._authors_blocks() if block is self.body or self._is_written(block)]

    def _before_body(self) -> list[Block]:
        return self.page.blocks[: self.page.blocks.index(self.body)][::-1]

    def _authors_blocks(self) -> list[Block]:
        """In a feed, a post runs from a name to a row of counts, and goes on only under the same name."""
        blocks = self.page.blocks
        if not self.is_feed:
            return blocks
        found, is_authors = [], self.author is None
        for block in blocks:
            if block in self.names:
                is_authors = self.author is not None and _letters(block) == _letters(self.author)
            elif block is self.body:
                is_authors = True
            elif self.author and self._ends_post(block) and block.style.top > self.style.top:
                is_authors = False
            # A link's preview is drawn on a ground of its own.
            is_preview = np.abs(block.style.ground - self.style.ground).max() > 8 and not self._is_in_picture(block)
            if is_authors and not is_preview:
                found.append(block)
        return found

    def _ends_post(self, block: Block) -> bool:
        counts = block in self.stamps and is_counts(block.text) and not DATE.search(block.text)
        is_footer = self.page.is_in_bar(block) or counts and word_count(block.text) > 0
        return bool(is_footer) and not CLOCK.search(block.text) and self._is_in_column(block)

    def _is_written(self, block: Block) -> bool:
        style = block.style
        if (
            block in self.names | self.page.names | self.stamps
            or self.page.is_in_bar(block)
            or self._is_in_heading(block)
        ):
            return False
        if style.is_fainter_than(self.style) and not style.on_photo:
            return len(block.lines) > 1 and word_count(block.text) >= 10
        if block.is_prose:
            return True
        if style.is_smaller_than(self.style) or not re.search(r"\w\w|\ufffd", block.text) or self._is_above_post(block):
            return False
        if style.on_photo and not self.style.on_photo and word_count(block.text) < 3:
            return False
        if not word_count(block.text) and len(self.page.rows[block.lines[0]]) > 1:
            return False
        is_button = style.coloured and not self.style.coloured and not re.search("[#@]", block.text)
        return not (is_button and not block.text.isupper())

    def _is_stamp(self, block: Block) -> bool:
        """A handle, a time, a date or a count. The same words count as written where they are set like the post."""
        if block is self.body or len(block.lines) > 2 or block.table or not re.search(r"[\d@]", block.text):
            return False
        if self._recedes(block.style):
            return is_stamp(block.text) or not block.is_prose
        steps = (block.lines[0].middle - self.body.lines[-1].middle, self.body.lines[0].middle - block.lines[-1].middle)
        touches_body = 0 < max(steps) < 1.65 * self.style.size
        is_like_body = touches_body and not block.style.is_bolder_than(self.style) and not is_surely_a_stamp(block.text)
        return is_stamp(block.text) and not is_like_body and not self.style.size < 0.75 * block.style.size

    def _is_sender(self, block: Block) -> bool:
        """In a chat, a short bold or coloured line that is no larger than the message under it."""
        below = self.page.below(block)
        if block is self.body or not below or len(block.lines) > 1 or block in self.stamps or block.is_prose:
            return False
        stands_out = block.style.is_bolder_than(self.style) or block.style.coloured and not self.style.coloured
        is_heading = block.text.isupper() or block.text[-1] in ":!" or self.style.is_smaller_than(block.style)
        follows_name = any(0 < block.style.top - name.style.top < 5 * name.style.size for name in self.page.names)
        return stands_out and not is_heading and not follows_name

    def _is_in_heading(self, block: Block) -> bool:
        """A button on the name's row, or a small line about the author under it."""
        style = block.style
        for name in self.names:
            is_beside = abs(style.middle - name.style.middle) < name.style.size and style.left > name.style.right
            if is_beside and not name.style.is_lead and not block.is_prose:
                return True
            if _is_subtitle(block, name) and (self._recedes(style) or style.size < 0.94 * self.style.size):
                return True
        return False

    def _is_above_post(self, block: Block) -> bool:
        """The app's title and menus come before the first name or row of buttons, or off to one side."""
        heads = [one for one in self._before_body() if one in self.names or self.page.is_in_bar(one)]
        names = [one for one in heads if one in self.names]
        start = names[-1] if names else heads[0] if heads else None
        is_aside = self.is_feed and not self._is_in_column(block)
        return is_aside or start is not None and block.style.top < start.style.top

    def _is_in_column(self, block: Block) -> bool:
        reach = 5 * self.style.size
        return self.style.left - reach < block.style.right and block.style.left < self.style.right + reach

    def _is_in_picture(self, block: Block) -> bool:
        return (
            block.style.on_photo
            and not block.style.is_smaller_than(self.style)
            or self.style.size < 0.7 * block.style.size
        )

    def _recedes(self, line: Line) -> bool:
        return line.is_fainter_than(self.style) or line.is_smaller_than(self.style)


def _is_subtitle(block: Block, name: Block) -> bool:
    first = block.lines[0]
    is_smaller = first.size < (0.95 if first.is_fainter_than(name.style) else 0.85) * name.style.size
    return is_right_below(first, name.style) and is_smaller and not ends_a_sentence(block.text)


def _letters(block: Block) -> str:
    return re.sub(r"\W", "", block.text).casefold()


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
