"""A trusted source, with what is known of where it comes from."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from factify.inputs.images import ImageSource
from factify.wording import printable

SHORT_NAME = 80


@dataclass(frozen=True)
class Source:
    id: str
    document: str
    title: str = ""
    url: str = ""
    # An ISO date, or only its year or month where no more is known.
    date: str = ""
    # A fact-check's own ruling, in its publisher's words.
    rating: str = ""
    document_image: ImageSource | None = field(default=None, repr=False)
    # Whether it is an earlier fact-check. None leaves that to its rating and its wording.
    fact_check: bool | None = None

    # The rest is set by a search: the passage that matched, the chance that it is about this very claim,
    # and whether its picture is the claim's photo.
    passage: str = ""
    closeness: float | None = None
    same_photo: bool = False

    @property
    def name(self) -> str:
        """What to call it in a list."""
        if self.title:
            return self.title
        opening = " ".join(self.document[: 4 * SHORT_NAME].split())
        return opening if len(opening) <= SHORT_NAME else opening[: SHORT_NAME - 1] + "…"

    def to_dict(self) -> dict[str, Any]:
        """All but the document and the picture."""
        names = ("id", "title", "url", "date", "rating", "passage", "closeness", "same_photo")
        return {name: getattr(self, name) for name in names}

    def __str__(self) -> str:
        facts = (self.name, self.date, self.rating and f"rated “{self.rating}”", self.same_photo and "same photo")
        return printable(", ".join(fact for fact in facts if fact) + f" [{self.id}]")


def earliest(sources: Iterable[Source]) -> Source | None:
    """The oldest of those that have a date."""
    return min((source for source in sources if source.date), key=lambda source: source.date, default=None)
