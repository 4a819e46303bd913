import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factify import InputError
from factify.inputs.tables.rows import read_rows
from factify.inputs.tables.spreadsheet import write_workbook
from factify.inputs.tables.table import open_table

WORKBOOKS = Path(__file__).parents[1] / "fixtures" / "tables"


def test_the_visible_sheets_are_read_and_named():
    table = open_table(WORKBOOKS / "xlsx-hidden-and-second-sheet.xlsx")
    assert [(row.id, row.place, row.claim) for row in table.rows()] == [
        ("1", 'row 2 of sheet "Monday"', "The north pier is closed."),
        ("2", 'row 2 of sheet "Tuesday"', "The south pier is closed."),
    ]
    assert table.notes == ['Sheets read: "Monday", "Tuesday". Skipped: "Old" (hidden).']


def test_error_cells_are_bad_rows():
    first, second, third = read_rows(WORKBOOKS / "xlsx-error-cells.xlsx")
    assert "document is the spreadsheet error #N/A" in first.problem and "#REF!" in second.problem
    assert (third.claim, third.problem) == ("The south pier\nis closed.", "")


def test_a_document_merged_down_stands_beside_each_of_its_claims(tmp_path):
    book = openpyxl.Workbook()
    for row in (("claim", "document"), ("a", "One report."), ("b",), (), ("c",), ("d",)):
        book.active.append(row)
    book.active.merge_cells("B2:B5")
    book.save(tmp_path / "t.xlsx")
    assert [(row.number, row.document) for row in read_rows(tmp_path / "t.xlsx")] == [
        (2, "One report."),
        (3, "One report."),
        (5, "One report."),
        (6, ""),
    ]


@pytest.mark.parametrize("part", ["", "[Content_Types].xml", "xl/workbook.xml", "xl/worksheets/sheet1.xml"])
def test_a_half_written_workbook_gets_one_sentence(tmp_path, part):
    whole, half = WORKBOOKS / "xlsx-topic-column.xlsx", tmp_path / "half.xlsx"
    half.write_bytes(whole.read_bytes()[:2500])
    if part:
        with zipfile.ZipFile(whole) as source, zipfile.ZipFile(half, "w") as copy:
            for name in source.namelist():
                data = source.read(name)
                copy.writestr(name, data[: len(data) * 3 // 4] if name == part else data)
    with pytest.raises(InputError, match='^"half.xlsx" is .*save it again.$'):
        open_table(half)


@given(st.lists(st.sampled_from(["=1+1", "#N/A", "\x00", "\x1b", "\n", "कि😀", "<&>", "-"]), min_size=1, max_size=4))
def test_our_workbooks_hold_text_as_text(tmp_path_factory, parts):
    path, text = tmp_path_factory.mktemp("workbook") / "out.xlsx", "".join(parts) + "."
    write_workbook(path, {"claim": 9, "document": 9}, [{"claim": text, "document": "d"}])
    assert openpyxl.load_workbook(path).active["A2"].data_type == "s"
    assert next(read_rows(path)).claim == text
