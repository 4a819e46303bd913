"""Processor time and peak memory of reading each kind of source file, at one size and at ten times that."""

import tempfile
import textwrap
from html import escape
from pathlib import Path

from benchmarks.common import arguments, children_seconds, peak_gigabytes, record, text_rows
from tests.source_files import lines, paragraph, pdf_file, word_file

MEMORY_CAP_BYTES = 2 * 10**9
READ = f"""
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, ({MEMORY_CAP_BYTES}, {MEMORY_CAP_BYTES}))
from factify import InputError
from factify.inputs.documents.read import read_source
try:
    print(len(read_source(sys.argv[1])), "characters")
except InputError as error:
    print(error)
"""


def files(folder, paragraphs, blanks):
    """Constructed files, by what they stand for."""
    yield "word", word_file(folder / "a.docx", "".join(paragraph(escape(one)) for one in paragraphs))
    (folder / "a.html").write_text("".join(f"<p>{escape(one)}</p>" for one in paragraphs), encoding="utf-8")
    yield "web_page", folder / "a.html"
    plain = (one.encode("ascii", "ignore").translate(None, b"()\\").decode() for one in paragraphs)
    wrapped = [line for one in plain for line in textwrap.wrap(one, 85)]
    pages = (lines(50, 100, *wrapped[start : start + 50]) for start in range(0, len(wrapped), 50))
    yield "pdf", pdf_file(folder / "a.pdf", *pages)
    yield "blank_paragraphs", word_file(folder / "a.docx", "<w:p/>" * blanks + paragraph("End."))


def measured(path):
    before = children_seconds()
    peak = peak_gigabytes("-c", READ, str(path))
    return {"seconds": children_seconds() - before, "gigabytes": peak}


if __name__ == "__main__":
    given = arguments(__doc__, characters=200_000, blanks=330_000)
    prose = "\n".join(row["document"] for row in text_rows(given.data, "fact_checks"))
    figures = {"characters": given.characters, "blanks": given.blanks}
    with tempfile.TemporaryDirectory() as folder:
        for times in (1, 10):
            paragraphs = list(filter(None, (prose * 10)[: times * given.characters].splitlines()))
            for name, path in files(Path(folder), paragraphs, times * given.blanks):
                figures.setdefault(name, []).append(measured(path))
        # Nearly the most markup that a Word file may unpack to.
        figures["past_the_limit"] = measured(word_file(Path(folder, "a.docx"), "<w:p/>" * 33_000_000))
    record("source_files", figures)
