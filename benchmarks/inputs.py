"""Small and large inputs for the timings, made from rows that nothing was tuned on."""

import io
import textwrap
import zipfile
from itertools import cycle, islice
from pathlib import Path

import docx
import matplotlib
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

from benchmarks.common import text_rows
from factify.review.records import Record, digest
from factify.review.store import Store
from tests.reviewing import add_rows, pseudo_row
from tests.tiny import write_csv

PICTURES = ("claim_image", "document_image")


def prose(data, length):
    pages = "\n".join(row["document"] for row in text_rows(data, "long_sources"))
    return (pages * (length // len(pages) + 1))[:length]


def enlarged(path, megapixels):
    image, buffer = Image.open(path).convert("RGB"), io.BytesIO()
    scale = (megapixels * 1e6 / (image.width * image.height)) ** 0.5
    image.resize((int(image.width * scale), int(image.height * scale))).save(buffer, "JPEG")
    return buffer.getvalue()


def source_file(path, text):
    """The text as the kind of file that the path's ending names."""
    lines = textwrap.wrap(text.encode("ascii", "ignore").decode().translate(dict.fromkeys(range(32), " ")), 100)
    if path.suffix == ".pdf":
        with matplotlib.rc_context({"pdf.use14corefonts": True, "text.parse_math": False}), PdfPages(path) as pdf:
            for start in range(0, len(lines), 50):
                page = Figure((8.3, 11.7))
                page.text(0.05, 0.05, "\n".join(lines[start : start + 50]), size=9, weight="medium")
                pdf.savefig(page)
    elif path.suffix == ".docx":
        word = docx.Document()
        for line in lines:
            word.add_paragraph(line)
        word.save(path)
    else:
        path.write_text(f"<html><body><article><p>{'</p><p>'.join(line.replace('<', '') for line in lines)}</p>")
    return path


def screenshot(path, text, lines):
    image = Image.new("RGB", (900, 50 * lines + 40), "white")
    ImageDraw.Draw(image).text(
        (20, 20), "\n".join(textwrap.wrap(text, 50)[:lines]), "black", ImageFont.load_default(34)
    )
    image.save(path)
    return path


def zipped_table(path, rows, count, **cells):
    """`count` different rows with their pictures, as a browser would send them."""
    table = [
        row | {name: Path(row[name]).name for name in PICTURES} | {"document": f"{row['document']} {number}"} | cells
        for number, row in enumerate(islice(cycle(rows), count))
    ]
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(write_csv(path.with_suffix(".csv"), table), "rows.csv")
        for picture in {Path(row[name]) for row in rows[:count] for name in PICTURES}:
            archive.write(picture, picture.name)
    return path


def filled_store(folder, rows, count):
    """Real items with pictures, copied under new ids until there are `count`."""
    store = Store(folder)
    add_rows(store, [pseudo_row(number, **row) for number, row in enumerate(rows)])
    originals = list(store.items())

    def copies():
        for number in range(len(originals), count):
            item, uid = originals[number % len(originals)], digest(str(number))
            claim = f"{item.content['claim']} {number}"
            yield Record(uid, "item", uid, body=item.content | {"name": str(number), "claim": claim})
            yield Record(f"p{uid}", "given", uid, body=item.given | {"confidence": int(uid[:4], 16) / 16**4})

    store.append(copies())
    store.close()
