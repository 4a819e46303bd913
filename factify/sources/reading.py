"""One source, from a file or a link."""

import logging
import re
from dataclasses import replace
from pathlib import Path

from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.documents.document import Document
from factify.inputs.documents.read import read_document, read_download
from factify.inputs.fetch import Download, download, is_link
from factify.inputs.images import read_image
from factify.inputs.pair import encodable, read_text
from factify.inputs.source import Source
from factify.sources.dates import iso_date

# Of an id, a title, a link or a rating.
FACT_CHARACTERS = 2_000
log = logging.getLogger("factify")


def source_from_file(path: str | Path, encoding: str | None = None) -> Source:
    """Known by the file's name. Nothing that the file links to is fetched."""
    return source_from_document(Path(path).name, _with_notes_logged(read_document(path, encoding)))


def source_from_document(name: str, document: Document) -> Source:
    """Known by `name`, which is also its title if it has no other."""
    facts = document.title or name, document.url, document.date, document.rating
    return tidied(Source(encodable(name), document.text, *facts, _if_readable(document.picture)))


def source_from_link(url: str, public_only: bool = False) -> Source:
    return source_from_download(url, fetch_page(url, public_only), public_only)


def fetch_page(url: str, public_only: bool) -> Download:
    return download(url, "link", limits.SOURCE_FILE_BYTES, public_only)


def source_from_download(url: str, page: Download, public_only: bool) -> Source:
    """With the page's lead picture, if that can be had."""
    url = url.strip()
    document = _with_notes_logged(read_download(page.data, page.content_type, page.url))
    source = replace(source_from_document(url, document), url=url)
    if document.picture_url and not source.document_image:
        try:
            # A page on the internet must not lead anyone, on the command line either, into their own network.
            guarded = public_only or _site(document.picture_url) != _site(page.url)
            picture = download(document.picture_url, "lead picture", limits.IMAGE_BYTES, guarded).data
            return replace(source, document_image=_if_readable(picture))
        except InputError as error:
            log.warning("%s The page is read without it.", error)
    return source


def tidied(source: Source) -> Source:
    """Checks a source's text, and puts its facts in the form in which they are kept and shown."""
    if not source.id.strip() or len(source.id) > FACT_CHARACTERS or "\0" in source.id:
        raise InputError(f"The id must be text of 1 to {FACT_CHARACTERS:,} characters.")
    return replace(
        source,
        document=read_text(source.document, "document", limits.DOCUMENT_CHARACTERS).replace("\0", " "),
        title=_one_line(source.title),
        # Any other kind of address could run as a script when it is shown as a link.
        url=encodable(source.url.strip()) if is_link(source.url) and len(source.url) <= FACT_CHARACTERS else "",
        date=iso_date(source.date),
        rating=_one_line(source.rating),
    )


def _with_notes_logged(document: Document) -> Document:
    for note in document.notes:
        log.warning("%s", note)
    return document


def _if_readable(picture: bytes | None) -> bytes | None:
    """A page is of use even when its lead picture is a drawing in SVG."""
    try:
        return picture if picture and read_image(picture, "lead picture") else None
    except InputError:
        return None


def _site(url: str) -> list[str]:
    return re.findall(r"^https?://[^/?#]*", url.lower())


def _one_line(text: str) -> str:
    return encodable(" ".join(text[:FACT_CHARACTERS].replace("\0", " ").split()))
