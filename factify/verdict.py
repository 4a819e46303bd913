"""The answer to one check."""

from dataclasses import asdict, dataclass, field
from typing import Any

from factify.labels import pictures_match, stance_of
from factify.wording import finding_in_words, printable

CAVEAT = "This compares a claim with the source that you give it. It does not establish what is true."
_FINDINGS = {
    "support": ("supports", "may support"),
    "insufficient": ("does not settle", "may not settle"),
    "refute": ("refutes", "may refute"),
}


@dataclass(frozen=True)
class Passage:
    start: int
    end: int
    text: str

    @classmethod
    def of(cls, document: str, start: int, end: int) -> "Passage":
        return cls(start, end, document[start:end])


@dataclass(frozen=True)
class Disputed:
    """A run of the claim's words that the document contradicts ("refute") or does not state ("insufficient")."""

    start: int
    end: int
    text: str
    finding: str
    # The document's words that contradict these, where they could be told.
    source: Passage | None = None

    def __str__(self) -> str:
        if self.source:
            return f'"{printable(self.text)}"; the source says "{printable(self.source.text)}"'
        return f'"{printable(self.text)}" is {"contradicted" if self.finding == "refute" else "not stated"}'


@dataclass(frozen=True)
class Verdict:
    label: str
    probabilities: dict[str, float]
    text: dict[str, float]
    image_match: float | None
    evidence: list[Passage]
    needs_review: bool
    # The paper's models have one label for every refuted claim, which says nothing of its pictures.
    pictures_judged: bool = True
    disputed: list[Disputed] = field(default_factory=list)
    # False where no sentence bears on the claim, and `evidence` is only the nearest that was found.
    evidence_bears: bool = True

    @property
    def confidence(self) -> float:
        return self.probabilities[self.label]

    @property
    def same_picture(self) -> bool | None:
        if self.image_match is None or not self.pictures_judged:
            return None
        by_label = pictures_match(self.label)
        return self.image_match >= 0.5 if by_label is None else by_label

    @property
    def sentence(self) -> str:
        finding = _FINDINGS[stance_of(self.label)][self.needs_review]
        pictures = {
            True: ", and the pictures show the same photo",
            False: ", and the pictures are different",
            None: "; the pictures were not compared",
        }[self.same_picture]
        return f"{'Unsure: the' if self.needs_review else 'The'} document {finding} this claim{pictures}."

    def __str__(self) -> str:
        lines = [f"{finding_in_words(self.label)}. {self.sentence}", *(f"  {one}" for one in self.disputed)]
        if self.evidence_bears:
            lines += ["Deciding sentence:", *(f"  - {printable(passage.text)}" for passage in self.evidence)]
        else:
            lines.append("Nothing in the document bears on the claim.")
        lines += [f"Label: {self.label}", *(f"  {name:<24}{p:7.1%}" for name, p in self.probabilities.items())]
        lines.append("Text: " + ", ".join(f"{stance} {p:.1%}" for stance, p in self.text.items()))
        lines.append("Pictures: " + ("not compared" if self.same_picture is None else f"match {self.image_match:.1%}"))
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        return {"sentence": self.sentence, **asdict(self)}
