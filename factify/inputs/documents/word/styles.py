"""The formatting that changes what a Word file says: hidden, struck and raised text, and the numbers of lists."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from factify.inputs.documents.word.package import Event

Properties = dict[str, str]

PROPERTIES = frozenset({"vanish", "strike", "dstrike", "vertAlign", "position", "numId", "ilvl", "rStyle", "pStyle"})
LONGEST_INHERITANCE = 20
_ROMAN = (("c", 100), ("xc", 90), ("l", 50), ("xl", 40), ("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1))


def is_on(value: str | None) -> bool:
    return value is not None and value not in ("0", "false", "off")


def number(value: str | None, default: int = 0) -> int:
    return int(value) if value and re.fullmatch(r"-?[0-9]{1,9}", value) else default


def read_styles(events: Iterable[Event]) -> dict[str, Properties]:
    """Each style's properties, with those of the styles that it is based on."""
    own: dict[str, Properties] = {}
    current: Properties = {}
    for event in _starts(events):
        if event.name == "style":
            current = own.setdefault(event.attributes.get("styleId", ""), {})
        elif event.name in PROPERTIES or event.name == "basedOn":
            # What comes later is the formatting from before a tracked change.
            current.setdefault(event.name, event.attributes.get("val", ""))
    styles = {}
    for name, properties in own.items():
        styles[name] = parent = properties
        for _ in range(LONGEST_INHERITANCE):
            parent = own.get(parent.get("basedOn", ""), {})
            styles[name] = parent | styles[name]
    return styles


@dataclass
class _Level:
    start: int = 1
    form: str = "decimal"
    pattern: str = ""


class Numbering:
    """Counts the items of numbered lists, whose numbers Word shows but does not store."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._levels: dict[str, dict[int, _Level]] = defaultdict(lambda: defaultdict(_Level))
        self._definition_of: dict[str, str] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        definition, list_id, depth = "", "", 0
        for event in _starts(events):
            value = event.attributes.get("val", "")
            match event.name:
                case "abstractNum":
                    definition = event.attributes.get("abstractNumId", "")
                case "num":
                    definition, list_id = "", event.attributes.get("numId", "")
                case "abstractNumId":
                    self._definition_of[list_id] = value
                case "lvl" | "lvlOverride":
                    depth = number(event.attributes.get("ilvl"))
                case "startOverride":
                    self._restarts[list_id, depth] = number(value, 1)
                case "start":
                    self._levels[definition][depth].start = number(value, 1)
                case "numFmt":
                    self._levels[definition][depth].form = value
                case "lvlText":
                    self._levels[definition][depth].pattern = value[:50]

    def next_label(self, paragraph: Properties) -> str:
        list_id, depth = paragraph.get("numId", ""), number(paragraph.get("ilvl"))
        if list_id not in self._definition_of:
            return ""
        levels, counts = self._levels[self._definition_of[list_id]], self._counts[self._definition_of[list_id]]
        following = counts[depth] + 1 if depth in counts else levels[depth].start
        counts[depth] = self._restarts.pop((list_id, depth), following)
        for deeper in range(max(depth + 1, 0), 9):
            counts.pop(deeper, None)

        def count_at(place: re.Match[str]) -> str:
            level = int(place[1]) - 1
            return _spelled(counts.get(level, levels[level].start), levels[level].form)

        return "" if levels[depth].form in ("bullet", "none") else re.sub("%([1-9])", count_at, levels[depth].pattern)


def _spelled(count: int, form: str) -> str:
    spelled = str(count)
    if form.endswith("Letter") and 0 < count <= 26:
        spelled = chr(ord("a") + count - 1)
    elif form.endswith("Roman") and 0 < count < 400:
        spelled = ""
        for letters, worth in _ROMAN:
            times, count = divmod(count, worth)
            spelled += letters * times
    return spelled.upper() if form.startswith("upper") else spelled


def _starts(events: Iterable[Event]) -> Iterator[Event]:
    return (event for event in events if event.starts)
