"""A row that can be trained on, and a table of them."""

from dataclasses import dataclass, field
from typing import Any

from factify.inputs.pair import Pair


@dataclass(frozen=True)
class Example:
    """An image is the path of a picture that decodes, or empty."""

    id: str
    claim: str
    document: str
    label: str = ""
    claim_image: str = ""
    document_image: str = ""
    pseudo: bool = False
    group: str = ""
    # What the table named, for each side whose picture could not be had.
    dead_cells: tuple[str, str] = ("", "")
    # Quotations that teach `compare` its reasons: from the deciding sentences, the most decisive first; the words in
    # those that decide; and the claim's words at fault.
    evidence: tuple[str, ...] = ()
    key_words: tuple[str, ...] = ()
    at_fault: tuple[str, ...] = ()
    # The table's short cells under its own column names, to score by.
    cells: dict[str, str] = field(default_factory=dict, compare=False, repr=False)

    def pair(self) -> Pair:
        return Pair.read(*self.inputs)

    @property
    def inputs(self) -> tuple[str, str, str, str]:
        return self.claim, self.document, self.claim_image, self.document_image

    @property
    def both_images(self) -> bool:
        return bool(self.claim_image and self.document_image)

    @property
    def texts(self) -> tuple[str, str]:
        return " ".join(self.claim.split()), " ".join(self.document.split())


@dataclass(frozen=True)
class Table:
    name: str
    examples: list[Example]
    dead_images: int = 0

    def summary(self) -> dict[str, Any]:
        pseudo = sum(example.pseudo for example in self.examples)
        return {
            "table": self.name,
            "rows": len(self.examples),
            "pseudo_labelled": pseudo,
            "dead_images": self.dead_images,
        }
