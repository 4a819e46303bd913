"""The main text of a PDF, a saved web page, a Word file or a text file."""

import email
import email.policy
import re
import threading
from pathlib import Path

from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.archives import open_zip
from factify.inputs.encoding import encoding_of

# PDFium must not be entered by two threads at once.
_PDFIUM = threading.Lock()


def read_source(path: str | Path) -> str:
    path = Path(path)
    if not path.is_file():
        raise InputError(f'The source file "{path}" was not found; check its path.')
    if path.suffix.lower() not in READERS:
        raise InputError(
            f'The source file "{path.name}" is of a kind that is not read; use one of {", ".join(READERS)}.'
        )
    if path.stat().st_size > limits.SOURCE_FILE_BYTES:
        raise InputError(f"The source file is over {limits.SOURCE_FILE_BYTES // limits.MEGABYTE} MB; use a part of it.")
    text = READERS[path.suffix.lower()](path).replace("\r\n", "\n").strip()
    if not text:
        raise InputError(
            f'The source file "{path.name}" holds no text; if it is a scan, add a page of it as the picture.'
        )
    if len(text) > limits.DOCUMENT_CHARACTERS:
        raise InputError(f"The source file has over {limits.DOCUMENT_CHARACTERS:,} characters; use a part of it.")
    return text


def _pdf(path: Path) -> str:
    import pypdfium2

    try:
        with _PDFIUM, pypdfium2.PdfDocument(path) as pdf:
            if len(pdf) > limits.PDF_PAGES:
                raise InputError(f"The source file has over {limits.PDF_PAGES:,} pages; use a part of it.")
            pages = [page.get_textpage().get_text_range() for page in pdf]
    except pypdfium2.PdfiumError:
        raise InputError(
            f'The source file "{path.name}" is damaged or locked with a password; save it again.'
        ) from None
    # PDFium marks a word that was hyphenated at the end of a line.
    return "\n\n".join(_unwrap(re.sub("[\ufffe\x02]", "", page)) for page in pages)


def _unwrap(page: str) -> str:
    """Joins the lines that the page's width broke, and keeps headings and paragraph ends."""
    lines = [line.strip() for line in page.splitlines()]
    full = 0.7 * max(map(len, lines), default=0)
    return "".join(line + (" " if len(line) > full else "\n") for line in lines).strip()


def _web_page(markup: str | bytes) -> str:
    import trafilatura

    return trafilatura.extract(markup, include_comments=False) or ""


def _web_archive(path: Path) -> str:
    body = email.message_from_bytes(path.read_bytes(), policy=email.policy.default).get_body(("html",))
    page = body.get_payload(decode=True) if body else b""
    return _web_page(page) if isinstance(page, bytes) else ""


def _word(path: Path) -> str:
    import docx
    from docx.table import Table

    with open_zip(path, 2 * limits.SOURCE_FILE_BYTES):
        try:
            blocks = list(docx.Document(str(path)).iter_inner_content())
        except (KeyError, ValueError, SyntaxError):
            raise InputError(
                f'The source file "{path.name}" is not a Word file that can be read; save it again.'
            ) from None
    return "\n".join(
        "\n".join(" | ".join(cell.text for cell in row.cells) for row in block.rows)
        if isinstance(block, Table)
        else block.text
        for block in blocks
    )


READERS = {
    ".pdf": _pdf,
    ".docx": _word,
    **dict.fromkeys((".html", ".htm"), lambda path: _web_page(path.read_bytes())),
    **dict.fromkeys((".mhtml", ".mht"), _web_archive),
    **dict.fromkeys((".txt", ".md"), lambda path: path.read_text(encoding_of(path)[0]).removeprefix("\ufeff")),
}
