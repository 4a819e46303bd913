"""Everything that shows on a page, as lines that know which elements they are in."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from factify.inputs.documents.lines import finished, lowered, raised
from factify.inputs.documents.web.style import Declarations, Ink, Styles, is_removed, is_struck

Attributes = dict[str, str | None]

_NO_TEXT = frozenset(
    "head script style noscript template iframe object embed canvas svg video audio select datalist textarea button "
    "map rt rp annotation annotation-xml noframes title".split()
)
_BLOCKS = frozenset(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre section summary table tbody td "
    "tfoot th thead tr ul".split()
)
_BLOCK_DISPLAYS = ("block", "flex", "grid", "list-item", "table")
_ROLES = {"navigation": "nav", "banner": "header", "contentinfo": "footer", "complementary": "aside", "main": "main"}
_ROLES |= {"table": "table", "grid": "table", "row": "tr", "cell": "td", "gridcell": "td", "article": "article"}
_ROLES |= {"columnheader": "th", "rowheader": "th", "dialog": "dialog", "alertdialog": "dialog", "search": "nav"}
_NAME_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
RATING_WORDS = frozenset("rating verdict ruling meter factcheck".split())


@dataclass(eq=False, slots=True)
class Box:
    """A block element. Its lines are `lines[first:last]` of the outline."""

    tag: str
    parent: "Box | None"
    first: int
    last: int = 0
    # The words in its class and id.
    names: frozenset[str] = frozenset()
    columns: int = 1
    rows: int = 1


@dataclass(eq=False, slots=True)
class Line:
    text: str
    box: Box
    # How many of its characters are in links to other pages.
    linked: int = 0


@dataclass
class Outline:
    lines: list[Line] = field(default_factory=list)
    # Parents come before their children.
    boxes: list[Box] = field(default_factory=list)


class _Setting(NamedTuple):
    """What an element passes on to the text inside it."""

    box: Box
    ink: Ink
    shift: str = ""
    link: str = ""
    keeps_lines: bool = False
    in_rating: bool = False
    # The children of a flex or grid box stand apart with no space between their tags.
    spaces_children: bool = False


def outline_of(page: LexborHTMLParser, styles: Styles) -> Outline:
    return _Walk(styles).through(page.body) if page.body else Outline()


class _Walk:
    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._outline = Outline()
        self._pieces: list[str] = []
        self._linked = 0

    def through(self, body: LexborNode) -> Outline:
        """A loop and not recursion, since unclosed tags nest without end."""
        root = Box("body", None, 0)
        self._outline.boxes.append(root)
        open_elements = [(body.iter(include_text=True), _Setting(root, self._styles.ink), "")]
        while open_elements:
            children, setting, closing = open_elements[-1]
            if (node := next(children, None)) is None:
                open_elements.pop()
                self._pieces.append(closing)
                if not open_elements or open_elements[-1][1].box is not setting.box:
                    self._end_line(setting.box)
                    setting.box.last = len(self._outline.lines)
            elif node.is_text_node:
                self._write(node.text_content or "", setting)
            elif node.is_element_node and (entered := self._enter(node, setting)):
                open_elements.append((node.iter(include_text=True), *entered))
        return self._outline

    def _enter(self, node: LexborNode, outer: _Setting) -> tuple[_Setting, str] | None:
        """The setting inside an element and the text that closes it, or None if nothing inside is read."""
        tag, attributes = node.tag or "", node.attributes
        if tag in _NO_TEXT:
            return None
        style = self._styles.of(node, attributes.get("style"))
        if style and (is_removed(style) or is_struck(style)):
            return None
        named = f"{attributes.get('class') or ''} {attributes.get('id') or ''}"[:500]
        names = frozenset(word.lower() for word in _NAME_WORDS.findall(named))
        in_rating = outer.in_rating or not names.isdisjoint(RATING_WORDS)
        if tag in ("br", "img", "input"):
            self._write_empty_element(tag, attributes, outer._replace(in_rating=in_rating))
            return None
        role, display = _ROLES.get(attributes.get("role") or "", tag), style.get("display", "")
        box = outer.box
        if role in _BLOCKS or (display in _BLOCK_DISPLAYS and tag not in ("sup", "sub", "a")):
            self._end_line(box)
            spans = _count(attributes.get("colspan")), _count(attributes.get("rowspan"))
            box = Box(role, box, len(self._outline.lines), 0, names, *spans)
            self._outline.boxes.append(box)
        setting = _Setting(
            box,
            outer.ink.under(style) if style else outer.ink,
            _shift(node, tag, style) or outer.shift,
            (attributes.get("href") or "") if tag == "a" else outer.link,
            outer.keeps_lines or tag == "pre",
            in_rating,
            "flex" in display or "grid" in display,
        )
        space = " " * (outer.spaces_children or self._stands_apart(node, tag, named))
        self._pieces.append("“" if tag == "q" else space)
        return setting, "”" if tag == "q" else " " * outer.spaces_children

    def _stands_apart(self, node: LexborNode, tag: str, named: str) -> bool:
        """Two styled elements side by side, such as a label and its value, are spaced by a sheet that is not saved."""
        before = node.prev
        if before is None or not before.is_element_node or tag in ("sup", "sub"):
            return False
        if not (named.strip() or before.attributes.get("class") or tag == "a"):
            return False
        ending, opening = "".join(self._pieces[-4:])[-2:], (node.child and node.child.text_content or "")[:1]
        return len(ending) == 2 and (ending.isalnum() or ending[1] == ":") and (opening.isupper() or opening.isdigit())

    def _write_empty_element(self, tag: str, attributes: Attributes, setting: _Setting) -> None:
        kind, alt = (attributes.get("type") or "text").lower(), attributes.get("alt") or ""
        if tag == "br":
            self._end_line(setting.box)
        elif tag == "input" and kind in ("checkbox", "radio"):
            self._write("☒ " if "checked" in attributes else "", setting)
        elif tag == "input" and kind in ("text", "number", "date"):
            self._write(f" {attributes.get('value') or ''} ", setting)
        elif tag == "img" and alt:
            # A rating, a tick in a table and an emoji are often pictures.
            is_rating = setting.in_rating or not RATING_WORDS.isdisjoint(re.findall("[a-z]+", alt.lower()))
            is_sign = len(alt) <= 3 and not alt.isascii()
            if is_rating or is_sign or (setting.box.tag == "td" and len(alt.split()) == 1 and alt.isalpha()):
                self._write(f" {alt} ", setting._replace(link=""))

    def _write(self, text: str, setting: _Setting) -> None:
        if not setting.ink.shows:
            return
        if setting.shift == "super":
            mark = text.strip()
            # A number that links to a note is no power, whatever it follows.
            text = raised(f"[{mark}]" if setting.link and mark.isdigit() and not self._in_brackets() else text)
        elif setting.shift == "sub":
            text = lowered(text)
        elif setting.link and not setting.link.startswith("#"):
            self._linked += len(text.strip())
        *whole_lines, rest = text.split("\n") if setting.keeps_lines else [text]
        for line in whole_lines:
            self._pieces.append(line)
            self._end_line(setting.box)
        self._pieces.append(rest)

    def _in_brackets(self) -> bool:
        return "[" in "".join(self._pieces[-5:])[-2:]

    def _end_line(self, box: Box) -> None:
        if text := finished("".join(self._pieces)):
            self._outline.lines.append(Line(text, box, min(self._linked, len(text))))
        self._pieces, self._linked = [], 0


def _shift(node: LexborNode, tag: str, style: Declarations) -> str:
    # The second part of a formula's power is its exponent.
    is_exponent = tag == "mn" and node.next is None and node.parent is not None and node.parent.tag == "msup"
    if tag == "sup" or is_exponent or style.get("vertical-align") == "super":
        return "super"
    return "sub" if tag == "sub" or style.get("vertical-align") == "sub" else ""


def _count(value: str | None) -> int:
    return max(1, int(value)) if value and re.fullmatch("[0-9]{1,5}", value) else 1
