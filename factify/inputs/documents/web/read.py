"""A saved web page: one HTML file, or a web archive that also holds its style sheets and pictures."""

import email
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from email.message import Message
from pathlib import Path

import webencodings
from selectolax.lexbor import LexborHTMLParser

from factify.inputs.documents.document import Document, Unreadable
from factify.inputs.documents.grids import joined
from factify.inputs.documents.plain import read_text
from factify.inputs.documents.web import details
from factify.inputs.documents.web.article import article_lines
from factify.inputs.documents.web.blocks import blocks_of
from factify.inputs.documents.web.outline import outline_of
from factify.inputs.documents.web.style import Styles

MOST_TAGS = 1_000_000
# Parsing takes time with the square of the depth.
MOST_OPEN_TAGS = 10_000
# A parser opens every unclosed <b> or <font> again in each later paragraph.
MOST_REOPENED_TAGS = 3_000_000
CHARSET_SEARCH_BYTES = 2**16

_CHARSET = re.compile(rb"""<meta\s[^<>]{0,200}?charset\s*=\s*["']?\s*([\w-]{1,30})""", re.IGNORECASE)
_TAG = re.compile(r"<(/?)([a-zA-Z][\w-]{0,30})")
_NEEDS_NO_END = frozenset("p li dd dt tr td th option br hr img input meta link source col area wbr path a".split())
_FORMATTING = tuple("b big code em font i nobr s small strike strong tt u".split())
_NEEDS_SCRIPT = re.compile(r"javascript|^loading\W*$", re.IGNORECASE)
_NO_TEXT = "is a web page with no text in it, as when a script fills it in; print the page to PDF and use that"


def read_web_page(path: Path, encoding: str | None = None, url: str = "") -> Document:
    data = path.read_bytes()
    if not encoding and (declared := _declared_encoding(data)):
        return _read_markup(webencodings.decode(data, declared)[0], url, {})
    decoded = read_text(path, encoding)
    return replace(_read_markup(decoded.text, url, {}), notes=decoded.notes)


def read_web_archive(path: Path, encoding: str | None = None) -> Document:
    try:
        parts = list(email.message_from_bytes(path.read_bytes()).walk())
    except RecursionError:
        parts = []
    page = next((part for part in parts if part.get_content_type() == "text/html"), None)
    if page is None:
        raise Unreadable("is not a web archive that can be read; save the page again")
    return _read_markup(_text_of(page, encoding), _location(page), {_location(part): part for part in parts})


def _read_markup(markup: str, url: str, saved: Mapping[str, Message]) -> Document:
    _check_size(markup)
    page = LexborHTMLParser(markup, scripting=True)
    sheets = (saved.get(address) for address in details.style_sheet_addresses(page, url))
    outline = outline_of(page, Styles(page, (_text_of(sheet) for sheet in sheets if sheet)))
    title = details.title_of(page)
    text = joined(blocks_of(outline, article_lines(outline, title)))
    if not text or (len(text) < 200 and page.css_first("script, noscript") and _NEEDS_SCRIPT.search(text)):
        raise Unreadable(_NO_TEXT)
    address = details.address_of(page, url)
    pictures = list(details.picture_addresses(page, url or address))
    return Document(
        text,
        title=title,
        date=details.date_of(markup),
        url=address,
        picture_url=pictures[0] if pictures else "",
        picture=next((_bytes_of(saved[picture]) for picture in pictures if picture in saved), None),
        rating=details.rating_of(page),
    )


def _check_size(markup: str) -> None:
    if markup.count("<") > MOST_TAGS:
        raise Unreadable(f"has over {MOST_TAGS:,} tags of markup; use a part of it")
    open_tags: Counter[str] = Counter()
    depth = copies = 0
    for closes, name in _TAG.findall(markup.lower()):
        if name not in _NEEDS_NO_END and (not closes or open_tags[name]):
            open_tags[name] += -1 if closes else 1
            depth += -1 if closes else 1
        if name in ("p", "li", "div") and not closes:
            copies += sum(open_tags[formatting] for formatting in _FORMATTING)
        if copies > MOST_REOPENED_TAGS:
            raise Unreadable("leaves too many tags open; print the page to PDF and use that")
        if depth > MOST_OPEN_TAGS:
            raise Unreadable(f"has tags nested over {MOST_OPEN_TAGS:,} deep; print the page to PDF and use that")


def _declared_encoding(data: bytes) -> webencodings.Encoding | None:
    declared = _CHARSET.search(data, 0, CHARSET_SEARCH_BYTES)
    if not data.isascii() and data.decode(errors="ignore").encode() == data:
        # Programs that save a page as UTF-8 leave its old declaration in it.
        return webencodings.UTF8
    # The declaration was just read as single bytes, so the page is not in UTF-16 whatever it says.
    return webencodings.lookup(declared[1].decode().lower().replace("utf-16", "utf-8")) if declared else None


def _text_of(part: Message, encoding: str | None = None) -> str:
    data = _bytes_of(part)
    named = webencodings.lookup(encoding or part.get_content_charset() or "")
    return str(webencodings.decode(data, named or _declared_encoding(data) or webencodings.UTF8)[0])


def _bytes_of(part: Message) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _location(part: Message) -> str:
    return "".join(str(part.get("Content-Location", "")).split())
