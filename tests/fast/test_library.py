import json
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from factify.backup.parcels import DamagedError
from factify.cli import main
from factify.errors import InputError
from factify.inputs.source import Source
from factify.sources import demo
from factify.sources.dates import iso_date
from factify.sources.library import Library
from factify.sources.shelf import Shelf, backed_up_library
from factify.sources.store import LibraryError
from factify.weighing import was_checked_in
from tests.tiny import encoded, photo, write_csv

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "library-format-1"
FERRY, PIER = "The ferry stops sailing in October.", "The north pier reopens after storm repairs."


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "library") as opened:
        yield opened


def ids(sources):
    return [source.id for source in sources]


def counts(report):
    return report.added, report.updated, report.unchanged, report.removed, len(report.problems)


def test_a_table_keeps_its_ids_and_facts(library, tmp_path):
    rows = [
        {"ID": "007", "Headline": "Ferry news", "Text": FERRY, "Link": "https://example.com/a", "Date": "26 May 2015"},
        {"ID": "", "Headline": "", "Text": PIER, "Link": "https://example.com/b", "Date": ""},
        {"ID": "x", "Headline": "", "Text": "Another.", "Link": "javascript:alert(1)", "Date": "soon"},
        {"ID": "x", "Headline": "", "Text": "The same id.", "Link": "", "Date": ""},
        {"ID": "y", "Headline": "No text", "Text": "", "Link": "", "Date": ""},
    ]
    report = library.add(write_csv(tmp_path / "rows.csv", rows))
    assert ids(library) == ["007", "https://example.com/b", "x"]
    assert [problem.place for problem in report.problems] == ["rows.csv, row 5", "rows.csv, row 6"]
    assert "dates" in report.notes[0]
    hit = library.search("Does the ferry stop in October?")[0]
    assert (hit.id, hit.title, hit.url, hit.date) == ("007", "Ferry news", "https://example.com/a", "2015-05-26")
    assert (hit.document, library.get("x").url) == (FERRY, "")


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("2020-04-03T23:00:00-05:00", "2020-04-03"),
        ("13/04/2020", "2020-04-13"),
        ("03/04/2020", "2020"),
        ("May 2015", "2015-05"),
        ("3 May", ""),
        ("9" * 30, ""),
    ],
)
def test_only_what_is_certain_of_a_date_is_kept(written, kept):
    assert iso_date(written) == kept


def test_adding_a_folder_again_changes_only_what_changed(library, tmp_path, stand_in_encoders, monkeypatch):
    folder = tmp_path / "desk"
    (folder / "deep").mkdir(parents=True)
    (folder / "ferry.txt").write_text(FERRY)
    (folder / "deep" / "pier.md").write_text(PIER)
    (folder / "broken.pdf").write_text("not a PDF")
    (folder / ".hidden.txt").write_text("Left out.")
    report = library.add(folder)
    assert counts(report) == (2, 0, 0, 0, 1) and "broken.pdf" in str(report)
    (folder / "ferry.txt").write_text("The tram runs all night.")
    stand_in_encoders.embedded.clear()
    assert counts(library.add(folder)) == (0, 1, 1, 0, 1)
    assert stand_in_encoders.embedded == ["ferry.txt\nThe tram runs all night."]
    assert library.search("tram at night")[0].id == str(folder / "ferry.txt")
    monkeypatch.chdir(folder)
    with pytest.raises(InputError, match="nothing.txt"):
        library.remove("ferry.txt", "nothing.txt")
    assert library.remove("ferry.txt") == 1
    assert ids(library.search("tram at night")) == [str(folder / "deep" / "pier.md")]
    with pytest.raises(InputError, match="broken.pdf"):
        library.add("broken.pdf")


def test_rows_with_no_id_follow_their_table(library, tmp_path):
    table = tmp_path / "rows.csv"
    library.add(write_csv(table, [{"document": FERRY}, {"document": PIER}]))
    assert counts(library.add(write_csv(table, [{"document": "A new first row."}, {"document": PIER}]))) == (
        1,
        0,
        1,
        1,
        0,
    )
    assert {source.document for source in library} == {"A new first row.", PIER}


