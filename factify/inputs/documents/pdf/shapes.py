"""What a page is made of. Places are in points, from the top left of the page as it is read."""

from dataclasses import dataclass, field
from typing import NamedTuple

RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdcf\ufe70-\ufefc"


@dataclass(slots=True)
class Word:
    """One that is struck out or cannot be seen has no text, and still takes its place in the line."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    # Whether the file itself has a space before it.
    after_space: bool = False
    font: int = 0


class Rule(NamedTuple):
    """A straight line, level or upright: where it lies, and from where to where it runs."""

    at: float
    start: float
    end: float


@dataclass
class Drawings:
    level: list[Rule] = field(default_factory=list)
    upright: list[Rule] = field(default_factory=list)
    # Left, top, right and bottom of the dark boxes that may cover text.
    dark_boxes: list[tuple[float, float, float, float]] = field(default_factory=list)
    picture_area: float = 0.0
    curves: int = 0


@dataclass(slots=True)
class Line:
    """A line of prose, with what it takes to tell whether the next one goes on from it."""

    text: str
    left: float = 0.0
    right: float = 0.0
    baseline: float = 0.0
    size: float = 0.0
    first_word_width: float = 0.0
    # Whether it stands apart at the head or foot of its page.
    in_margin: bool = False
    # Its phrases, if wide gaps divide it. It may be the one row of a table that is left for a new page.
    cells: tuple[str, ...] = ()
    fonts: frozenset[int] = frozenset()


# Lines that are read from top to bottom.
Column = list[Line]


@dataclass
class Table:
    rows: list[list[str]]


Part = Column | Table
