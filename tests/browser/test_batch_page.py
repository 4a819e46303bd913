import shutil
import zipfile
from dataclasses import replace

import openpyxl
import pytest
from playwright.sync_api import expect

from tests import scripted, tiny
from tests.browser.chromium import download, open_tab, wait_until

REPORT = "The harbour has three piers. The north pier is closed. The ferry was not sold."
PHONE = {"width": 390, "height": 800}


def numbered(path, count):
    claims = [
        f"The {'ferry was sold' if number % 5 == 0 else 'pier is closed'}, {path.stem} {number}"
        for number in range(count)
    ]
    return tiny.write_csv(path, [{"claim": claim, "document": REPORT} for claim in claims])


def choose(page, path):
    open_tab(page, "Batch")
    page.locator("#batch-upload input").set_input_files(path)


def run(page, path):
    choose(page, path)
    page.get_by_role("button", name="Check every row").click()
    return page.locator("#batch-status")


@pytest.fixture
def all_unsure(monkeypatch):
    verdict = scripted._verdict
    monkeypatch.setattr(scripted, "_verdict", lambda pair: replace(verdict(pair), needs_review=True))


def test_a_sheet_with_topics_pictures_and_a_link_goes_to_review_once(scripted_app, visit, tmp_path, all_unsure):
    rows = [row | {"Category": "Transport"} for row in tiny.make_rows(tmp_path, 4)]
    rows[1]["claim_image"] = f"{scripted_app[0]}a.jpg"
    tiny.write_csv(tmp_path / "rows.csv", rows)
    with zipfile.ZipFile(tmp_path / "rows.zip", "w") as archive:
        for path in [tmp_path / "rows.csv", *tmp_path.glob("*.jpg")]:
            archive.write(path, path.name)
    page = visit(scripted_app[0])
    status = run(page, tmp_path / "rows.zip")
    expect(status).to_contain_text("Rows: 4, of which 3 unsure and 1 with an error. Model: scripted.")
    expect(status).to_contain_text('"Category" holds none of our labels')
    saved = tiny.read_csv(download(page, "Download results"))
    assert "is a link" in saved[1]["error"] and saved[2]["Category (yours)"] == "Transport"
    book = openpyxl.load_workbook(shutil.copy(download(page, "Download for Excel"), tmp_path / "saved.xlsx"))
    assert [cell.value for cell in book.active[1]] == list(saved[0])

    page.get_by_role("button", name="Send the unsure ones").click()
    expect(page.locator("#message")).to_contain_text("3 added")
    page.locator("#batch-table").get_by_role("button", name=rows[2]["claim"]).click()
    expect(page.locator("#claim textarea")).to_have_value(rows[2]["claim"])
    page.get_by_role("button", name="Send to review").click()
    expect(page.locator("#message")).to_contain_text("already in review")


def test_a_batch_behind_another_waits_and_shows_nothing_of_the_last_file(scripted_app, visit, tmp_path):
    url, checker = scripted_app
    mine, theirs = visit(url), visit(url)
    expect(run(mine, numbered(tmp_path / "old.csv", 2))).to_contain_text("Rows: 2")
    release = checker.hold("The pier is closed, theirs 1")
    expect(run(theirs, numbered(tmp_path / "theirs.csv", 3))).to_contain_text("1 of 3 rows")

    choose(mine, numbered(tmp_path / "new.csv", 2))
    expect(mine.locator("#batch")).not_to_contain_text("old")
    status = run(mine, tmp_path / "new.csv")
    expect(status).to_contain_text("Waiting for 1 other batch")
    mine.get_by_role("button", name="Cancel").click()
    expect(status).to_contain_text("Cancelled. Checked 0 of 2 rows")
    expect(mine.get_by_role("button", name="Download results")).to_have_count(0)
    release.set()
    expect(theirs.locator("#batch-status")).to_contain_text("Rows: 3")
    assert not [claim for claim in checker.asked if "new" in claim]


def test_a_cancelled_batch_marks_the_rest_and_reads_on_a_phone(scripted_app, visit, tmp_path):
    url, checker = scripted_app
    page, release = visit(url), checker.hold("The pier is closed, t 17")
    status = run(page, numbered(tmp_path / "t.csv", 95))
    wait_until(page, lambda: "The pier is closed, t 17" in checker.asked)
    page.get_by_role("button", name="Cancel").click()
    expect(status).to_contain_text("Cancelled. Checked 17 of 95 rows")
    saved = tiny.read_csv(download(page, "Download results"))
    assert [row["finding"] == "Not checked" for row in saved] == [False] * 17 + [True] * 78

    release.set()
    page.reload()
    open_tab(page, "Batch")
    page.set_viewport_size(PHONE)
    expect(page.get_by_role("button", name="Not checked 78")).to_be_visible()
    claim = page.locator("#batch-table .claim").first.bounding_box()
    assert claim["width"] > 300 and claim["height"] < 50
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    page.get_by_role("button", name="Check the rest").click()
    expect(status).to_contain_text("Rows: 95")
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#batch-table")).to_contain_text("51 to 95 of 95")
    page.get_by_role("button", name="Refuted 19").click()
    page.get_by_label("Find", exact=True).fill("T 90")
    expect(page.locator("#batch-table .claim")).to_have_text(["The ferry was sold, t 90"])


def test_the_assumed_encoding_is_shown_and_can_be_changed(scripted_app, visit, tmp_path):
    (tmp_path / "t.csv").write_bytes(f"claim,document\nProm nie płynie z Łeby,{REPORT}\n".encode("cp1250"))
    page = visit(scripted_app[0])
    expect(run(page, tmp_path / "t.csv")).to_contain_text("Windows-1252 (cp1252) was assumed")
    page.locator("#batch").get_by_label("Encoding").select_option("cp1250")
    page.get_by_role("button", name="Check every row").click()
    expect(page.locator("#batch-table")).to_contain_text("płynie")
