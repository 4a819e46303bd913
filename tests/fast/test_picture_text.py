from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageOps

from factify import InputError
from factify.inputs.lettering.devanagari import can_read_devanagari
from factify.inputs.ocr import read_page, read_picture, read_post
from tests.screens import CLOSED, DARK, FESTIVAL, LIGHT, post, stacked, write
from tests.tiny import encoded, photo

HINDI_POST = Path(__file__).with_name("hindi-post.png")


@pytest.mark.parametrize("theme", [LIGHT, DARK])
def test_a_post_is_its_own_words_and_the_rest_can_be_put_back(theme):
    found = read_post(post(CLOSED, theme))
    assert found.text == CLOSED
    assert found.left_out[:2] == ("Harbour Office", "@harbour_office") and "208" in found.left_out[-1]
    assert found.whole.startswith("Harbour Office") and CLOSED in found.whole


@pytest.mark.parametrize("degrees", [90, 180, 270, 6])
def test_a_turned_post_is_read(degrees):
    turned = post(CLOSED).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert read_picture(turned) == CLOSED


def test_a_thread_goes_on_under_its_author_and_leaves_out_a_longer_reply():
    feed = stacked(post("Schools are closed"), post(FESTIVAL, name="Jo Park"), post(CLOSED))
    assert read_picture(feed) == f"Schools are closed\n\n{CLOSED}"


def test_a_chat_keeps_every_message_without_senders_and_times():
    chat = Image.new("RGB", (560, 220), "#e5ddd5")
    ImageDraw.Draw(chat).rounded_rectangle((10, 10, 470, 120), 10, "white")
    write(chat, (22, 18), "Uncle Joe", 18, "#c2185b", bold=True)
    write(chat, (22, 46), CLOSED, columns=45)
    write(chat, (420, 96), "10:42", 14, "#888")
    ImageDraw.Draw(chat).rounded_rectangle((260, 140, 550, 190), 10, "#d9fdd3")
    write(chat, (272, 150), "It opens again at 9:30")
    write(chat, (480, 160), "10:44", 14, "#888")
    assert read_picture(chat) == f"{CLOSED}\n\nIt opens again at 9:30"


def test_a_long_screenshot_is_read_whole_and_in_order():
    lines = [f"Ferry {number} left the north pier." for number in range(100, 118)]
    image = Image.new("RGB", (340, 5400), "white")
    # Line 6 lies across the end of the first tile.
    for number, line in enumerate(lines):
        write(image, (10, 50 + 290 * number), line)
    assert read_picture(encoded(image, "PNG")).split("\n\n") == lines


def test_a_page_is_read_by_columns_and_a_table_by_rows():
    page = Image.new("RGB", (760, 360), "white")
    write(page, (200, 10), "Report on the town's two piers", 28)
    write(page, (20, 70), CLOSED, columns=32)
    write(page, (400, 70), FESTIVAL, columns=32)
    for row, cells in enumerate([("Pier", "Injured", "Rescued"), ("North", "", "40"), ("South", "12", "75")]):
        for column, cell in enumerate(cells):
            write(page, (20 + 200 * column, 220 + 36 * row), cell)
    table = "Pier | Injured | Rescued\nNorth |  | 40\nSouth | 12 | 75"
    assert read_page(page).split("\n\n") == ["Report on the town's two piers", CLOSED, FESTIVAL, table]


@pytest.mark.parametrize("colour", ["white", "black"])
def test_text_on_a_transparent_ground_is_read(colour):
    image = Image.new("RGBA", (600, 100))
    write(image, (20, 20), CLOSED, 22, colour, columns=50)
    assert read_picture(encoded(image, "PNG")) == CLOSED


@pytest.mark.parametrize("picture", [Image.new("RGB", (1, 1)), Image.new("L", (3, 3000)), photo(1)])
def test_a_picture_without_text_says_so(picture):
    assert read_page(picture) == ""
    with pytest.raises(InputError, match="No text could be read in the picture"):
        read_picture(picture)


def test_a_script_that_cannot_be_read_is_refused_and_not_replaced_by_the_name(monkeypatch):
    monkeypatch.setattr("factify.inputs.lettering.devanagari.can_read_devanagari", lambda: False)
    with pytest.raises(InputError, match="script that cannot be read"):
        read_picture(HINDI_POST)


@pytest.mark.parametrize("dark", [False, True])
def test_devanagari_is_read_where_tesseract_has_hindi(dark):
    if not can_read_devanagari():
        pytest.skip("Tesseract with its Hindi model is not installed")
    picture = Image.open(HINDI_POST).convert("RGB")
    text = read_picture(ImageOps.invert(picture) if dark else picture)
    assert text.startswith("उत्तरी घाट तूफान से हुए नुकसान") and "500 रुपये" in text


def test_too_many_lines_are_refused(monkeypatch):
    monkeypatch.setattr("factify.inputs.lettering.recognise.MOST_LINES", 3)
    with pytest.raises(InputError, match="more than 3 lines"):
        read_picture(post(CLOSED))
