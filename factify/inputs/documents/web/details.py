"""What a page says about itself: its title, date, address, lead picture and rating."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser

from factify.inputs.documents.lines import finished

LONGEST_TITLE = 300
# The date is declared near the top, and looking through a huge page for it is slow.
DATE_SEARCH_CHARACTERS = 1_000_000


def title_of(page: LexborHTMLParser) -> str:
    title = page.css_first("head title") or page.css_first("h1")
    return finished(_meta(page, "og:title", "twitter:title") or (title.text() if title else ""))[:LONGEST_TITLE]


def date_of(markup: str) -> str:
    """The day of first publication, where the page declares one. A date that its text only mentions is not taken."""
    from htmldate import find_date

    # htmldate would download a text that starts like an address.
    start = f"<html>\n{markup[:DATE_SEARCH_CHARACTERS]}"
    return find_date(start, extensive_search=False, original_date=True) or ""


def address_of(page: LexborHTMLParser, found_at: str) -> str:
    link = page.css_first("link[rel=canonical]")
    return _absolute((link and link.attributes.get("href")) or _meta(page, "og:url") or found_at, found_at)


def picture_addresses(page: LexborHTMLParser, base: str) -> Iterator[str]:
    """The addresses that may be the lead picture's, likeliest first."""
    images = page.css("article img, main img, figure img")[:20]
    shown = (image.attributes.get("src") or "" for image in images if not _is_small(image.attributes.get("width")))
    candidates = (_meta(page, "og:image", "twitter:image"), *shown)
    return (address for one in candidates if one and (address := _absolute(one, base)))


def style_sheet_addresses(page: LexborHTMLParser, base: str) -> list[str]:
    links = (link.attributes.get("href") or "" for link in page.css("link[rel~=stylesheet]:not([media=print])"))
    return list(dict.fromkeys(_absolute(link, base) or link for link in links))


def rating_of(page: LexborHTMLParser) -> str:
    """The rating in the page's ClaimReview markup. A page that rates several claims differently has none."""
    ratings = set()
    for item in _linked_data(page):
        rating = item.get("reviewRating")
        if "ClaimReview" in str(item.get("@type")) and isinstance(rating, dict):
            ratings.add(finished(str(rating.get("alternateName") or ""))[:LONGEST_TITLE])
    return ratings.pop() if len(ratings) == 1 else ""


def _linked_data(page: LexborHTMLParser) -> list[dict[str, Any]]:
    """Every object in the page's JSON-LD, however deep."""
    items: list[dict[str, Any]] = []

    def keep(item: dict[str, Any]) -> dict[str, Any]:
        items.append(item)
        return item

    for script in page.css('script[type="application/ld+json"]'):
        try:
            json.loads(script.text(), strict=False, object_hook=keep)
        except (ValueError, RecursionError):
            continue
    return items


def _meta(page: LexborHTMLParser, *names: str) -> str:
    tags = (page.css_first(f'meta[property="{name}"], meta[name="{name}"]') for name in names)
    return next((content.strip() for tag in tags if tag and (content := tag.attributes.get("content"))), "")


def _is_small(width: str | None) -> bool:
    return width is not None and width.isdecimal() and len(width) < 4 and int(width) < 200


def _absolute(address: str, base: str) -> str:
    try:
        whole = urljoin(base, address.strip())
        return whole if urlsplit(whole).scheme in ("http", "https") else ""
    except ValueError:
        return ""
