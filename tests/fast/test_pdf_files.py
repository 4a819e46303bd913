import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from factify import InputError
from factify.inputs.documents.read import read_document, read_source
from factify.passages.sentences import sentence_texts
from tests.source_files import lines, pdf_file, rule, text

NORTH = "The north pier was inspected in May and was found to be safe for all foot passengers and for light vehicles."
SOUTH = "The south pier failed its load test and is closed by order of the Harbour Trust until the end of the year."
SCAN = "q 612 0 0 792 0 0 cm /Scan Do Q\n"


@pytest.fixture
def read(tmp_path):
    return lambda *pages, **options: read_source(pdf_file(tmp_path / "a.pdf", *pages, **options))


def row(top, *cells):
    return "".join(text(50 + 130 * column, top, cell) for column, cell in enumerate(cells) if cell)


def test_columns_that_are_drawn_row_by_row_are_read_one_by_one(read):
    pairs = zip(textwrap.wrap(NORTH, 40), textwrap.wrap(SOUTH, 40), strict=True)
    page = "".join(
        text(50, 200 + 12 * n, left) + text(320, 200 + 12 * n, right) for n, (left, right) in enumerate(pairs)
    )
    assert read(text(200, 170, "Two piers were inspected", 14) + page) == f"Two piers were inspected\n{NORTH}\n{SOUTH}"


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(22, 45), st.integers(4, 12), st.integers(1, 2))
def test_prose_is_the_same_in_any_columns_and_pages(tmp_path_factory, width, depth, across):
    prose = " ".join([NORTH, SOUTH] * 4)
    wrapped = textwrap.wrap(prose, width)
    columns = [wrapped[start : start + depth] for start in range(0, len(wrapped), depth)]
    pages = [
        text(20, 40, "Yearly report", 8)
        + "".join(lines(20 + 290 * n, 200, *column) for n, column in enumerate(columns[start : start + across]))
        + text(300, 760, f"Page {start // across + 1}")
        for start in range(0, len(columns), across)
    ]
    found = read_source(pdf_file(tmp_path_factory.getbasetemp() / "prose.pdf", *pages))
    assert sentence_texts(found) == ["Yearly report", *[NORTH, SOUTH] * 4]


def test_a_sentence_goes_on_past_a_footnote_and_a_header(read):
    *start, end = textwrap.wrap(NORTH, 40)
    first = lines(50, 600, *start) + text(50, 660, "1 Inspected by divers.", 7) + text(300, 760, "41")
    second = text(50, 40, "Piers and harbours") + lines(50, 110, end) + text(300, 760, "42")
    assert read(first, second) == f"{NORTH}\n1 Inspected by divers.\nPiers and harbours"


def test_a_footer_is_not_the_end_of_a_sentence(read):
    *start, end = textwrap.wrap(NORTH, 40)
    first = lines(50, 660, *start) + text(50, 750, "www.harbour.example") + text(400, 750, "Keep this copy.")
    assert read(first, text(50, 110, end)) == f"{NORTH}\nwww.harbour.example\nKeep this copy."


def test_headings_and_list_items_keep_their_lines(read):
    rows = [
        "Findings",
        *textwrap.wrap(NORTH, 60),
        "1. Close the pier",
        "2. Call the divers",
        "Name: Ann",
        "Role: Clerk",
    ]
    assert read(lines(50, 200, *rows)).split("\n") == ["Findings", NORTH, *rows[3:]]


@pytest.mark.parametrize(
    ("start", "end", "joined"),
    [
        ("per-", "mitted", "permitted"),
        ("there-", "fore", "therefore"),
        ("10-", "15", "10-15"),
        ("COVID-", "19", "COVID-19"),
        ("re-", "sign", "re-sign"),
        ("well-", "known", "well-known"),
        ("anti-", "Brexit", "anti-Brexit"),
        ("pre-", "and", "pre- and"),
        ("Hafenver-", "waltung", "Hafenverwaltung"),
    ],
)
def test_only_a_hyphen_that_breaks_a_word_goes(read, start, end, joined):
    assert (
        read(lines(50, 200, f"The clerk wrote down {start}", f"{end} here.")) == f"The clerk wrote down {joined} here."
    )


def test_superscripts_stay_apart_from_numbers(read):
    def raised(figure):
        return f") Tj /F1 6 Tf 4 Ts ({figure}) Tj /F1 10 Tf 0 Ts ("

    page = text(50, 200, f"In all 12{raised(3)} were hurt by 10{raised(6)} tonnes.{raised(4)} It is shut.")
    assert read(page) == "In all 12 [3] were hurt by 10⁶ tonnes.[4] It is shut."


def test_struck_text_goes_and_underlined_text_stays(read):
    page = text(50, 200, "The fare is 95 euros.") + rule(122, 197, 128, 197) + rule(140, 202, 170, 202)
    assert read(page) == "The fare is 5 euros."


