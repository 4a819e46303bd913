import docx
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

from factify import InputError
from factify.inputs.documents.read import read_source
from factify.inputs.ocr import claim_or_its_picture_text

FACT = "The council closed the old bridge on Monday after engineers found cracks in two of its piers."


def test_a_web_page_loses_its_menus(tmp_path):
    article = f"<p>{FACT}</p>" + "".join(
        f"<p>Paragraph {n} tells drivers which of the other roads to take.</p>" for n in range(8)
    )
    menu, footer = "<nav><a href='/'>Subscribe</a></nav>", "<footer>Cookies</footer>"
    page = f"<html><body>{menu}<article>{article}</article>{footer}</body></html>"
    (tmp_path / "page.html").write_text(page)
    text = read_source(tmp_path / "page.html")
    assert FACT in text and "Subscribe" not in text and "Cookies" not in text


def test_word_pdf_and_text(tmp_path):
    word = docx.Document()
    word.add_paragraph(FACT)
    word.add_table(1, 1).cell(0, 0).text = "In a table"
    word.save(tmp_path / "a.docx")
    figure = Figure((9, 3))
    figure.text(0.02, 0.5, FACT.replace("after ", "after\n"))
    figure.savefig(tmp_path / "a.pdf")
    (tmp_path / "a.TXT").write_text(f"{FACT} हाँ", encoding="utf-16")
    texts = [read_source(tmp_path / name) for name in ("a.docx", "a.pdf", "a.TXT")]
    assert texts == [f"{FACT}\nIn a table", FACT, f"{FACT} हाँ"]


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.html", "a.exe"])
def test_a_file_that_cannot_be_read_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"\x00\x01")
    with pytest.raises(InputError, match=name):
        read_source(tmp_path / name)


def test_an_empty_claim_is_read_from_its_picture():
    meme = Image.new("RGB", (700, 200), "white")
    with pytest.raises(InputError, match="claim is empty"):
        claim_or_its_picture_text("", meme)
    ImageDraw.Draw(meme).text((20, 40), "The bridge is closed\nuntil Friday", "black", ImageFont.load_default(44))
    assert claim_or_its_picture_text(" ", meme) == "The bridge is closed until Friday"
    assert claim_or_its_picture_text("Typed", meme) == "Typed"
