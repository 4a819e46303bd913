import subprocess
import sys
import zipfile

import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

from factify import InputError
from factify.inputs.archives import unpack
from factify.inputs.documents.lines import finished, lowered, raised
from factify.inputs.documents.read import read_document, read_download, read_source
from factify.inputs.ocr import claim_or_its_picture_text
from tests.source_files import pdf_file, text

FACT = "The council closed the old bridge on Monday after engineers found cracks in two of its piers."


def test_a_pdf_from_another_program_and_a_text_file(tmp_path):
    figure = Figure((9, 3))
    figure.text(0.02, 0.5, FACT.replace("after ", "after\n"))
    figure.savefig(tmp_path / "a.pdf")
    (tmp_path / "a.TXT").write_text(f"{FACT}\r\nहाँ", encoding="utf-16", newline="")
    assert [read_source(tmp_path / name) for name in ("a.pdf", "a.TXT")] == [FACT, f"{FACT}\nहाँ"]


@pytest.mark.parametrize("name", ["a.txt", "a.html"])
def test_an_assumed_encoding_is_named_and_another_can_be_given(tmp_path, caplog, name):
    (tmp_path / name).write_text("The sign said that the ferry płynie at noon.", encoding="cp1250")
    assert "p³ynie" in read_source(tmp_path / name) and "cp1252" in caplog.text
    named = read_document(tmp_path / name, "cp1250")
    assert "płynie" in named.text and not named.notes
    with pytest.raises(InputError, match="read as utf-8"):
        read_source(tmp_path / name, "utf-8")


def test_markdown_is_read_as_it_shows(tmp_path):
    (tmp_path / "a.md").write_text(
        "It is ~~9~~ 10<sup>6</sup>.\n\n| Pier | Hurt |\n|---|--:|\n| North |  |\n| South | 2 |"
    )
    assert read_source(tmp_path / "a.md") == "It is 10⁶.\n\nPier | Hurt\nNorth |\nSouth | 2"


@pytest.mark.parametrize(
    ("line", "written"),
    [
        (f"12{raised('3')} hurt in 2010{raised('4,5')}", "12 [3] hurt in 2010 [4,5]"),
        (f"3×10{raised('−6')} per km{raised('2')}, 5{raised('2')} = 25", "3×10⁻⁶ per km², 5² = 25"),
        (f"the 21{raised('st')} pier{raised('a')}", "the 21st pier [a]"),
        (f"{raised('1')}12 were counted", "[1] 12 were counted"),
        (f"CO{lowered('2')} and 101{lowered('2')}", "CO2 and 101₂"),
        (f"3{raised('1')}/{lowered('2')} miles", "3 1/2 miles"),
    ],
    ids=range(6),
)
def test_nothing_raised_or_lowered_joins_a_number(line, written):
    assert finished(line) == written


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.html", "a.mhtml", "a.txt", "a.exe"])
@pytest.mark.parametrize("content", [b"", b"\x00\x01\x00"])
def test_a_file_that_cannot_be_read_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        read_source(tmp_path / name)


def test_a_download_is_read_by_what_it_is(tmp_path):
    pdf, link = pdf_file(tmp_path / "a.pdf", text(50, 200, "It is shut.")).read_bytes(), "https://news.example/a"
    assert read_download(pdf, "application/octet-stream", link).text == "It is shut."
    assert read_download("<p>płynie".encode("cp1250"), "text/html; charset=windows-1250", link).text == "płynie"
    with pytest.raises(InputError, match="news.example/a. is not a web page"):
        read_download(b"GIF89a", "image/gif", link)


def test_reading_a_source_does_not_load_torch():
    code = "import sys, factify.inputs.documents.read; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_zip_from_a_mac_keeps_its_accented_names(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("Caf__.png", "x")
    (tmp_path / "a.zip").write_bytes((tmp_path / "a.zip").read_bytes().replace(b"Caf__", "Café".encode()))
    unpack(tmp_path / "a.zip", tmp_path / "out")
    assert (tmp_path / "out" / "Café.png").exists()


def test_an_empty_claim_is_read_from_its_picture():
    meme = Image.new("RGB", (700, 200), "white")
    with pytest.raises(InputError, match="claim is empty"):
        claim_or_its_picture_text("", meme)
    ImageDraw.Draw(meme).text((20, 40), "The bridge is closed\nuntil Friday", "black", ImageFont.load_default(44))
    assert claim_or_its_picture_text(" ", meme) == "The bridge is closed until Friday"
    assert claim_or_its_picture_text("Typed", meme) == "Typed"