def test_text_struck_by_a_reviewer_goes(read):
    strike = "/Subtype/StrikeOut/C[1 0 0]/Rect[86 589 104 601]/QuadPoints[86 601 104 601 86 589 104 589]"
    assert read(text(50, 200, "It is not shut."), annotation=strike) == "It is shut."


def test_text_that_cannot_be_seen_is_left_out(read):
    white, invisible = f"q 1 g {text(50, 230, 'Sold.')} Q\n", f"q 3 Tr {text(50, 260, 'Sunk.')} Q\n"
    on_dark = f"q 0 0 0.5 rg 40 495 200 20 re f 1 g {text(50, 290, 'Rating: False')} Q\n"
    covered = text(50, 200, "It was Ann who left.") + "90 588 22 14 re f\n"
    assert read(covered + white + invisible + on_dark + text(900, 300, "Off.")) == "It was █ who left.\nRating: False"


def test_a_forms_value_follows_its_label(read):
    field = "/Subtype/Widget/FT/Tx/T(result)/V(Failed, unsafe)/Rect[110 586 400 604]/DA(/F1 10 Tf 0 g)"
    assert read(text(50, 200, "Result:"), annotation=field) == "Result: Failed, unsafe"


@pytest.mark.parametrize("top", [60, 300])
def test_a_table_keeps_its_rows_and_empty_cells(read, top):
    page = row(top, "Pier", "Injured", "Rescued") + row(top + 20, "North", "", "40") + row(top + 40, "South", "2", "11")
    assert read(page) == "Pier | Injured | Rescued\nNorth |  | 40\nSouth | 2 | 11"


def test_a_table_goes_on_under_its_header_on_the_next_page(read):
    header = "Pier", "Injured"
    first = row(660, *header) + row(675, "North", "1") + row(690, "South", "2") + text(300, 760, "1")
    second = row(100, *header) + row(115, "East", "3") + text(300, 760, "2")
    assert read(first, second) == "Pier | Injured\nNorth | 1\nSouth | 2\nEast | 3"


def test_wrapped_cells_of_a_ruled_table_are_not_columns_of_prose(read):
    cells = [("Claim", "Finding"), (NORTH, SOUTH), (SOUTH, NORTH)]
    tops = [200, 220, 270, 320]
    page = "".join(rule(40, top, 580, top) for top in tops) + "".join(rule(x, 200, x, 320) for x in (40, 310, 580))
    for top, pair in zip(tops, cells, strict=False):
        page += "".join(lines(45 + 270 * n, top + 12, *textwrap.wrap(cell, 40)) for n, cell in enumerate(pair))
    assert read(page) == "\n".join(" | ".join(pair) for pair in cells)


def test_wrapped_cells_with_no_rules_are_a_table_too(read):
    cells = [("Claim", "Finding"), (NORTH, SOUTH), (SOUTH, NORTH)]
    page = ""
    for top, pair in zip([200, 220, 264], cells, strict=True):
        page += "".join(lines(45 + 270 * n, top, *textwrap.wrap(cell, 40)) for n, cell in enumerate(pair))
    assert read(page) == "\n".join(" | ".join(pair) for pair in cells)


@pytest.mark.parametrize("turn", ["0 1 -1 0 792 0", "-1 0 0 -1 612 792", "0 -1 1 0 -300 700"])
def test_a_turned_page_is_read_upright(read, turn):
    page = row(300, "Pier", "Injured") + row(315, "North", "1") + text(50, 360, "It is not shut.")
    assert read(f"{turn} cm\n{page}{rule(86, 357, 104, 357)}") == "Pier | Injured\nNorth | 1\n\nIt is shut."


def test_a_scanned_page_is_recognised_in_its_place(tmp_path):
    scan = Image.new("L", (850, 1100), "white")
    ImageDraw.Draw(scan).text((80, 200), "The bridge is closed until Friday.", "black", ImageFont.load_default(28))
    pages = text(50, 200, "Before."), SCAN + text(50, 20, "Filed 3 May"), text(50, 200, "After.")
    found = read_document(pdf_file(tmp_path / "a.pdf", *pages, picture=scan))
    assert found.text.startswith("Before.\n") and found.text.endswith("\nThe bridge is closed until Friday.\nAfter.")
    assert "page 2 was recognised from a picture" in found.notes[0]


def test_a_searchable_scan_is_read_from_its_own_text(read):
    page = SCAN + "3 Tr\n" + lines(50, 200, *textwrap.wrap(f"{NORTH} {SOUTH} {NORTH}", 60))
    assert read(page, picture=Image.new("L", (8, 8), "white")) == f"{NORTH} {SOUTH} {NORTH}"


def test_too_many_scanned_pages_are_refused_before_any_is_read(read):
    with pytest.raises(InputError, match="over 50 scanned pages"):
        read(*[SCAN] * 51, picture=Image.new("L", (8, 8), "white"))
