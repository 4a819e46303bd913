import csv
import io
import json
import tracemalloc
import unicodedata
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factify import InputError
from factify.inputs.tables.layout import Layout
from factify.inputs.tables.locate import ImageLocator
from factify.inputs.tables.rows import Row, read_records, read_rows
from factify.inputs.tables.spreadsheet import EXPORT_COLUMNS, guard, unguard, write_table
from factify.inputs.tables.table import open_table
from factify.inputs.tables.texts import with_texts
from factify.inputs.tables.upload import open_upload
from tests.servers import serving
from tests.tiny import encoded, photo

ROWS = [("1", "Café; prices “rose”", 'Two\nlines,\t"quoted"', "Refute"), ("2", "NA", "None", "Support_Text")]
FRAME = pd.DataFrame(ROWS, columns=["Id", "claim", "document", "Category"])
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")


def read(path):
    return [(row.id, row.claim, row.document, row.parsed_label()) for row in read_rows(path)]


def saved(folder, content, name="table.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def zipped(folder, members):
    with zipfile.ZipFile(folder / "upload.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    (folder / "unpacked").mkdir()
    return folder / "upload.zip", folder / "unpacked"


AS_SAVED = {
    "semicolons": FRAME.to_csv(index=False, sep=";"),
    "tabs in a .csv": FRAME.to_csv(index=False, sep="\t"),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "title": 'Our "claims, March\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n2,", "\n\n,,,\n2,") + "\n\n",
    "letter case": CLEAN.replace("Id,claim,document,Category", "ID, Claim ,DOCUMENT,category").replace(
        "Support_Text", "support text"
    ),
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, form):
    assert read(saved(tmp_path, AS_SAVED[form])) == ROWS


def test_excel_parquet_and_json_lines(tmp_path):
    FRAME.astype({"Id": float}).to_excel(tmp_path / "t.xlsx", index=False, startrow=2)
    FRAME.to_parquet(tmp_path / "t.parquet")
    FRAME.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    assert [read(tmp_path / f"t.{suffix}") for suffix in ("xlsx", "parquet", "jsonl")] == [ROWS] * 3


def test_the_2023_layout_with_ocr_standing_in_for_an_empty_text(tmp_path):
    header = "\tclaim\tclaim_image\tdocument\tdocument_image\tCategory\tClaim OCR\tDocument OCR\n"
    [row] = read_rows(saved(tmp_path, header + f"0\t\ta.jpg\t{'x' * 2_000_000}\t\tRefute\tRead text\tUnused\n"))
    assert (row.id, row.claim, row.claim_image, len(row.document), row.document_image) == (
        "0",
        "Read text",
        "a.jpg",
        2_000_000,
        "",
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("claim,source\na,b\n", 'no header with the columns "claim" and "document"'),
        ("claim,document\n", "has no rows"),
        ("claim,document,Claim\na,b,c\n", 'two columns for "claim"'),
        ("claim,document,Category\na,b,Suport_Text\n", 'row 2: Category "Suport_Text" is not one of'),
    ],
)
def test_an_unusable_table_names_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, content))


def test_a_stray_separator_marks_its_row_only(tmp_path):
    rows = list(read_rows(saved(tmp_path, "claim,document\nYes, it did,b\nc,d\n")))
    assert ["more cells" in row.problem for row in rows] == [True, False]


STRAY = {
    "cut off, between tabs": ("\t", '"The pier is closed, says the…', 'The mayor said "unsafe".', False),
    "quoted first words": ("\t", '"Unsafe" says the mayor', "The mayor left.", False),
    "quoted first words, between commas": (",", '"Unsafe" says the mayor', "The mayor left.", False),
    "closed by an inch mark, between tabs": ("\t", '"The pier is closed', 'The crack is 6"', False),
    "never closed": (",", '"The pier is closed', "The mayor left.", True),
    "closed by a quotation": (",", '"The pier is closed', 'The mayor said "unsafe".', True),
    "closed by an inch mark": (",", '"The pier is closed', 'The crack is 6"', True),
    "closed by an inch mark, between semicolons": (";", '"The pier is closed', 'The crack is 6"', True),
}


@pytest.mark.parametrize("kind", STRAY)
def test_a_stray_quotation_mark_costs_at_most_its_own_row(tmp_path, kind):
    separator, first, third, is_error = STRAY[kind]
    claims = [first, "Fares rose in May.", third, "The ferry is new."]
    lines = [("Id", "claim", "document"), *((str(n), claim, f"Document {n}.") for n, claim in enumerate(claims, 1))]
    rows = list(read_rows(saved(tmp_path, "".join(separator.join(line) + "\n" for line in lines))))
    assert [(row.id, row.claim, row.document) for row in rows] == lines[1:]
    assert [(row.number, "never closed" in row.problem) for row in rows] == [(2, is_error), (3, 0), (4, 0), (5, 0)]


