"""A row's claim and document, where its cells only point to them."""

import re
import threading
from dataclasses import replace
from pathlib import Path

from cachetools import TTLCache, cached

from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.documents.read import READERS, read_download, read_source
from factify.inputs.fetch import download, is_link
from factify.inputs.ocr import claim_or_its_picture_text
from factify.inputs.tables.locate import PICTURE_SUFFIXES, ImageLocator
from factify.inputs.tables.rows import Row

# A cell that names one of these is no text either, though the file cannot be read.
_OTHER_SUFFIXES = (*".doc .odt .rtf .pages .epub .ppt .pptx .xls .xlsx .csv .eml .msg".split(), *PICTURE_SUFFIXES)
_LONGEST_PATH = 2_000
_MOST_WORDS_IN_A_NAME = 12
# An import reads many rows at once, and each would hold its picture at full size while it waits for the reader.
_PICTURE_TURN = threading.Lock()
_SENTENCE_END_OR_LINK = re.compile(r"[^\W\d]{4}[.!?:] |://")


def with_texts(row: Row, locator: ImageLocator) -> Row:
    """Reads a document from the file or link in its cell, and an empty claim from its picture, as Check does."""
    if row.problem:
        return row
    try:
        row = replace(row, document=_document(row.document, locator))
        if not row.claim.strip() and (picture := locator.locate(row, "claim")):
            with _PICTURE_TURN:
                row = replace(row, claim=claim_or_its_picture_text(row.claim, picture))
    except InputError as error:
        return replace(row, problem=str(error))
    return row


def _document(cell: str, locator: ImageLocator) -> str:
    if len(cell) < _LONGEST_PATH and is_link(cell):
        if locator.confined_to:
            raise InputError("The document is a link, and an upload's links are not fetched; put its text in the cell.")
        return _page_text(cell.strip())
    # Windows copies a path with quotation marks around it.
    name = cell.strip().strip('"') if len(cell) < _LONGEST_PATH else ""
    if "\n" in name or not name.lower().endswith((*READERS, *_OTHER_SUFFIXES)):
        return cell
    try:
        path = locator.file(name, "document")
    except InputError:
        words = re.split(r"[/\\]", name)[-1].split()
        if len(words) > _MOST_WORDS_IN_A_NAME or _SENTENCE_END_OR_LINK.search(name):
            return cell
        raise
    return _file_text(path, path.stat().st_mtime_ns)


# Many claims are often checked against one report.
_remembered = cached(TTLCache(limits.DOCUMENT_CHARACTERS, ttl=600, getsizeof=len), lock=threading.Lock())


@_remembered
def _file_text(path: Path, _changed_at: int) -> str:
    return read_source(path)


@_remembered
def _page_text(url: str) -> str:
    page = download(url, "document's link", limits.SOURCE_FILE_BYTES)
    return read_download(page.data, page.content_type, page.url).text
