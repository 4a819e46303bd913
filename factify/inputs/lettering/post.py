"""Tells a post's own words from what an app draws around them, by position, size and shade and not by wording."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from factify.inputs.lettering.layout import Block
from factify.inputs.lettering.lines import Line
from factify.inputs.lettering.screen import Screen, is_subtitle
from factify.inputs.lettering.shapes import CLOCK, DATE, UNREAD, is_counts, is_stamp, is_surely_a_stamp, word_count


def own_words(blocks: Sequence[Block], pixels: np.ndarray) -> list[Block]:
    """The blocks that the author wrote; all of them where the picture shows no sign of being a post or a chat."""
    screen = Screen(blocks, pixels)
    body = screen.body()
    return _Post(screen, body).words() if body else list(blocks)


class _Post:
    """Judges every block by how it is set, next to the paragraph that is surely the author's."""

    def __init__(self, screen: Screen, body: Block) -> None:
        self.screen, self.body, self.style = screen, body, body.style
        place = screen.blocks.index(body)
        before, after = screen.blocks[:place], screen.blocks[place:]
        self.stamps = set(filter(self._is_stamp, screen.blocks))
        names = screen.names | set(filter(self._is_sender, screen.blocks))
        self.names = set(filter(self._is_in_column, names))
        self.furniture = names | self.stamps | screen.buttons
        names_above = [block for block in before if block in self.names]
        self.author = names_above[-1] if names_above else None
        # The app's own title and menus come before the first name, or else before the last row of buttons.
        heads = names_above[:1] or [block for block in before if block in screen.buttons][-1:]
        self.top = heads[0].style.top if heads else 0.0
        has_handle = any(block.text.startswith("@") for block in before if block in self.stamps)
        self.is_feed = has_handle or any(block.style.is_lead or self._is_footer(block) for block in after)

    def words(self) -> list[Block]:
        if not self.screen.names and not any(self._recedes(block.style) for block in self.stamps):
            return self.screen.blocks
        # In a chat, every message counts.
        candidates = self._by_the_author() if self.is_feed else self.screen.blocks
        return [block for block in candidates if block is self.body or self._is_written(block)]

    def _by_the_author(self) -> Iterator[Block]:
        """In a feed, a post runs from a name to a row of counts, and goes on only under the same name."""
        is_authors, follows_small_print = self.author is None, False
        for block in self.screen.blocks:
            if block in self.names:
                is_authors = self.author is not None and _letters(block) == _letters(self.author)
            elif block is self.body:
                is_authors = True
            elif self.author and self._is_footer(block) and block.style.top > self.style.top:
                is_authors = False
            if is_authors and not self._is_preview(block.style, follows_small_print):
                yield block
            follows_small_print = self._recedes(block.style)

    def _is_written(self, block: Block) -> bool:
        style = block.style
        if block in self.furniture or self._is_in_header(block):
            return False
        if style.is_fainter_than(self.style) and not style.on_photo:
            return len(block.lines) > 1 and word_count(block.text) >= 10
        return block.is_prose or self._is_written_fragment(block)

    def _is_written_fragment(self, block: Block) -> bool:
        """Whether a few words are the post's, like a heading or a list's item, and not a button or a sign."""
        style, count = block.style, word_count(block.text)
        if style.is_smaller_than(self.style) or not re.search(rf"\w\w|{UNREAD}", block.text):
            return False
        if style.top < self.top or (self.is_feed and not self._is_in_column(block)):
            return False
        if style.on_photo and not self.style.on_photo and count < 3:
            return False
        if not count and len(self.screen.rows[block.lines[0]]) > 1:
            return False
        is_link = style.coloured and not self.style.coloured
        return not is_link or block.text.isupper() or bool(re.search("[#@]", block.text))

    def _is_stamp(self, block: Block) -> bool:
        """A handle, a time, a date or a count. The same words count as written where they are set like the post."""
        if block is self.body or len(block.lines) > 2 or block.table or not re.search(r"[\d@]", block.text):
            return False
        if self._recedes(block.style):
            return is_stamp(block.text) or not block.is_prose
        steps = (block.lines[0].middle - self.body.lines[-1].middle, self.body.lines[0].middle - block.lines[-1].middle)
        touches_body = 0 < max(steps) < 1.65 * self.style.size
        is_like_body = touches_body and not block.style.is_bolder_than(self.style) and not is_surely_a_stamp(block.text)
        return is_stamp(block.text) and not is_like_body and not self._towers(block.style)

    def _is_sender(self, block: Block) -> bool:
        """In a chat, a short bold or coloured line that is no larger than the message under it."""
        if block is self.body or block in self.stamps or block.is_prose or len(block.lines) > 1:
            return False
        stands_out = block.style.is_bolder_than(self.style) or (block.style.coloured and not self.style.coloured)
        is_heading = block.text.isupper() or block.text[-1] in ":!" or self.style.is_smaller_than(block.style)
        heads_a_message = self.screen.below[block] is not None and not self.screen.is_under_a_name(block, 5)
        return stands_out and heads_a_message and not is_heading

    def _is_footer(self, block: Block) -> bool:
        are_counts = block in self.stamps and is_counts(block.text) and word_count(block.text) > 0
        is_time = CLOCK.search(block.text) or DATE.search(block.text)
        return (block in self.screen.buttons or are_counts) and not is_time and self._is_in_column(block)

    def _is_preview(self, line: Line, follows_small_print: bool) -> bool:
        """A link's title has a ground of its own, and is bold or under the site's name. A meme's words are none."""
        has_own_ground = np.abs(line.ground - self.style.ground).max() > 8
        is_set_apart = follows_small_print or line.is_bolder_than(self.style) or self._recedes(line)
        is_on_a_picture = self._towers(line) or (line.on_photo and not line.is_smaller_than(self.style))
        return bool(has_own_ground and is_set_apart and not is_on_a_picture)

    def _is_in_header(self, block: Block) -> bool:
        """A button on the name's row, or a small line about the author under it."""
        style = block.style
        for name in self.names:
            is_beside = abs(style.middle - name.style.middle) < name.style.size and style.left > name.style.right
            if is_beside and not name.style.is_lead and not block.is_prose:
                return True
            if is_subtitle(block, name) and (self._recedes(style) or style.size < 0.94 * self.style.size):
                return True
        return False

    def _is_in_column(self, block: Block) -> bool:
        reach = 5 * self.style.size
        return self.style.left - reach < block.style.right and block.style.left < self.style.right + reach

    def _recedes(self, line: Line) -> bool:
        return line.is_fainter_than(self.style) or line.is_smaller_than(self.style)

    def _towers(self, line: Line) -> bool:
        return line.size > 1.35 * self.style.size


def _letters(block: Block) -> str:
    return re.sub(r"\W", "", block.text).casefold()
