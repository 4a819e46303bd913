"""Builds small Word and PDF files from their markup, so that a test shows all that its file holds."""

import io
import zipfile
import zlib

NAMESPACES = " ".join(
    f'xmlns:{prefix}="http://schemas.openxmlformats.org/{name}"'
    for prefix, name in {
        "w": "wordprocessingml/2006/main",
        "r": "officeDocument/2006/relationships",
        "m": "officeDocument/2006/math",
        "mc": "markup-compatibility/2006",
    }.items()
)
LINK = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*parts):
    return "<w:p>" + "".join(part if part.startswith("<") else run(part) for part in parts) + "</w:p>"


def cell(content, shape=""):
    return f"<w:tc><w:tcPr>{shape}</w:tcPr>{content if content.startswith('<') else paragraph(content)}</w:tc>"


def table(*rows):
    written = ("".join(one if one.startswith("<") else cell(one) for one in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in written) + "</w:tbl>"


def word_file(path, body, **parts):
    """Each further part, such as `footnotes` or `header`, is linked under its own name as the id."""

    def links(targets):
        listed = (f'<Relationship Id="{kind}" Type="{LINK}/{kind}" Target="{to}"/>' for kind, to in targets.items())
        return f"<Relationships>{''.join(listed)}</Relationships>"

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", links({"officeDocument": "word/document.xml"}))
        archive.writestr("word/_rels/document.xml.rels", links({kind: f"{kind}.xml" for kind in parts}))
        for kind, markup in (parts | {"document": f"<w:body>{body}</w:body>"}).items():
            archive.writestr(f"word/{kind}.xml", f"<w:{kind} {NAMESPACES}>{markup}</w:{kind}>")
    return path


def text(left, top, words, size=10):
    """Courier, in which every letter is 0.6 of the size wide. `top` is the baseline's depth on the page."""
    return f"BT /F1 {size} Tf {left} {792 - top} Td ({words}) Tj ET\n"


def lines(left, top, *rows, size=10):
    return "".join(text(left, top + 1.2 * size * number, row, size) for number, row in enumerate(rows))


def rule(left, top, right, bottom):
    return f"{left} {792 - top} m {right} {792 - bottom} l S\n"


def pdf_file(path, *pages, annotation="", page_options="", picture=None):
    """Each page is its drawing commands. The annotation is on every page, and `/Scan Do` draws the picture."""

    def stream(data, options=""):
        return b"<<%s/Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream" % (
            options.encode(),
            len(packed := zlib.compress(data)),
            packed,
        )

    kids = " ".join(f"{6 + 2 * number} 0 R" for number in range(len(pages)))
    form = "/AcroForm<</Fields[4 0 R]/NeedAppearances true/DR<</Font<</F1 3 0 R>>>>>>" * ("Widget" in annotation)
    shape = picture and f"/Subtype/Image/Width {picture.width}/Height {picture.height}"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{form}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>",
        f"<</Type/Annot/F 4{annotation}>>",
        stream(picture.convert("L").tobytes(), f"{shape}/ColorSpace/DeviceGray/BitsPerComponent 8")
        if shape
        else "null",
    ]
    for page in pages:
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R{page_options}"
            f"/Resources<</Font<</F1 3 0 R>>/XObject<</Scan 5 0 R>>>>{'/Annots[4 0 R]' * bool(annotation)}>>",
            stream(page.encode("cp1252")),
        ]
    file, places = io.BytesIO(), []
    file.write(b"%PDF-1.4\n")
    for number, content in enumerate(objects, 1):
        places.append(b"%010d 00000 n \n" % file.tell())
        file.write(b"%d 0 obj\n%s\nendobj\n" % (number, content.encode() if isinstance(content, str) else content))
    start, count = file.tell(), len(objects) + 1
    file.write(b"xref\n0 %d\n0000000000 65535 f \n%s" % (count, b"".join(places)))
    file.write(b"trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % (count, start))
    path.write_bytes(file.getvalue())
    return path
