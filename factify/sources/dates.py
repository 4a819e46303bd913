"""Dates as people write them."""

import functools
import re
from datetime import date, datetime

from dateutil import parser

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WHOLE_DATE = re.compile(rf"\b(?:(?:{_MONTH} {_DAY}|{_DAY} {_MONTH}),? \d{{4}}|\d{{4}}-\d\d-\d\d)\b", re.IGNORECASE)


@functools.lru_cache(8192)
def iso_date(text: str) -> str:
    """As much of the date as is certain, or "". Of 03/04/2020 that is the year alone."""
    text = text.strip()[:100]
    year_first = bool(re.match(r"\d{4}", text))
    # What the text leaves out or leaves open comes out differently in the two readings.
    ways = ((datetime(1904, 1, 1), False), (datetime(1908, 3, 2), not year_first))
    try:
        first, second = (parser.parse(text, default=gaps, dayfirst=order, ignoretz=True) for gaps, order in ways)
    except (ValueError, OverflowError):
        return ""
    if first.year != second.year or first.year < 1000:
        return ""
    return first.date().isoformat()[: 4 if first.month != second.month else 7 if first.day != second.day else 10]


def whole_date(iso: str) -> date | None:
    return date.fromisoformat(iso) if len(iso) == 10 else None


def dates_in(text: str) -> list[date]:
    return [day for found in _WHOLE_DATE.findall(text) if (day := whole_date(iso_date(found)))]
