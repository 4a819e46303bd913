"""Earlier fact-checks as schema.org ClaimReview: one, a list, a DataFeed, or an answer of Google's Fact Check API."""

import json
import re
from collections.abc import Iterator
from typing import Any

from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.pair import encodable
from factify.inputs.source import Source

SUFFIXES = (".json", ".jsonld", ".jsonl", ".ndjson")
# A feed is read whole, which takes about eight times its size in memory.
FEED_BYTES = 300 * limits.MEGABYTE
OPENING_BYTES = 100_000
_MARK = re.compile(rb'[/":]ClaimReview"|"claimReview"\s*:')
_VISIBLE = re.compile(r"\S")


def is_feed(opening: bytes) -> bool:
    return opening.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"{", b"[") and bool(_MARK.search(opening[:OPENING_BYTES]))


def feed_sources(data: bytes, name: str) -> Iterator[Source]:
    """A review that names no claim comes with an empty document."""
    try:
        text, position = data.decode("utf-8-sig").strip(), 0
        while position < len(text):
            value, position = json.JSONDecoder().raw_decode(text, position)
            yield from map(_source, _reviews(value))
            position = following.start() if (following := _VISIBLE.search(text, position)) else len(text)
    except (ValueError, RecursionError):
        raise InputError(f'The feed "{name}" is not whole JSON in UTF-8; download it again.') from None


def _reviews(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _reviews(item)
    elif isinstance(value, dict):
        if "claimReviewed" in value or "ClaimReview" in str(value.get("@type")):
            yield value
        elif isinstance(reviews := value.get("claimReview"), list):
            yield from ({"claimReviewed": value.get("text")} | one for one in reviews if isinstance(one, dict))
        else:
            yield from _reviews(list(value.values()))


def _source(review: dict[str, Any]) -> Source:
    rating = _first(review.get("reviewRating"))
    rating = rating if isinstance(rating, dict) else {"name": rating}
    claim = _text(review, "claimReviewed")
    explanations = (_text(review, "reviewBody"), _text(rating, "ratingExplanation"))
    return Source(
        "",
        claim and "\n".join(filter(None, (claim, *explanations))),
        title=_text(review, "headline", "title", "name"),
        url=_text(review, "url"),
        date=_text(review, "datePublished", "reviewDate"),
        rating=_text(rating, "alternateName", "name") or _text(review, "textualRating") or _on_its_scale(rating),
        fact_check=True,
    )


def _on_its_scale(rating: dict[str, Any]) -> str:
    value, best = _text(rating, "ratingValue"), _text(rating, "bestRating")
    return f"{value} of {best}" if value and best else ""


def _first(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else value


def _text(values: dict[str, Any], *names: str) -> str:
    for name in names:
        value = _first(values.get(name))
        value = value.get("@value") if isinstance(value, dict) else value
        if isinstance(value, str | int | float) and str(value).strip():
            return encodable(str(value).strip())
    return ""