def test_a_second_upload_of_one_name_does_not_replace_the_first(library, tmp_path):
    for text in (FERRY, PIER, FERRY, PIER):
        (tmp_path / "statement.txt").write_text(text)
        *_, report = library.adding(tmp_path / "statement.txt", uploaded=True)
    assert sorted(source.document for source in library) == [FERRY, PIER]
    assert report.unchanged == 1 and "Both are kept" in str(report)


def test_an_uploaded_zip_names_only_its_own_files(library, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("Unpublished.")
    with zipfile.ZipFile(tmp_path / "desk.zip", "w") as archive:
        archive.writestr("rows.csv", f"id,document,document_image\na,ferry.txt,a.jpg\nb,{secret},\nc,../secret.txt,\n")
        archive.writestr("ferry.txt", FERRY)
        archive.writestr("a.jpg", encoded(photo(1)))
        archive.writestr("pier.txt", PIER)
        archive.writestr("pier.jpg", encoded(photo(2)))
    *_, report = library.adding(tmp_path / "desk.zip", uploaded=True)
    assert {one.id: one.document for one in library} == {"a": FERRY, "desk.zip/pier.txt": PIER}
    assert all(source.document_image for source in library) and len(report.problems) == 2


def test_feeds_of_each_shape_give_rated_fact_checks(library, tmp_path):
    def review(claim, url, rating):
        return {"@type": "ClaimReview", "claimReviewed": claim, "url": url, "reviewRating": rating}

    same_page = [review(claim, "https://example.com/1", {"alternateName": "False"}) for claim in (FERRY, PIER)]
    answer = {"url": "https://example.com/3", "textualRating": "Misleading", "reviewDate": "2021-02-03T00:00:00Z"}
    feeds = {
        "feed.json": json.dumps({"dataFeedElement": [{"item": same_page}, {"item": [review("", "", None)]}]}),
        "lines.jsonl": json.dumps(
            review("Tolls double.", "https://example.com/2", {"ratingValue": 1, "bestRating": 5})
        ),
        "google.json": json.dumps({"claims": [{"text": "Trams are free.", "claimReview": [answer]}]}),
    }
    for name, text in feeds.items():
        (tmp_path / name).write_text(text)
    assert counts(library.add([tmp_path / name for name in feeds])) == (4, 0, 0, 0, 1)
    assert [source.rating for source in library] == ["False", "False", "1 of 5", "Misleading"]
    assert library.get("https://example.com/3").date == "2021-02-03"
    assert counts(library.add(tmp_path / "feed.json")) == (0, 0, 2, 0, 1)
    assert [hit.document for hit in library.search(PIER) if was_checked_in(hit)] == [PIER]


def test_an_archive_of_fact_checks_is_told_from_news_unless_the_user_says(library):
    plain = {"id": "plain", "title": "Ferry to stop", "document": FERRY}
    archive = [
        {"id": n, "title": f"Did thing {n} happen?", "document": f"A rumor says thing {n} did."} for n in range(30)
    ]
    news = [{"id": n, "title": f"Thing {n} happened", "document": f"Thing {n} happened today."} for n in range(30)]
    for rows, said, expected in (
        (archive, None, True),
        (news, None, False),
        (archive, False, False),
        (news, True, True),
    ):
        library.add([*rows, plain], fact_checks=said)
        assert was_checked_in(library.search(FERRY)[0]) is expected


def test_search_reaches_deep_into_a_document_and_across_languages(library):
    filler = " ".join(f"Item {number} of the budget was approved without debate." for number in range(400))
    library.add([Source("minutes", f"{filler} {FERRY} {filler}"), Source("hindi", "मेयर ने इस्तीफ़ा दिया।")])
    library.add(
        [Source("spanish", "Puente del puerto cerrado a coches este verano."), Source("chinese", "市长昨天辞职了。")]
    )
    library.add([Source(f"other {n}", f"Notice {n} is about parking permits.") for n in range(600)])
    hit = library.search("ferry stopped sailing")[0]
    assert hit.id == "minutes" and FERRY in hit.passage and len(hit.passage) <= 400
    for claim, id in (
        ("Harbour bridge closed to cars", "spanish"),
        ("मेयर का इस्तीफ़ा", "hindi"),
        ("市长辞职", "chinese"),
    ):
        assert library.search(claim)[0].id == id


def test_a_picture_finds_the_same_photo_earliest_first(library):
    library.add([Source(f"other {n}", "Other.", document_image=photo(n)) for n in range(1, 6)])
    for date in ("2021-05-01", "", "2014-06-17", "2019-01-01"):
        library.add(Source(f"from {date}", "A flood.", date=date, document_image=photo(0)))
    library.add(Source("text", FERRY))
    post = Image.new("RGB", (300, 330), "white")
    post.paste(ImageOps.mirror(photo(0).crop((40, 20, 300, 220))), (20, 100))
    ImageDraw.Draw(post).text((20, 20), "BREAKING: today", "black", font_size=30)
    assert ids(library.search("", post)) == ["from 2014-06-17", "from 2019-01-01", "from 2021-05-01", "from "]
    assert [(hit.id, hit.same_photo) for hit in library.search(FERRY, post, 2)] == [
        ("text", False),
        ("from 2014-06-17", True),
    ]
    library.remove("from 2014-06-17")
    assert ids(library.search(None, post, 1)) == ["from 2019-01-01"]
    assert library.search("", photo(99)) == library.search("", Image.new("RGB", (1, 900))) == []


@given(st.lists(st.tuples(st.sampled_from("abc"), st.none() | st.text().map("Word {}".format)), max_size=6), st.text())
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
def test_any_text_can_be_added_sought_and_removed(library, steps, sought):
    expected = {}
    for id, text in steps:
        if text:
            library.add(Source(id, text))
            expected[id] = text.replace("\0", " ")
        elif expected.pop(id, None):
            library.remove(id)
    assert {hit.id: hit.document for hit in library.search(f'word" OR * {sought}')} == expected
    library.remove(*expected)
    assert not library.store.rows("SELECT 1 FROM stem_counts UNION SELECT 1 FROM words UNION SELECT 1 FROM passages")


def test_a_kill_keeps_what_was_reported_and_another_process_sees_it(library):
    script = (
        "import os, sys; from factify import Library, Source; from factify.sources import encoders; "
        "from tests.library import WordEmbedder; encoders.embedder = WordEmbedder; "
        "report = next(Library(sys.argv[1]).adding(Source(str(n), f'Notice number{n}.') for n in range(300))); "
        "print(report.added, 'torch' in sys.modules, flush=True); os._exit(9)"
    )
    library.add(Source("first", FERRY))
    assert ids(library.search("Notice number0")) == ["first"]
    said = subprocess.run([sys.executable, "-c", script, library.folder], capture_output=True, text=True).stdout.split()
    assert said[1] == "False" and 0 < (saved := int(said[0])) < 300
    assert library.search("Notice number0")[0].id == "0"
    assert counts(library.add(Source(str(n), f"Notice number{n}.") for n in range(300)))[:3] == (300 - saved, 0, saved)


def test_a_wiped_library_comes_back_without_what_was_removed(tmp_path, monkeypatch, stand_in_encoders):
    monkeypatch.setenv("FACTIFY_BACKUP", str(tmp_path / "backup"))
    with backed_up_library() as (library, _):
        library.add([*demo.sources(), Source("paper", "Unpublished findings.")])
    with backed_up_library() as (library, _):
        library.remove("paper")
        before = list(library)
    shutil.rmtree(tmp_path / "data")
    stand_in_encoders.embedded.clear()
    with backed_up_library() as (library, _):
        assert set(library) == set(before) and not stand_in_encoders.embedded
        assert library.search("", demo.old_photo())[0].id == "demo/lion-arrives"
    for path in (tmp_path / "backup" / "library").iterdir():
        with Library(tmp_path / path.name) as alone:
            alone.copies.take_in(path.name, path.read_bytes())
            assert not alone.get("paper")


def test_parcels_can_come_in_any_order_and_damage_is_noticed(library, tmp_path):
    parcels = []
    for change in (lambda: library.add([Source("a", FERRY), Source("b", PIER)]), lambda: library.remove("a")):
        change()
        assert not library.copies.obsolete()
        parcels.append(library.copies.pack())
        library.copies.mark(parcels[-1])
    assert library.copies.obsolete() == {parcels[0].name}
    with Library(tmp_path / "other") as other:
        for parcel in [*reversed(parcels), *parcels]:
            other.copies.take_in(parcel.name, parcel.data)
        assert (ids(other), other.copies.waiting(), other.copies.obsolete()) == (["b"], 0, {parcels[0].name})
        with pytest.raises(DamagedError):
            other.copies.take_in(parcels[0].name, parcels[0].data[:-3])


@pytest.mark.parametrize("kept", ["data", "backup"])
def test_a_library_of_format_1_opens_whole(kept, tmp_path, monkeypatch):
    shutil.copytree(FORMAT_1 / kept, tmp_path / kept)
    monkeypatch.setenv("FACTIFY_BACKUP", str(tmp_path / "backup"))
    with backed_up_library() as (library, _):
        assert sorted(ids(library)) == ["ferry", "pier"]
        hit = library.search("The ferries stopped sailing")[0]
        assert (hit.title, hit.date, hit.rating, hit.document) == ("Ferry", "2020-01-02", "False", FERRY)
        assert ids(library.search("", photo(0).crop((30, 30, 300, 220)))) == ["pier"]


def test_a_newer_or_damaged_library_is_refused_in_a_sentence(tmp_path):
    with closing(sqlite3.connect(tmp_path / "library.sqlite3")) as file:
        file.execute("PRAGMA user_version = 99")
    with pytest.raises(LibraryError, match="newer"):
        Library(tmp_path)
    (tmp_path / "library.sqlite3").write_text("not a database, " * 99)
    with pytest.raises(LibraryError, match="could not be read"):
        Library(tmp_path)


def test_visitors_get_the_demo_unless_the_library_is_opened(monkeypatch):
    with closing(Shelf()) as shelf:
        assert shelf.is_demo(shelf.for_search(may_review=True))
        shelf.own().add(Source("paper", FERRY))
        assert ids(shelf.for_search(may_review=True)) == ["paper"]
        assert shelf.is_demo(shelf.for_search(may_review=False))
        monkeypatch.setenv("FACTIFY_OPEN_LIBRARY", "1")
        assert ids(shelf.for_search(may_review=False)) == ["paper"]
        monkeypatch.setenv("SPACE_ID", "team/app")
        with pytest.raises(LibraryError, match="wiped"):
            shelf.own()


def test_the_command_line_adds_searches_lists_and_removes(tmp_path, capsys):
    def run(*arguments):
        status = main(["sources", *map(str, arguments)])
        return status, "".join(capsys.readouterr())

    assert run("search", "ferry") == (2, "error: The library is empty; fill it with `factify sources add`.\n")
    table = write_csv(tmp_path / "rows.csv", [{"id": "a", "claim": f"\x1b[2J{FERRY}", "rating": "False"}])
    status, said = run("add", table, tmp_path / "gone.pdf")
    assert status == 0 and "1 source added" in said and "gone.pdf" in said
    said = run("search", FERRY)[1]
    assert said.startswith("1. Checked before: ") and "rated “False”" in said and "\x1b" not in said
    assert [one["id"] for one in json.loads(run("list", "--json")[1])] == ["a"]
    assert (run("remove", "a")[0], run("remove", "a")[0], run("add", tmp_path / "gone.pdf")[0]) == (0, 2, 2)
