"""The part of a page's CSS that decides whether text shows, is struck out or is raised."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

Declarations = dict[str, str]

SCREEN_PIXELS = 1280
MOST_CSS_CHARACTERS = 3_000_000
# Every selector is tried on every element, so their product is what costs time.
MOST_SELECTOR_TRIALS = 100_000_000

_PROPERTIES = frozenset(
    "display visibility opacity font-size text-decoration text-decoration-line vertical-align position left top "
    "text-indent clip clip-path height max-height overflow padding-top padding-bottom transform transition animation "
    "color background background-color background-image".split()
)
# A page that is saved without its style sheets still has the class names that the common ones hide.
_USUAL_RULES = """
[hidden]:not([hidden=until-found], [id^="S:"]), dialog:not([open]) { display: none }
.hidden:not([class*=":"]), .d-none:not([class*="-block"], [class*="-flex"], [class*="-inline"]) { display: none }
.is-hidden, .sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text { display: none }
s, strike, del, .line-through, .text-decoration-line-through { text-decoration: line-through }
"""
_NAMES = re.compile(r"[.#]((?:[\w-]|\\.)+)")
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\]]*\]")
_PASSING_STATE = re.compile(r"(?<!\\):(?::|hover|focus|active|visited|target|before|after|first-l)")
_FAR_OFF = re.compile(r"-\d{4,}|-\d{3}r?em")
_ZERO = re.compile(r"0*\.?0+[a-z%]*")
_COLOURS = {"white": "#fff", "#ffffff": "#fff", "rgb(255, 255, 255)": "#fff", "black": "#000", "#000000": "#000"}


class _Rule(NamedTuple):
    # Importance, then the numbers of ids, classes and tags in the selector.
    rank: tuple[int, ...]
    selector: str
    declarations: Declarations


class Styles:
    def __init__(self, page: LexborHTMLParser, linked_sheets: Iterable[str] = ()) -> None:
        own = [sheet.text() for sheet in page.css("style") if _is_for_screen(sheet.attributes.get("media") or "")]
        css = "\n".join([*linked_sheets, *own])[:MOST_CSS_CHARACTERS]
        named = page.css("[class], [id]")
        names = {name for node in named for key in ("class", "id") for name in (node.attributes.get(key) or "").split()}
        usual = [rule._replace(rank=(-1,)) for rule in _rules(_parse(_USUAL_RULES), names)]
        allowed = MOST_SELECTOR_TRIALS // len(page.css("*"))
        self._inline = cache(_declarations)
        self._plain: dict[int, Declarations] = defaultdict(dict)
        self._important: dict[int, Declarations] = defaultdict(dict)
        for rule in sorted([*usual, *_rules(_parse(css), names)][:allowed], key=lambda rule: rule.rank):
            for node in _matches(page, rule.selector):
                (self._important if rule.rank[0] > 0 else self._plain)[node.mem_id].update(rule.declarations)

        # With no sheet left out, text that has no background of its own stands on white.
        self.ink = Ink(ground="" if page.css_first("link[rel~=stylesheet], [bgcolor], [background]") else "#fff")
        for node in page.css("html, body"):
            self.ink = self.ink.under(self.of(node, node.attributes.get("style")))._replace(visible=True, has_size=True)

    def of(self, node: LexborNode, inline: str | None) -> Declarations:
        style = self._plain.get(node.mem_id, {}) | self._important.get(node.mem_id, {})
        if inline:
            plain, important = self._inline(inline[:2_000])
            style |= plain | self._important.get(node.mem_id, {}) | important
        return style


def is_removed(style: Declarations) -> bool:
    """Whether an element is out of sight with all that it holds."""
    get = style.get
    is_placed = get("position") in ("absolute", "fixed")
    is_flat = _is_zero(get("height")) or _is_zero(get("max-height"))
    # A frame for a picture has no height but its padding, and what fades in starts clear.
    is_frame = "padding-top" in style or "padding-bottom" in style
    moves = "transform" in style or "transition" in style or "animation" in style
    return (
        get("display") == "none"
        or (_is_zero(get("opacity")) and not moves)
        or (is_flat and get("overflow") == "hidden" and not is_frame and not moves)
        or (is_placed and any(_FAR_OFF.match(get(side, "")) for side in ("left", "top")))
        or (is_placed and (get("clip", "").startswith("rect") or get("clip-path") == "inset(50%)"))
        or _FAR_OFF.match(get("text-indent", "")) is not None
    )


def is_struck(style: Declarations) -> bool:
    return "line-through" in style.get("text-decoration-line", style.get("text-decoration", ""))


class Ink(NamedTuple):
    """What an element passes on that can make text unseen. An element inside can set each again."""

    visible: bool = True
    has_size: bool = True
    colour: str = "#000"
    # Empty where it cannot be known.
    ground: str = ""

    @property
    def shows(self) -> bool:
        return self.visible and self.has_size and self.colour != self.ground

    def under(self, style: Declarations) -> "Ink":
        visible, has_size, colour, ground = self
        if "visibility" in style:
            visible = style["visibility"] not in ("hidden", "collapse")
        if "font-size" in style:
            has_size = not _is_zero(style["font-size"])
        painted = style.get("background-color") or style.get("background") or ""
        if painted or "background-image" in style or style.get("position") in ("absolute", "fixed"):
            # Only an element that sets both colours is sure of them, as a missing sheet may set either.
            ground = _COLOURS.get(painted, painted) if "color" in style and "background-image" not in style else ""
        elif "color" in style and ground != "#fff":
            ground = ""
        if style.get("color") == "transparent" and not painted and "background-image" not in style:
            ground = "transparent"
        colour = _COLOURS.get(style.get("color", ""), style.get("color") or colour)
        return Ink(visible, has_size, colour, "" if ground in ("inherit", "initial", "unset") else ground)


def _is_zero(value: str | None) -> bool:
    return value is not None and _ZERO.fullmatch(value) is not None


def _parse(css: Any) -> list[Any]:
    return list(tinycss2.parse_stylesheet(css, skip_comments=True, skip_whitespace=True))


def _rules(parsed: list[Any], names: set[str], depth: int = 0) -> Iterator[_Rule]:
    for rule in parsed:
        if rule.type == "at-rule" and rule.content and depth < 5:
            on_screen = rule.lower_at_keyword == "media" and _is_for_screen(_written(rule.prelude))
            if on_screen or rule.lower_at_keyword in ("layer", "supports"):
                yield from _rules(_parse(rule.content), names, depth + 1)
        elif rule.type == "qualified-rule":
            selectors = [one for one in _selectors(rule.prelude) if _may_match(one, names)]
            for important, declarations in enumerate(_declarations(rule.content) if selectors else ()):
                if declarations:
                    yield from (_Rule((important, *_specificity(one)), one, declarations) for one in selectors)


def _written(tokens: list[Any]) -> str:
    try:
        return str(tinycss2.serialize(tokens)).strip()
    except RecursionError:
        return ""


def _selectors(prelude: list[Any]) -> list[str]:
    groups: list[list[Any]] = [[]]
    for token in prelude:
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    return [_written(group) for group in groups]


def _may_match(selector: str, names: set[str]) -> bool:
    bare = _BRACKETS.sub("", selector)
    needed = (name.replace("\\", "") for name in _NAMES.findall(bare))
    # A script takes the class no-js away as the page loads.
    return (
        0 < len(selector) < 500 and not _PASSING_STATE.search(bare) and names.issuperset(needed) and "no-js" not in bare
    )


def _specificity(selector: str) -> tuple[int, int, int]:
    bare = re.sub(r"\\.", "", selector)
    return bare.count("#"), len(re.findall(r"[.\[:]", bare)), len(re.findall(r"(?:^|[\s>+~])[a-zA-Z]", bare))


def _declarations(content: Any) -> tuple[Declarations, Declarations]:
    """The plain ones and the important ones."""
    found: tuple[Declarations, Declarations] = {}, {}
    for one in tinycss2.parse_blocks_contents(content, skip_comments=True, skip_whitespace=True):
        if one.type == "declaration" and one.lower_name in _PROPERTIES:
            found[int(one.important)][one.lower_name] = _written(one.value).lower()
    return found


def _matches(page: LexborHTMLParser, selector: str) -> list[LexborNode]:
    try:
        return page.css(selector)
    except SelectolaxError:
        # A browser, too, passes over a selector that it does not know.
        return []


def _is_for_screen(media: str) -> bool:
    """Whether a media query holds on a laptop. One that asks for more than a width is taken not to."""

    def holds(term: str) -> bool:
        if width := re.fullmatch(r"\( ?(min-width ?:|max-width ?:|width ?[<>]=?) ?(\d+)[.\d]*(px|r?em) ?\)", term):
            pixels = int(width[2][:9]) * (1 if width[3] == "px" else 16)
            return pixels <= SCREEN_PIXELS if "min" in width[1] or ">" in width[1] else pixels >= SCREEN_PIXELS
        return term in ("", "all", "screen", "only screen")

    return any(all(holds(term.strip()) for term in query.split(" and ")) for query in media.lower().split(","))
