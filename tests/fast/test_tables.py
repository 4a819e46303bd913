import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factify import InputError
from factify.inputs.tables.locate import ImageLocator
from factify.inputs.tables.rows import read_rows
from factify.inputs.tables.spreadsheet import EXPORT_COLUMNS, guard, unguard, write_table
from factify.inputs.tables.upload import open_upload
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
        ('claim,document\na,b\n"open,b\nc,d\n', "row 3: a quotation mark is never closed"),
        ("claim,document,Category\na,b,Suport_Text\n", 'row 2: Category "Suport_Text" is not one of'),
    ],
)
def test_an_unusable_table_names_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, content))


def test_a_stray_separator_marks_its_row_only(tmp_path):
    rows = list(read_rows(saved(tmp_path, "claim,document\nYes, it did,b\nc,d\n")))
    assert ["more cells" in row.problem for row in rows] == [True, False]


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
    cells = ["pictures\\a.jpg", str(secret), "../../secret.jpg"]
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
        ({"t.csv": "claim,document\n" + "a,b\n" * 6}, "over 5 rows"),
        ({"t.csv": "claim,document,claim_image\na,b,http://127.0.0.1/a.jpg"}, "run `the command`.*text alone"),
    ],
)
def test_uploads_that_are_refused(tmp_path, monkeypatch, members, message):
    monkeypatch.setattr("factify.inputs.limits.UNPACKED_BYTES", 10_000)
    with pytest.raises(InputError, match=message):
        open_upload(*zipped(tmp_path, members), False, 5, "the command")
    assert not (tmp_path / "t.csv").exists()
