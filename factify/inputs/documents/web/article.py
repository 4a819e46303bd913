"""Chooses a page's article. All that shows in it is kept, and only what is plainly the site's furniture goes."""

import re
from collections.abc import Callable, Iterable
from itertools import accumulate

from factify.inputs.documents.web.outline import RATING_WORDS, Box, Line, Outline

# Words in a class or id. They name what the element is on most sites, whatever their language.
_READERS_WORDS = frozenset(
    "comment comments comentario comentarios commentaire commentaires commenti kommentar kommentare disqus".split()
)
_FURNITURE = frozenset(
    "nav navbar navigation menu breadcrumb breadcrumbs masthead footer pagination pager toolbar toc navbox "
    "share sharing newsletter subscribe subscription signup login donate cookie cookies consent modal popup "
    "ad ads advert advertisement promo sponsored outbrain taboola related recommended trending popular teaser".split()
)
_EVIDENCE = RATING_WORDS | frozenset("infobox factbox caption tweet embed correction".split())
_RATING_LABEL = re.compile(r"(?:our )?(?:rating|verdict|ruling)\b", re.IGNORECASE)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# A line shorter than this is no sign of prose.
SHORT_LINE = 30
LONG_LINE = 100
LONGEST_TEASER = 500
ARTICLE_SHARE = 0.8
MOST_BOXES_BESIDE = 2


def article_lines(outline: Outline, title: str) -> list[Line]:
    page = _Page(outline, title)
    page.drop_furniture()
    # A page that is all links or all furniture is better read whole than not at all.
    return page.choose() or [line for line in outline.lines if line.box.tag != "nav"]


