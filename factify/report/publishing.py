"""One report on a claim with all its sources and, if it is to be published, the editor's rating."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.images import read_image
from factify.inputs.source import Source
from factify.report.checked import Checked
from factify.report.rendering import is_web_link
from factify.report.saving import embedded_picture, saved_page, stamp
from factify.report.sources_view import sources_view
from factify.verdict import CAVEAT
from factify.weighing import Weighing


@dataclass(frozen=True)
class Ruling:
    """What a person concluded. Nothing here ever comes from the model."""

    rating: str
    note: str = ""
    publisher: str = ""
    url: str = ""

    def validate(self) -> None:
        if not self.rating.strip():
            raise InputError("The rating is empty; give your own, such as False or Misleading.")
        if self.url and not is_web_link(self.url):
            raise InputError(f'The link "{self.url[:200]}" does not start with https://; give the whole address.')
        for name, text in asdict(self).items():
            if len(text) > limits.NOTE_CHARACTERS:
                raise InputError(f"The {name} has {len(text):,} characters; shorten it to {limits.NOTE_CHARACTERS:,}.")


def sources_file(checked: Checked, kind: str, ruling: Ruling | None = None) -> str:
    """The text of an "html", "json" or "jsonld" file. It quotes the sources, and never holds one whole."""
    if ruling:
        # The library may hold unpublished papers, and those that a search merely turned up must not be named.
        checked = replace(checked, weighing=Weighing(list(filter(checked.counts, checked.findings))))
    review = _claim_review(checked, ruling) if ruling else None
    if kind == "jsonld":
        return json.dumps(review, ensure_ascii=False, indent=1)
    picture = embedded_picture(read_image(checked.claim_image, "claim image")) if checked.claim_image else None
    facts = stamp(checked) | {"claim": checked.claim, "claim_image": picture, "claim_review": review}
    if kind == "json":
        return json.dumps(facts | {"caveat": CAVEAT} | checked.to_dict(), ensure_ascii=False)
    return saved_page("sources_report", **facts, ruling=ruling, sources=sources_view(checked))


def _claim_review(checked: Checked, ruling: Ruling) -> dict[str, Any]:
    """A schema.org ClaimReview."""
    ruling.validate()
    if not checked.claim:
        raise InputError("There is no claim to rate; type what the picture is said to show, and check again.")
    publisher = ruling.publisher.strip()
    return _without_blanks(
        {
            "@context": "https://schema.org",
            "@type": "ClaimReview",
            "url": ruling.url,
            "datePublished": checked.at.date().isoformat(),
            "author": publisher and {"@type": "Organization", "name": publisher},
            "claimReviewed": checked.claim,
            "itemReviewed": {"@type": "Claim", "text": checked.claim},
            "reviewRating": {"@type": "Rating", "alternateName": ruling.rating.strip()},
            "reviewBody": ruling.note.strip(),
            "citation": [_citation(source) for source in checked.sources],
        }
    )


def _citation(source: Source) -> dict[str, Any]:
    url = source.url if is_web_link(source.url) else ""
    return _without_blanks({"@type": "CreativeWork", "name": source.name, "url": url, "datePublished": source.date})


def _without_blanks(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}