def test_a_stray_mark_leaves_the_quoted_rows_after_it_whole(tmp_path):
    rows = list(read_rows(saved(tmp_path, 'claim,document\na,"cut off\n"b, c","two\nlines" \nd,e\n')))
    assert [bool(row.problem) for row in rows] == [True, False, False]
    assert [(row.claim, row.document.strip()) for row in rows[1:]] == [("b, c", "two\nlines"), ("d", "e")]


prose = st.lists(st.sampled_from(["The pier is shut", ", ", "; ", "1,200", '"', "\n", "\n\n", ". "]), max_size=9)


@given(st.lists(st.tuples(prose, prose), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_what_a_csv_writer_wrote_is_never_taken_for_stray_marks(tmp_path_factory, parts, separator):
    pairs = [("A" + "".join(claim), "B" + "".join(document)) for claim, document in parts]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("claim", "document"), *pairs])
    rows = read_rows(saved(tmp_path_factory.mktemp("sound"), text.getvalue()))
    assert [(row.claim, row.document, row.problem) for row in rows] == [(*pair, "") for pair in pairs]


def test_an_assumed_encoding_is_named_and_can_be_given(tmp_path):
    path = saved(tmp_path, "claim,document\nProm nie płynie z Łeby,The council closed the pier.\n".encode("cp1250"))
    assert "Windows-1252" in open_table(path).notes[0] and "--encoding" in open_table(path).notes[0]
    table = open_table(path, Layout("cp1250"))
    assert (next(table.rows()).claim, table.notes) == ("Prom nie płynie z Łeby", [])
    for encoding, message in (("utf-8", "read as utf-8"), ("klingon", "is not known"), ("hex", "is not known")):
        with pytest.raises(InputError, match=message):
            open_table(path, Layout(encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_the_encoding_is_found_however_late_it_shows(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr("factify.inputs.encoding.SAMPLE_BYTES", 256)
    text = "claim,document\n" + "The pier is closed.,It is.\n" * 40 + "The café is open.,“It’s open.”\n" * 40
    assert list(read_rows(saved(tmp_path, text.encode(encoding))))[-1].document == "“It’s open.”"


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.json"])
def test_the_first_row_is_read_without_holding_the_file(tmp_path, name):
    row = {"claim": "The café is open.", "document": "It opened. " * 200}
    line = json.dumps(row, ensure_ascii=False)
    lines = {"t.csv": ("claim,document", ",".join(row.values())), "t.jsonl": (line, line), "t.json": ("[", line + ",")}
    path = saved(tmp_path, lines[name][0] + f"\n{lines[name][1]}" * 15_000, name)
    tracemalloc.start()
    first, (_, peak) = next(read_rows(path)), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert first.claim == row["claim"] and peak < path.stat().st_size / 2


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
def test_a_json_array(tmp_path, monkeypatch, name):
    monkeypatch.setattr("factify.inputs.tables.json_files.PIECE_CHARACTERS", 16)
    text = FRAME.to_json(orient="records", indent=1)
    assert read(saved(tmp_path, text, name)) == ROWS
    with pytest.raises(InputError, match="cut off or not valid JSON at its row 2"):
        read(saved(tmp_path, text[:-20], name))


def test_columns_and_labels_can_be_mapped_in_a_file_or_a_frame(tmp_path):
    frame = pd.DataFrame({"Hypothesis": ["a", "c"], "premise": ["b", None], "claim": "x", "gold": [0, -1]})
    frame = frame.convert_dtypes()
    layout = Layout(None, {"claim": "hypothesis", "document": "premise", "label": "gold"}, {"0": "support", "-1": ""})
    path = saved(tmp_path, frame.to_csv(index=False))
    for rows in (read_rows(path, layout), read_records(frame, "frame", layout)):
        assert [(row.claim, row.document, row.label) for row in rows] == [("a", "b", "support"), ("c", "", "")]
    with pytest.raises(InputError, match='no column "verdict" to read as "label"'):
        list(read_rows(path, Layout(columns={"document": "premise", "label": "verdict"})))


def test_a_label_column_with_none_of_our_labels_is_the_users_own(tmp_path):
    table = open_table(saved(tmp_path, "claim,document,Category,Label\na,b,Sport,\nc,d,Health,refute\n"))
    assert [(row.label, row.cells["Category"]) for row in table.rows()] == [("", "Sport"), ("refute", "Health")]
    assert table.notes == ['The column "Category" holds none of our labels, so it is taken as your own.']


def test_a_picture_column_under_a_near_name_is_read_or_named_as_ignored(tmp_path):
    header = "claim,document,Claim picture,Source photo,Bild,Image link,Photo credit\n"
    table = open_table(saved(tmp_path, header + "a,b,a.png,yes,c.JPG,https://example.org/1,Ana\n"))
    assert [(row.claim_image, row.document_image) for row in table.rows()] == [("a.png", "")]
    assert [(note.split('"')[1], "ignored" in note) for note in table.notes] == [
        ("Claim picture", False),
        ("Bild", True),
        ("Image link", True),
    ]


def test_a_made_up_id_is_never_another_rows(tmp_path):
    rows = read_rows(saved(tmp_path, "Id,claim,document\n2,a,b\n,c,d\n"))
    assert [(row.id, row.has_id) for row in rows] == [("2", True), ("row 3", False)]


def test_file_names_match_across_letter_case_and_unicode_form(tmp_path):
    (tmp_path / "Photos").mkdir()
    picture = saved(tmp_path, b"x", unicodedata.normalize("NFD", "Photos/Café.PNG"))
    assert ImageLocator(tmp_path / "t.csv").file("photos\\CAFÉ.png", "claim image").samefile(picture)


def test_a_document_cell_that_names_a_file_is_never_judged_as_text(tmp_path):
    saved(tmp_path, "The pier is closed.", "Harbour report.txt")
    sentence = "The pier closed on Monday. Details are in minutes.pdf"
    cells = ["harbour report.TXT", "Minutes of May.pdf", "C:\\old\\minutes.doc", sentence]
    found, missing, old, text = (with_texts(Row(2, "1", "a", one), ImageLocator(tmp_path / "t.csv")) for one in cells)
    assert (found.document, text.document, found.problem + text.problem) == ("The pier is closed.", sentence, "")
    assert "was not found" in missing.problem and "was not found" in old.problem


cell = st.text(st.sampled_from("a '=+-@\t\n,;\"कि😀"), min_size=1).filter(str.strip)


@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=4))
def test_our_exports_read_back_exactly_and_hold_no_formula(tmp_path_factory, pairs):
    path = tmp_path_factory.mktemp("export") / "out.csv"
    write_table(path, EXPORT_COLUMNS, [{"claim": claim, "document": "d", "note": note} for claim, note in pairs])
    assert [(row.claim, row.note) for row in read_rows(path)] == pairs
    assert all(unguard(guard(text)) == text and not guard(text).lstrip().startswith(tuple("=+-@")) for text, _ in pairs)


@pytest.mark.parametrize("place", ["claim/7.jpg", "claim/Refute/7.jpg", "table/claim/7.jpg"])
def test_downloaded_copies_stand_in_for_urls(tmp_path, place):
    (tmp_path / place).parent.mkdir(parents=True)
    saved(tmp_path, b"x", place)
    path = saved(tmp_path, "Id,claim,document,claim_image,Category\n7,a,b,http://127.0.0.1/7.jpg,Refute\n")
    assert ImageLocator(path).locate(next(read_rows(path)), "claim") == tmp_path / place


def test_an_upload_reaches_only_its_own_files(tmp_path):
    secret = saved(tmp_path, encoded(photo(1)), "secret.jpg")
    cells = ["pictures\\a.jpg", str(secret), "../../secret.jpg", "../../SECRET.jpg"]
    table = "claim,document,claim_image\n" + "".join(f"a,b,{one}\n" for one in cells)
    upload = open_upload(
        *zipped(tmp_path, {"set/t.csv": table, "set/pictures/a.jpg": "x", "__MACOSX/._t.csv": ""}), False, 9, ""
    )
    own, *others = upload.rows()
    assert upload.locator.locate(own, "claim").read_text() == "x"
    for row in others:
        with pytest.raises(InputError, match="not in the zip"):
            upload.locator.locate(row, "claim")


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"../t.csv": CLEAN}, "leads out"),
        ({"t.csv": CLEAN, "big": bytes(20_000)}, "unpacks to over"),
        ({"a.csv": CLEAN, "b.csv": CLEAN}, "holds 2 tables"),
        ({"t.csv": "claim,document\n" + "a,b\n" * 6}, "over 5 rows.*run `the command`"),
    ],
)
def test_uploads_that_are_refused(tmp_path, monkeypatch, members, message):
    monkeypatch.setattr("factify.inputs.limits.UNPACKED_BYTES", 10_000)
    with pytest.raises(InputError, match=message):
        open_upload(*zipped(tmp_path, members), False, 5, "the command")
    assert not (tmp_path / "t.csv").exists()


def test_a_document_link_is_fetched_once_and_never_for_an_upload(tmp_path):
    asked = []

    def page(_method, path, *_):
        asked.append(path)
        return 200, b"The pier is closed.", {"content-type": "text/plain"}

    with serving(page) as url:
        row, own = Row(2, "1", "a", f"{url}/notice"), ImageLocator(tmp_path / "t.csv")
        assert [with_texts(row, own).document for _ in range(2)] == ["The pier is closed."] * 2
        assert "not fetched" in with_texts(row, ImageLocator(tmp_path / "t.csv", tmp_path)).problem
    assert asked == ["/notice"]
