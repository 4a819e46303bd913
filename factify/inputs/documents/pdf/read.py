import re
import threading
from pathlib import Path

from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.documents.document import Document

# PDFium must not be entered by two threads at once.
_PDFIUM = threading.Lock()


def read_pdf(path: Path) -> Document:
    return Document(_pdf(path))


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
