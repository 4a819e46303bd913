"""The text of a PDF, a Word file, a web page or a text file, as a person sees it."""

import logging
import tempfile
from collections.abc import Callable
from dataclasses import replace
from email.message import Message
from pathlib import Path

import webencodings

from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.documents.document import Document, Unreadable
from factify.inputs.documents.pdf.read import read_pdf
from factify.inputs.documents.plain import read_markdown, read_text
from factify.inputs.documents.web.read import read_web_archive, read_web_page
from factify.inputs.documents.word.read import read_word

Reader = Callable[[Path, str | None], Document]

READERS: dict[str, Reader] = {
    ".pdf": lambda path, _: read_pdf(path),
    ".docx": lambda path, _: read_word(path),
    ".html": read_web_page,
    ".htm": read_web_page,
    ".mhtml": read_web_archive,
    ".mht": read_web_archive,
    ".txt": read_text,
    ".md": read_markdown,
}
_SIGNATURES = {b"%PDF": ".pdf", b"PK\x03\x04": ".docx"}
_MEDIA_TYPES = {"text/html": ".html", "application/xhtml+xml": ".html", "text/plain": ".txt", "text/markdown": ".md"}


def read_source(path: str | Path, encoding: str | None = None) -> str:
    """A file's text. `encoding` is for a text file or web page that is not Unicode; a guess is logged as a warning."""
    document = read_document(path, encoding)
    for note in document.notes:
        logging.getLogger(__name__).warning(note)
    return document.text


def read_document(path: str | Path, encoding: str | None = None) -> Document:
    """A file's text, with what the file says about itself and notes on how it was read."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f'The source file "{path}" was not found; check its path.')
    if path.suffix.lower() not in READERS:
        raise InputError(
            f'The source file "{path.name}" is of a kind that is not read; use one of {", ".join(READERS)}.'
        )
    return _read(READERS[path.suffix.lower()], path, encoding, f'The source file "{path.name}"')


def read_download(data: bytes, content_type: str, url: str) -> Document:
    """What a link led to. `content_type` is the whole header, and `url` the address after any redirects."""
    header = Message()
    header["Content-Type"] = content_type or "text/html"
    subject = f'The source at "{url[:200]}"'
    suffix = _SIGNATURES.get(data[:4]) or _MEDIA_TYPES.get(header.get_content_type())
    if not suffix:
        raise InputError(f"{subject} is not a web page, a PDF, a Word file or text; use another link.")
    charset = webencodings.lookup(header.get_content_charset() or "")
    reader = (lambda path, encoding: read_web_page(path, encoding, url)) if suffix == ".html" else READERS[suffix]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"download{suffix}")
        if charset and suffix not in _SIGNATURES.values():
            # As in a browser, a stray byte costs one character and not the page.
            data = webencodings.decode(data, charset)[0].encode()
        path.write_bytes(data)
        document = _read(reader, path, "utf-8" if charset else None, subject)
    return replace(document, url=document.url or url)


def _read(reader: Reader, path: Path, encoding: str | None, subject: str) -> Document:
    try:
        if path.stat().st_size > limits.SOURCE_FILE_BYTES:
            raise Unreadable(f"is over {limits.SOURCE_FILE_BYTES // limits.MEGABYTE} MB; use a part of it")
        document = reader(path, encoding)
        if not (text := document.text.strip()):
            raise Unreadable("holds no text; if its words are in a picture, add that as the source's picture")
        if len(text) > limits.DOCUMENT_CHARACTERS:
            raise Unreadable(f"has over {limits.DOCUMENT_CHARACTERS:,} characters; use a part of it")
    except Unreadable as reason:
        raise InputError(f"{subject} {reason}.") from None
    except PermissionError:
        raise InputError(f"{subject} cannot be opened; close it in other programs and check who may read it.") from None
    return replace(document, text=text)
