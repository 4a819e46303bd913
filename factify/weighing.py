"""What several sources say of one claim together."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.fact_checks import is_brief, is_fact_check
from factify.inputs.images import ImageSource, read_image
from factify.inputs.pair import Pair, read_text
from factify.inputs.source import Source, earliest
from factify.labels import stance_of
from factify.verdict import Verdict
from factify.wording import FINDINGS, printable

# A search hit this close is about the same claim. `python -m benchmarks.library_fit` shows what each value gives.
SAME_CLAIM = 0.43
# A search always has a best hit. One below this is about something else, whatever a reader makes of it.
SAME_SUBJECT = 0.02
# Below this, a hit counts only if the reader is sure that it supports or refutes the claim.
LOOSE_MATCH = 0.2
WORDS = FINDINGS | {
    "disagree": "Sources disagree",
    "checked_before": "Checked before",
    "none": "Nothing on this claim",
}

Judge = Callable[[Iterable[Pair | InputError]], Iterator[Verdict | InputError]]


@dataclass(frozen=True)
class Finding:
    source: Source
    verdict: Verdict

    @property
    def finding(self) -> str:
        """What this source counts as: "support", "refute", "insufficient", "checked_before" or "none".

        The verdict alone will not do, because a fact-check that restates a rumour reads as if it supported it.
        """
        source, stance = self.source, stance_of(self.verdict.label)
        if is_fact_check(source) and is_brief(source):
            if not self.checked_before:
                return "none"
            # An archive's summary refutes a post that denies the rumour, just as it supports one that spreads it.
            return "refute" if stance == "refute" and not (source.fact_check or source.rating) else "checked_before"
        if self.checked_before and (stance == "insufficient" or (stance == "support" and source.rating)):
            return "checked_before"
        return stance if self._is_on_the_subject else "none"

    @property
    def checked_before(self) -> bool:
        if self.source.closeness is None:
            return is_fact_check(self.source) and stance_of(self.verdict.label) != "insufficient"
        return was_checked_in(self.source)

    @property
    def bears(self) -> bool:
        return self.finding != "none"

    @property
    def words(self) -> str:
        return WORDS[self.finding]

    @property
    def quote(self) -> str:
        """The deciding sentence, if the source bears on the claim."""
        return self.verdict.evidence[0].text if self.bears and self.verdict.evidence else ""

    @property
    def _is_on_the_subject(self) -> bool:
        if is_off_the_subject(self.source):
            return False
        settles = stance_of(self.verdict.label) != "insufficient"
        if self.source.closeness is not None and self.source.closeness < LOOSE_MATCH:
            return settles and not self.verdict.needs_review
        return settles or self.verdict.evidence_bears

    def to_dict(self) -> dict[str, Any]:
        facts = {"finding": self.finding, "checked_before": self.checked_before, "quote": self.quote}
        return {"source": self.source.to_dict(), **facts, "verdict": self.verdict.to_dict()}

    def __str__(self) -> str:
        unsure = " (unsure)" if self.verdict.needs_review and self.finding in ("support", "refute") else ""
        link = self.source.url if self.source.url != self.source.id else ""
        details = (printable(text) for text in (self.quote and f"“{self.quote}”", link) if text)
        return "\n    ".join([f"{self.words}{unsure}: {self.source}", *details])


@dataclass(frozen=True)
class Weighing:
    """A finding for each source, in the order given."""

    findings: list[Finding]

    @property
    def finding(self) -> str:
        """One of a source's findings, or "disagree". One source against ten is still a disagreement."""
        found = {one.finding for one in self.findings}
        if {"support", "refute"} <= found:
            return "disagree"
        return next((name for name in ("refute", "support", "checked_before", "insufficient") if name in found), "none")

    @property
    def words(self) -> str:
        return WORDS[self.finding]

    @property
    def verdicts(self) -> list[Verdict]:
        return [one.verdict for one in self.findings]

    @property
    def checked_before(self) -> list[Source]:
        return [one.source for one in self.findings if one.checked_before]

    @property
    def deciding(self) -> Finding | None:
        """The best source among those that the summary rests on; of a disagreement, the best that refutes."""
        wanted = "refute" if self.finding == "disagree" else self.finding
        return next((one for one in self.findings if one.bears and one.finding == wanted), None)

    @property
    def needs_review(self) -> bool:
        if self.finding not in ("support", "refute"):
            return True
        return all(one.verdict.needs_review for one in self._that(self.finding))

    @property
    def earliest_photo(self) -> Source | None:
        return earliest(one.source for one in self.findings if one.source.same_photo)

    @property
    def sentence(self) -> str:
        return " ".join(filter(None, (self._on_the_text(), self._on_earlier_checks(), self._on_the_photo())))

    def _that(self, finding: str) -> list[Finding]:
        return [one for one in self.findings if one.finding == finding]

    def _on_the_text(self) -> str:
        finding = self.finding
        if finding == "disagree":
            return f"The sources disagree: {self._tally('support')} this claim and {self._tally('refute')} it."
        if finding in ("support", "refute"):
            return f"{'Unsure: ' * self.needs_review}{self._tally(finding)} this claim."
        if finding == "insufficient":
            return "No source settles this claim."
        return "No source bears on this claim." if finding == "none" else ""

    def _tally(self, stance: str) -> str:
        findings = self._that(stance)
        sources = "1 source" if len(findings) == 1 else f"{len(findings)} sources"
        if all(one.verdict.needs_review for one in findings):
            return f"{sources} may {stance}"
        return f"{sources} {stance}{'s' * (len(findings) == 1)}"

    def _on_earlier_checks(self) -> str:
        if not self.checked_before:
            return ""
        ratings = dict.fromkeys(f"“{source.rating}”" for source in self.checked_before if source.rating)
        return "This claim was checked before" + (f" and rated {' and '.join(ratings)}." if ratings else ".")

    def _on_the_photo(self) -> str:
        if oldest := self.earliest_photo:
            return f"The earliest source with this photo is dated {oldest.date}."
        return "The photo is in a source with no date." if any(one.source.same_photo for one in self.findings) else ""

    def to_dict(self) -> dict[str, Any]:
        oldest = self.earliest_photo
        return {
            "sentence": self.sentence,
            "finding": self.finding,
            "needs_review": self.needs_review,
            "checked_before": bool(self.checked_before),
            "earliest_photo": oldest.to_dict() if oldest else None,
            "findings": [one.to_dict() for one in self.findings],
        }

    def __str__(self) -> str:
        return "\n".join([printable(self.sentence), *(f"  - {one}" for one in self.findings)])