class _Page:
    def __init__(self, outline: Outline, title: str) -> None:
        self._lines, self._boxes = outline.lines, [box for box in outline.boxes if box.last > box.first]
        self._kept = [True] * len(self._lines)
        self._characters = _Totals(len(line.text) for line in self._lines)
        self._linked = _Totals(line.linked for line in self._lines)
        self._prose_lines = _Totals(map(_is_prose, self._lines))
        self._headline = self._find_headline(title)
        self._in_article = self._within(lambda box: box.tag in ("article", "main"))
        self._in_table = self._within(lambda box: box.tag == "th" or self._is_data_table(box))
        self._in_evidence = self._within(self._is_evidence)

    def drop_furniture(self) -> None:
        """Comments go first, since they can be longer than the article."""
        self._drop(self._is_comment)
        prose = self._weigh()
        self._drop(lambda box: self._is_furniture(box) and prose.of(box) <= prose.whole / 2)

    def choose(self) -> list[Line]:
        if not self._boxes:
            return []
        prose = self._weigh()
        core = [box for box in self._boxes if prose.of(box) >= ARTICLE_SHARE * prose.whole][-1]
        if not prose.whole:
            core = self._boxes[0]
        article = self._widened(core)
        has_headline = self._headline is not None and self._headline < article.last
        start = min(article.first, self._headline or 0) if has_headline else article.first
        in_aside = self._within(lambda box: (box.tag == "aside" or "sidebar" in box.names) and not _holds(box, core))
        evidence_beside = self._evidence_beside(article)

        def belongs(number: int, line: Line) -> bool:
            is_evidence, is_near = line.box in self._in_evidence, start <= number < article.last
            if number == self._headline or (is_evidence and is_near):
                return True
            if _is_link(line) and line.box not in self._in_table:
                return False
            if article.first <= number < article.last or line.box in evidence_beside:
                return True
            goes_on = number >= start and line.box.tag == "p" and _is_prose(line)
            return (is_near or goes_on) and line.box not in in_aside

        return [line for number, line in enumerate(self._lines) if self._kept[number] and belongs(number, line)]

    def _evidence_beside(self, article: Box) -> set[Box]:
        """A rating or an info box next to the article. Where there are many, they belong to other stories."""
        outermost = (box for box in self._in_evidence if box.parent not in self._in_evidence)
        beside = {box for box in outermost if self._kept[box.first] and not _holds(article, box)}
        return self._within(beside.__contains__) if len(beside) <= MOST_BOXES_BESIDE else set()

    def _widened(self, core: Box) -> Box:
        """The element marked as the article, or else the nearest that is more than a paragraph or a row."""
        around: list[Box] = []
        box: Box | None = core
        while box:
            around.append(box)
            box = box.parent
        marked = (box for box in around if box.tag in ("article", "main"))
        several_lines = (box for box in around if box.last - box.first > 1 and box.tag not in ("p", "tr", "tbody"))
        return next(marked, None) or next(several_lines, around[-1])

    def _is_furniture(self, box: Box) -> bool:
        if self._holds_headline(box):
            return False
        if box.tag in ("nav", "dialog") or (box.tag in ("header", "footer") and self._belongs_to_site(box)):
            return True
        if not box.names.isdisjoint(_FURNITURE) and box.names.isdisjoint(_EVIDENCE) and not self._reads_as_story(box):
            return box.parent not in self._in_evidence or "share" in box.names
        return box not in self._in_evidence and box not in self._in_table and self._points_elsewhere(box)

    def _reads_as_story(self, box: Box) -> bool:
        """A class such as "with-ads", or an id made from a heading's words, does not make the story furniture."""
        if box not in self._in_article or self._linked.of(box) > 0.2 * self._characters.of(box):
            return False
        is_note = "footer" in box.names and box.names.isdisjoint(_FURNITURE - {"footer"})
        return is_note or box.tag in (*_HEADINGS, "td", "th") or self._prose_lines.of(box) > 1

    def _belongs_to_site(self, box: Box) -> bool:
        return box not in self._in_article and box not in self._in_evidence and (box.parent or box).tag != "section"

    def _points_elsewhere(self, box: Box) -> bool:
        """A list of links under its heading, or another story's headline with its summary."""
        characters, count = self._characters.of(box), box.last - box.first
        if count < 2:
            return False
        if self._linked.of(box) > 0.7 * characters:
            return True
        opening = self._lines[box.first : min(box.last, box.first + 3)]
        has_linked_heading = any(line.box.tag in _HEADINGS and _is_link(line) for line in opening)
        return has_linked_heading and characters < LONGEST_TEASER

    def _is_evidence(self, box: Box) -> bool:
        """A rating, an info box, a caption, a quotation or an embedded post."""
        if self._characters.of(box) > 3 * LONGEST_TEASER or self._holds_headline(box):
            return False
        is_labelled = _RATING_LABEL.match(self._lines[box.first].text) is not None
        return box.tag in ("figcaption", "blockquote") or is_labelled or not box.names.isdisjoint(_EVIDENCE)

    def _is_data_table(self, box: Box) -> bool:
        cells = box.last - box.first
        return box.tag == "table" and self._linked.of(box) < 0.8 * self._characters.of(box) < 60 * cells

    def _find_headline(self, title: str) -> int | None:
        """The heading that the page's title repeats, or else the first of the highest rank."""
        headings = [(number, line) for number, line in enumerate(self._lines) if line.box.tag in _HEADINGS]
        repeated = [(len(line.text), -number) for number, line in headings if line.text.lower() in title.lower()]
        if repeated and max(repeated)[0] > len(title) / 3:
            return -max(repeated)[1]
        return next((number for number, line in headings if line.box.tag == "h1" and not _is_link(line)), None)

    def _holds_headline(self, box: Box) -> bool:
        return self._headline is not None and box.first <= self._headline < box.last

    def _is_comment(self, box: Box) -> bool:
        """An opinion piece, or a story's wrapper, can have "comment" in its class too, but comes after no prose."""
        if box.names.isdisjoint(_READERS_WORDS) or box.tag in ("td", "th"):
            return False
        start = self._headline or 0
        lead = (line for line in self._lines[start : min(box.first, start + 200)] if line.box.tag != "h1")
        is_small = self._characters.of(box) < LONGEST_TEASER
        return not self._holds_headline(box) and (is_small or sum(map(_weight, lead)) > LONG_LINE)

    def _weigh(self) -> "_Totals":
        return _Totals(_weight(line) * kept for line, kept in zip(self._lines, self._kept, strict=True))

    def _drop(self, unwanted: Callable[[Box], bool]) -> None:
        dropped = self._within(unwanted)
        self._kept = [kept and line.box not in dropped for line, kept in zip(self._lines, self._kept, strict=True)]

    def _within(self, test: Callable[[Box], bool]) -> set[Box]:
        """The boxes that pass a test, and all that are inside them."""
        found: set[Box] = set()
        for box in self._boxes[1:]:
            if box.parent in found or test(box):
                found.add(box)
        return found


class _Totals:
    """A number for each line, summed over any box in one step."""

    def __init__(self, values: Iterable[int]) -> None:
        self._sums = list(accumulate(values, initial=0))
        self.whole = self._sums[-1]

    def of(self, box: Box) -> int:
        return self._sums[box.last] - self._sums[box.first]


def _weight(line: Line) -> int:
    return max(0, len(line.text) - line.linked - SHORT_LINE)


def _is_prose(line: Line) -> bool:
    return len(line.text) - line.linked > LONG_LINE


def _is_link(line: Line) -> bool:
    """Nothing but a link. A linked sentence in a paragraph is still one of the story's."""
    is_sentence = line.box.tag == "p" and line.text.endswith((".", '."', ".”"))
    return line.linked > 0.85 * len(line.text) and not is_sentence


def _holds(outer: Box, inner: Box) -> bool:
    return outer.first <= inner.first and inner.last <= outer.last
