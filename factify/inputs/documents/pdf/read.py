"""A PDF's pages in reading order, with its form's values, and with scanned pages read as pictures."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pypdfium2
import pypdfium2.raw as pdfium

from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.documents.document import Document, Unreadable
from factify.inputs.documents.lines import finished, is_page_number
from factify.inputs.documents.pdf.drawings import struck_areas
from factify.inputs.documents.pdf.flow import text_of
from factify.inputs.documents.pdf.layout import parts_of
from factify.inputs.documents.pdf.shapes import Line, Part, Table
from factify.inputs.documents.pdf.words import PageContent, content_of, picture_of

MOST_SCANNED_PAGES = 50
SCAN_DOTS_PER_INCH = 150
# A scan can carry a little real text, such as a court's stamp.
LONGEST_STAMP = 200
# A page with less than this has no text of its own to speak of.
LONGEST_LABEL = 20
_NOT_LETTERS = re.compile("[\0-\x1f\ue000-\uf8ff\ufffd]")

# PDFium must not be entered by two threads at once. It is let go between pages, so that a long file holds nobody up.
_PDFIUM = threading.RLock()


def read_pdf(path: Path) -> Document:
    with _opened(path) as (pdf, count):
        pages: list[list[Part]] = []
        # How many legible characters of its own each scanned page has.
        scans: dict[int, int] = {}
        characters = 0
        for number in range(count):
            content = _content(pdf, number)
            text = " ".join(word.text for word in content.words)
            characters += len(text)
            if characters > limits.DOCUMENT_CHARACTERS:
                raise Unreadable(f"has over {limits.DOCUMENT_CHARACTERS:,} characters; use a part of it")
            if _is_garbled(text):
                scans[number] = 0
            elif _is_scan(content, text):
                scans[number] = len(text)
            if len(scans) > MOST_SCANNED_PAGES and characters < LONGEST_LABEL * len(scans):
                raise Unreadable(f"has over {MOST_SCANNED_PAGES} scanned pages; use a part of it")
            turned: list[Part] = [[Line(finished(content.turned), in_margin=True)]] if content.turned else []
            pages.append(parts_of(content.words, content.drawings, content.height) + turned)
        notes = _read_scans(pdf, scans, pages, path.name)
    return Document(text_of(pages), notes=notes)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[pypdfium2.PdfDocument, int]]:
    pdf = None
    try:
        with _PDFIUM:
            pdf = pypdfium2.PdfDocument(path)
            pdf.init_forms()
            count = len(pdf)
        if count > limits.PDF_PAGES:
            raise Unreadable(f"has over {limits.PDF_PAGES:,} pages; use a part of it")
        yield pdf, count
    except pypdfium2.PdfiumError as error:
        if error.err_code == pdfium.FPDF_ERR_PASSWORD:
            raise Unreadable("is locked with a password; save a copy without one") from None
        raise Unreadable("is damaged or is not a PDF; save it again") from None
    finally:
        with _PDFIUM:
            if pdf is not None:
                pdf.close()


def _content(pdf: pypdfium2.PdfDocument, number: int) -> PageContent:
    with _PDFIUM:
        with closing(pdf[number]) as page:
            struck = struck_areas(page)
            # Flattening makes a form's values and typed notes part of the page, once it is loaded again.
            if pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY) != pdfium.FLATTEN_SUCCESS:
                return content_of(page, struck)
        with closing(pdf[number]) as page:
            return content_of(page, struck)


def _is_garbled(text: str) -> bool:
    """As from a font that does not name its letters."""
    return len(_NOT_LETTERS.findall(text)) > len(text) / 3


def _is_scan(content: PageContent, text: str) -> bool:
    """Whether a page's words are in a picture, or drawn as outlines."""
    pictured = content.drawings.picture_area / max(1, content.width * content.height)
    if len(text) < LONGEST_LABEL:
        return pictured > 0.1 or content.drawings.curves > 100
    return len(text) < LONGEST_STAMP and pictured > 0.5


def _read_scans(
    pdf: pypdfium2.PdfDocument, scans: dict[int, int], pages: list[list[Part]], name: str
) -> tuple[str, ...]:
    """Puts what is recognised in place of each scanned page, and returns what the user should know of it."""
    if not scans:
        return ()
    from factify.inputs.ocr import read_page

    read: list[int] = []
    tried, unread = list(scans)[:MOST_SCANNED_PAGES], list(scans)[MOST_SCANNED_PAGES:]
    for number in tried:
        with _PDFIUM, closing(pdf[number]) as page:
            picture = picture_of(page, SCAN_DOTS_PER_INCH)
        try:
            text = read_page(picture, f'page {number + 1} of "{name}"')
        except InputError:
            if len(scans) == len(pages) and not read and number == tried[-1]:
                raise
            unread.append(number)
            continue
        # A slide's own words over a photo are better than the same words recognised.
        if len(text) > scans[number] + LONGEST_LABEL * bool(scans[number]):
            pages[number] = _recognised_parts(text)
            read.append(number)
    notes = {
        f'In "{name}", the text of {_listed(read)} was recognised from a picture; check its names and figures.': read,
        f'In "{name}", the scanned {_listed(unread)} could not be read; add that text by hand if it matters.': unread,
    }
    return tuple(note for note, numbers in notes.items() if numbers)


def _recognised_parts(text: str) -> list[Part]:
    parts: list[Part] = []
    blocks = [block.split("\n") for block in text.split("\n\n") if block]
    for number, lines in enumerate(blocks):
        if len(lines) > 1 and len({line.count("|") for line in lines}) == 1 and "|" in lines[0]:
            parts.append(Table([[cell.strip() for cell in line.split("|")] for line in lines]))
        elif number not in (0, len(blocks) - 1) or not is_page_number(" ".join(lines)):
            parts += [[Line(line)] for line in lines]
    return parts


def _listed(numbers: list[int]) -> str:
    shown = ", ".join(str(number + 1) for number in sorted(numbers)[:10])
    return f"page{'s' * (len(numbers) > 1)} {shown}" + f" and {len(numbers) - 10} more" * (len(numbers) > 10)
