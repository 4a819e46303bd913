import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from factify.cli import main
from factify.inputs.tables.rows import read_rows
from factify.review import models
from factify.review.export import cells_of
from factify.review.queue import Queue
from factify.review.relabelling import relabel
from factify.review.search import search
from factify.review.store import DATABASE, Store, StoreError
from tests import tiny
from tests.reviewing import OneAnswer, add_rows, decide_next, fill, item_named, pseudo_row, table_row

FIXTURES = Path(__file__).parents[1] / "fixtures"
REVIEWER = """
import pathlib, sys
from factify.review.queue import Queue
from factify.review.store import Store
queue = Queue(Store(pathlib.Path(sys.argv[1])))
while True:
    ticket = queue.open("ana", sys.argv[2]).ticket
    queue.decide("ana", ticket, "label", "Refute")
    print(ticket, flush=True)
"""


def run_sql(folder, sql):
    with closing(sqlite3.connect(folder / DATABASE, isolation_level=None)) as database:
        return database.execute(sql).fetchall()


def test_fifty_kills_lose_no_acknowledged_decision(tmp_path):
    store, chance, acknowledged = Store(tmp_path), random.Random(0), set()
    fill(store, 50)
    items = [item.id for item in store.items()]
    store.close()
    for item in items:
        with subprocess.Popen(
            [sys.executable, "-c", REVIEWER, tmp_path, item], stdout=subprocess.PIPE, text=True
        ) as child:
            first = child.stdout.readline()
            time.sleep(chance.random() / 50)
            child.kill()
            acknowledged |= {first.strip(), *child.stdout.read().split()}
    store = Store(tmp_path)
    assert acknowledged <= {record.uid for record in store.records_of_kind("decision")}
    assert run_sql(tmp_path, "PRAGMA integrity_check") == [("ok",)] and store.totals()["done"] == 50


@pytest.mark.parametrize("part", ["data", "backup"])
@pytest.mark.parametrize("fixture", ["format-1", "format-1-switched", "format-2"])
def test_every_format_opens_whole(tmp_path, monkeypatch, fixture, part):
    shutil.copytree(FIXTURES / fixture / part, tmp_path / part)
    monkeypatch.setenv("FACTIFY_BACKUP", str(tmp_path / "backup"))
    assert main(["review", "export", str(tmp_path / "labels.csv")]) == 0
    expected = tiny.read_csv(FIXTURES / fixture / "labels.csv")
    assert [{name: row[name] for name in expected[0]} for row in tiny.read_csv(tmp_path / "labels.csv")] == expected
    assert len(search(Store(tmp_path / "data"), "begins")) == len(expected)


def test_labels_that_a_switch_overwrote_in_format_1_come_back_and_stay(tmp_path):
    shutil.copytree(FIXTURES / "format-1-switched" / "data", tmp_path / "data")
    store = Store(tmp_path / "data")

    def exported():
        cells = cells_of(item_named(store, 1))
        return cells["Category"], cells["label_origin"]

    assert item_named(store, 1).prediction["label"] == "Insufficient_Text"
    assert exported() == ("Support_Text", "model")
    models.choose(store, "third", "ana")
    list(relabel(store, OneAnswer(name="third")))
    assert exported() == ("Support_Text", "model")
    # The table itself tells what format 1 could not.
    assert add_rows(store, [table_row(1, "Support_Text")], checker=OneAnswer()).updated == 1
    assert exported() == ("Support_Text", "table")


def test_an_export_of_format_1_adds_nothing_to_its_own_store(tmp_path):
    shutil.copytree(FIXTURES / "format-1" / "data", tmp_path / "data")
    shutil.copytree(FIXTURES / "format-1" / "data" / "images", tmp_path / "labels_images")
    rows = read_rows(FIXTURES / "format-1" / "labels.csv")
    assert str(add_rows(Store(tmp_path / "data"), rows, tmp_path, OneAnswer())).startswith("0 added, 6 already there.")


def test_an_upgrade_that_fails_leaves_the_store_as_it_was(tmp_path, monkeypatch):
    shutil.copytree(FIXTURES / "format-1" / "data", tmp_path / "data")

    def full_disk(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(StoreError, match="No space"):
        patch.setattr("factify.review.store.index_item", full_disk)
        Store(tmp_path / "data")
    assert run_sql(tmp_path / "data", "PRAGMA user_version") == [(1,)]
    assert run_sql(tmp_path / "data", "SELECT count(model_label) FROM items") == [(6,)]
    assert sum(Store(tmp_path / "data").totals().values()) == 6


def test_a_newer_format_is_refused(tmp_path):
    Store(tmp_path).close()
    run_sql(tmp_path, "PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="newer"):
        Store(tmp_path)


def test_decisions_made_by_hand_are_copied_ahead_of_an_import(tmp_path):
    store = Store(tmp_path)
    add_rows(store, [*map(pseudo_row, range(3)), table_row(3, "Refute", label_origin="reviewer")], checker=OneAnswer())
    item = decide_next(Queue(store), "ana")
    assert [(one.kind, one.item) for one in store.copies.urgent(10)] == [
        (kind, item) for kind in ("item", "given", "decision")
    ]


def test_a_read_only_folder_is_exported(tmp_path, caplog):
    data, frozen = tmp_path / "live", tmp_path / "data"
    store = Store(data)
    tiny.photo(1).save(tmp_path / "a.png")
    add_rows(store, [pseudo_row(0, claim_image="a.png")], tmp_path)
    decide_next(Queue(store), "ana")
    # Copied while open, so that the decision is in the write-ahead log alone.
    shutil.copytree(data, frozen, ignore=shutil.ignore_patterns("*-shm"))
    # Permissions do not bind root, but this also keeps SQLite from writing the file that it needs in order to read.
    (frozen / f"{DATABASE}-shm").symlink_to(tmp_path)
    for path in (*frozen.rglob("*"), frozen):
        path.chmod(0o555)
    try:
        assert main(["review", "export", str(tmp_path / "out" / "labels.csv")]) == 0
    finally:
        for path in (frozen, *frozen.rglob("*")):
            path.chmod(0o755)
    assert "as it is on this disk" in caplog.text
    [row] = tiny.read_csv(tmp_path / "out" / "labels.csv")
    assert row["label_origin"] == "reviewer" and (tmp_path / "out" / row["claim_image"]).exists()
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["labels.csv", "labels_images"]
