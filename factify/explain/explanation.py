"""What `Checker.explain` returns."""

from dataclasses import asdict, dataclass, field
from typing import Any

from factify.verdict import Verdict

INPUTS = ("claim", "document", "claim_image", "document_image")
Grid = list[list[float]]
Point = tuple[float, float]


@dataclass(frozen=True)
class WordHeat:
    """A word as it was typed. Both values run from 0 to 1, relative to the strongest word of either text."""

    start: int
    end: int
    text: str
    heat: float
    attention: float | None


@dataclass(frozen=True)
class PictureHeat:
    """Rows of values from 0 to 1 that cover the whole picture, whatever its proportions."""

    heat: Grid
    attention: Grid | None


@dataclass(frozen=True)
class MatchedRegion:
    """The same spots in both pictures, as (x, y) fractions. The points correspond one to one."""

    claim_points: list[Point]
    document_points: list[Point]
    claim_outline: list[Point]
    document_outline: list[Point]
    mirrored: bool


@dataclass(frozen=True)
class Explanation:
    verdict: Verdict
    claim_words: list[WordHeat]
    document_words: list[WordHeat]
    # For each claim word, the share of its link to each of `document_words`.
    links: Grid | None
    claim_picture: PictureHeat | None
    document_picture: PictureHeat | None
    region: MatchedRegion | None
    # Shares that sum to 1, by the names in INPUTS.
    reliance: dict[str, float]
    # Attention fusion only: the share of each input's attention (row) that goes to each input (column).
    fusion_map: Grid | None
    layers: int
    heads: int
    # What differs in a matching photo, as (left, top, right, bottom) in the claim picture's pixels.
    changes: list[tuple[int, int, int, int]] = field(default_factory=list)
    # Whether the verdict rests on the encoders' picture heat, as in the paper's models. In `compare`, keypoints decide.
    fused: bool = False
    picture_layers: int = 0
    picture_heads: int = 0

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"verdict": self.verdict.to_dict()}
