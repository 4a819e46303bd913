"""A claim with all that was found about it: what the page shows, and what a report holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from factify.checker import Checker
from factify.inputs import limits
from factify.inputs.images import ImageSource
from factify.inputs.pair import Pair, read_text
from factify.inputs.source import Source, earliest
from factify.weighing import Finding, Weighing

if TYPE_CHECKING:
    from factify.sources.library import Library

PHOTOS_SHOWN = 10


@dataclass(frozen=True)
class Checked:
    claim: str
    claim_image: ImageSource | None
    weighing: Weighing
    model: str
    # Where the sources were found, such as "the library". Empty if they were given.
    searched: str = ""
    # With a picture and no claim there are no verdicts, only the sources that hold the photo.
    photo_sources: Sequence[Source] = ()
    at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def findings(self) -> list[Finding]:
        return self.weighing.findings

    @property
    def is_one_pair(self) -> bool:
        return not self.searched and len(self.findings) == 1

    @property
    def sources(self) -> list[Source]:
        return [*(finding.source for finding in self.findings), *self.photo_sources]

    def counts(self, finding: Finding) -> bool:
        """A search always finds something, on the claim or not, but a source that the user gave was meant."""
        return finding.bears or finding.source.same_photo or not self.searched

    @property
    def sentence(self) -> str:
        if self.claim:
            return self.weighing.sentence
        if not (count := len(self.photo_sources)):
            return "No source holds this photo."
        oldest = earliest(self.photo_sources)
        dated = f" The earliest is dated {oldest.date}." if oldest else ""
        return f"{'1 source holds' if count == 1 else f'{count} sources hold'} this photo.{dated}"

    def pair(self, finding: Finding) -> Pair:
        return Pair.read(self.claim, finding.source.document, self.claim_image, finding.source.document_image)

    def to_dict(self) -> dict[str, Any]:
        if self.claim:
            return self.weighing.to_dict()
        return {"sentence": self.sentence, "sources": [source.to_dict() for source in self.photo_sources]}

    def __str__(self) -> str:
        if self.claim:
            return str(self.weighing)
        return "\n".join([self.sentence, *(f"  - {source}" for source in self.photo_sources)])


def check_given(
    load: Callable[[], Checker], claim: str, claim_image: ImageSource | None, sources: Sequence[Source]
) -> Checked:
    """The model is waited for only once the input is known to be good."""
    if len(sources) > 1:
        claim = read_text(claim, "claim", limits.CLAIM_CHARACTERS)
        checker = load()
        return Checked(claim, claim_image, checker.check_sources(claim, sources, claim_image), checker.name)
    [source] = sources
    pair = Pair.read(claim, source.document, claim_image, source.document_image)
    checker = load()
    return Checked(pair.claim, claim_image, Weighing([Finding(source, *checker.judge([pair]))]), checker.name)


def check_in_library(
    load: Callable[[], Checker], claim: str, claim_image: ImageSource | None, library: "Library", name: str
) -> Checked:
    if claim_image and not claim.strip():
        return Checked("", claim_image, Weighing([]), "", name, library.search("", claim_image, top=PHOTOS_SHOWN))
    claim = read_text(claim, "claim", limits.CLAIM_CHARACTERS)
    sources = library.search(claim, claim_image)
    checker = load()
    return Checked(claim, claim_image, checker.check_sources(claim, sources, claim_image), checker.name, name)
