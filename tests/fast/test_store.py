import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from factify.backup.review import backed_up_store
from factify.cli import main
from factify.inputs.tables.rows import read_rows
from factify.review import models
from factify.review.export import cells_of, export_table, export_zip
from factify.review.queue import Queue
from factify.review.store import Store, StoreError
from factify.studio import Studio
from tests import tiny
from tests.reviewing import add_rows, decide_next, fill, pseudo_row
from train.data.tables import load_table

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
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


def contents(store):
    return [(item.id, cells_of(item), item.history) for item in store.items()]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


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
    assert acknowledged <= {record.uid for record in store.records("kind = 'decision'")}
    assert store.value("PRAGMA integrity_check") == "ok" and store.totals()["done"] == 50


def test_importing_again_adds_nothing_and_touches_no_decision(checker, tmp_path):
    rows = [row | {"Category": ""} for row in tiny.make_rows(tmp_path, 4)]
    rows[1]["claim_image"], rows[2]["claim"] = "gone.jpg", ""
    path, store = tiny.write_csv(tmp_path / "in.csv", [*rows, rows[0]]), Store(tmp_path / "store")
    report = add_rows(store, read_rows(path), tmp_path, checker)
    assert (report.added, report.known, report.gaps, report.problems) == (
        3,
        1,
        1,
        ["row 4: The claim is empty; type or paste its text."],
    )
    decide_next(Queue(store), "ana")
    before = contents(store)
    (tmp_path / rows[0]["claim_image"]).unlink()
    assert add_rows(store, read_rows(path), tmp_path, checker).added == 0
    assert contents(store) == before


def test_an_export_trains_and_imports_unchanged(checker, tmp_path):
    store, out = Store(tmp_path / "store"), tmp_path / "out" / "labels.csv"
    tiny.photo(1).save(tmp_path / "a.png")
    first = pseudo_row(
        0, claim="@desk पुल बंद है 😀", document="-1 is\n'cold'", claim_image="a.png", document_image="/gone.jpg"
    )
    add_rows(store, [first, pseudo_row(1)], tmp_path)
    decide_next(Queue(store), "ana", note='=HYPERLINK("x") हाँ 😀')
    export_table(store, out)
    row = tiny.read_csv(out)[0]
    assert [row[name][:2] for name in ("claim", "document", "note")] == ["'@", "'-", "'="] and row[
        "document_image"
    ] == "missing"
    assert [(one.claim, one.label, one.pseudo) for one in load_table(str(out)).examples] == [
        (first.claim, "Refute", False),
        ("Claim 1", "Support_Text", True),
    ]
    assert load_table(str(export_zip(store, tmp_path))).examples[0].claim_image.endswith(".png")
    other = Store(tmp_path / "other")
    add_rows(other, read_rows(out), out.parent, checker)
    assert [entry[:2] for entry in contents(other)] == [entry[:2] for entry in contents(store)]


@pytest.mark.parametrize("scheme", ["", "memory://"])
def test_a_wiped_folder_comes_back_whole(checker, table, tmp_path, monkeypatch, capsys, scheme):
    monkeypatch.setenv("FACTIFY_BACKUP", f"{scheme}{tmp_path}/backup")
    with backed_up_store() as (store, backup):
        add_rows(store, read_rows(table), table.parent, checker)
        backup.copy()
        queue = Queue(store)
        for label in ("Refute", "Support_Text"):
            decide_next(queue, "ana", label, note="नोट")
        queue.undo("ana")
        before, pictures = contents(store), {path.name: path.read_bytes() for path in store.folder.glob("images/*")}
    shutil.rmtree(tmp_path / "data")
    assert main(["review", "status"]) == 0 and "1 of 10 reviewed" in capsys.readouterr().out
    with backed_up_store() as (store, backup):
        assert contents(store) == before and backup.waiting() == 0
        assert {path.name: path.read_bytes() for path in store.folder.glob("images/*")} == pictures


def test_a_failing_backup_is_loud_and_retried(tmp_path, monkeypatch):
    monkeypatch.setattr("factify.backup.review.PAUSE_SECONDS", 0.02)
    monkeypatch.setenv("FACTIFY_BACKUP", str(tmp_path / "backup"))
    with backed_up_store() as (store, backup):
        (tmp_path / "backup").write_text("in the way")
        fill(store, 2)
        wait_for(lambda: "backup failed" in backup.failure)
        assert backup.waiting() == 4
        (tmp_path / "backup").unlink()
        wait_for(lambda: not backup.waiting() and not backup.failure)
    shutil.rmtree(tmp_path / "backup")
    with backed_up_store():
        pass
    shutil.rmtree(tmp_path / "data")
    (tmp_path / "backup" / "records" / "9.json").write_text("{")
    for _ in range(2):
        with pytest.raises(StoreError, match="9.json is damaged"), backed_up_store():
            pass
    (tmp_path / "backup" / "records" / "9.json").unlink()
    with backed_up_store() as (store, _):
        assert store.totals()["open"] == 2


@pytest.mark.parametrize("part", ["data", "backup"])
def test_the_first_format_still_opens(tmp_path, monkeypatch, part):
    shutil.copytree(FORMAT_1 / part, tmp_path / part)
    monkeypatch.setenv("FACTIFY_BACKUP", str(tmp_path / "backup"))
    assert main(["review", "export", str(tmp_path / "labels.csv")]) == 0
    assert tiny.read_csv(tmp_path / "labels.csv") == tiny.read_csv(FORMAT_1 / "labels.csv")


def test_a_newer_format_is_refused(tmp_path):
    Store(tmp_path).query("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="newer"):
        Store(tmp_path)


def test_retrain_cancel_switch_and_restart(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("FACTIFY_MODEL", str(trained()))
    monkeypatch.setenv("FACTIFY_BACKUP", str(tmp_path / "backup"))
    studio = Studio()
    studio.start()
    fill(studio.store(), 24)
    for _ in range(16):
        decide_next(studio.queue(), "ana")
    studio.retrain()
    wait_for(lambda: studio.status.startswith("Training"))
    studio.cancel_retraining()
    wait_for(lambda: not studio.busy)
    assert studio.status == "Retraining was cancelled." and not models.kept_models(studio.store())
    studio.retrain()
    wait_for(lambda: not studio.busy, 400)
    [model] = models.kept_models(studio.store())
    assert model["held_out_rows"] and model["before"].keys() == model["after"].keys()
    studio.switch(model["name"], "ana")
    wait_for(lambda: not studio.busy)
    labelled_by = {(item.standing.status, item.prediction["model"]) for item in studio.store().items()}
    assert labelled_by == {("done", "table"), ("open", model["name"])}
    studio.close()
    shutil.rmtree(tmp_path / "data")
    studio = Studio()
    studio.start()
    assert studio.checker().name == model["name"]
    studio.switch("", "ana")
    wait_for(lambda: not studio.busy)
    assert studio.checker().name == trained().name
    studio.close()