def was_checked_in(hit: Source) -> bool:
    """Whether a search hit is an earlier fact-check of the claim that was searched for."""
    return is_fact_check(hit) and (hit.closeness or 0) >= SAME_CLAIM


def is_off_the_subject(hit: Source) -> bool:
    return hit.closeness is not None and hit.closeness < SAME_SUBJECT and not hit.same_photo


def weigh(judge: Judge, claim: str, sources: Iterable[Source | str], claim_image: ImageSource | None) -> Weighing:
    """A text among `sources` is a document, and is known by its number."""
    if isinstance(sources, str | Source):
        sources = [sources]
    claim = read_text(claim, "claim", limits.CLAIM_CHARACTERS)
    picture = read_image(claim_image, "claim image") if claim_image else None
    given = [_as_source(source, number) for number, source in enumerate(sources, 1)]

    def pair(source: Source) -> Pair | InputError:
        return Pair.or_error(claim, source.document, picture, source.document_image if picture else None)

    findings = []
    for source, verdict in zip(given, judge(map(pair, given)), strict=True):
        if isinstance(verdict, InputError):
            raise InputError(f'source "{source.id[:200]}": {verdict}')
        findings.append(Finding(replace(source, same_photo=source.same_photo or bool(verdict.same_picture)), verdict))
    return Weighing(findings)


def _as_source(source: object, number: int) -> Source:
    if isinstance(source, str):
        return Source(str(number), source)
    if not isinstance(source, Source):
        raise InputError(f"source {number}: give a Source or a document's text, not {type(source).__name__}.")
    return source
