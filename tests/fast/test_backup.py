"""The review store's backup, in a folder."""

import json
import os
import shutil
import threading
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factify.backup.parcels import BackupError
from factify.backup.remote import FileSystem
from factify.cli import main
from factify.review.backup import ReviewBackup, backed_up_store
from factify.review.records import Record
from factify.review.store import Store, StoreError, new_uid
from tests.backups import add_items, decide, pass_time
from tests.bucket import Clock

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.fixture
def place(tmp_path, monkeypatch):
    monkeypatch.setenv("FACTIFY_BACKUP", str(tmp_path / "backup"))
    monkeypatch.setattr("factify.backup.copier.PAUSE_SECONDS", 0.02)
    return tmp_path / "backup"


@pytest.fixture
def saved(place):
    """What a store of three items held when it was closed, with its backup in `place`."""
    with backed_up_store() as (store, backup):
        items = add_items(store, range(3))
        backup.copy()
        decide(store, items[1], note="नोट")
        return contents(store)


def contents(store):
    return {item.id: item for item in store.items()}, {name: store.files.read(name) for name in store.file_names()}


def restored(tmp_path):
    shutil.rmtree(tmp_path / "data")
    with backed_up_store() as (store, _):
        return contents(store)


def verify():
    with backed_up_store() as (_, backup):
        return backup.verify()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:40])


def flip_a_byte(path):
    """Keeps the size and the time, as a failing disk would. A record file stays valid JSON."""
    data, status = path.read_bytes(), path.stat()
    changed = data.replace(b"Claim 1", b"Claim 7") if path.suffix == ".json" else data[:-1] + bytes([data[-1] ^ 1])
    assert changed != data
    path.write_bytes(changed)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("scheme", ["", "memory://"])
def test_a_wiped_folder_comes_back_whole(tmp_path, monkeypatch, scheme):
    monkeypatch.setenv("FACTIFY_BACKUP", f"{scheme}{tmp_path}/backup")
    with backed_up_store() as (store, _):
        decide(store, add_items(store, range(3))[1], note="नोट 😀")
        before = contents(store)
    assert restored(tmp_path) == before and len(before[1]) == 6
    assert verify() == "The backup is up to date."


def test_a_restore_keeps_the_order_of_the_import(place, tmp_path):
    with backed_up_store() as (store, _), store.transaction():
        items = add_items(store, range(5))
        decide(store, items[3])
    assert list(restored(tmp_path)[0]) == items


def test_the_first_format_restores_with_its_pictures(place, tmp_path):
    shutil.copytree(FORMAT_1 / "backup", place)
    before = {path: path.read_bytes() for path in place.rglob("*.*")}
    assert verify() == "The backup is up to date."
    pictures = {path.name: path.read_bytes() for path in (tmp_path / "data" / "images").iterdir()}
    assert pictures and pictures == {path.name: path.read_bytes() for path in (place / "images").iterdir()}
    assert before == {path: path.read_bytes() for path in place.rglob("*.*")}


@pytest.mark.parametrize("damage", [cut_short, flip_a_byte, Path.unlink])
@pytest.mark.parametrize("folder", ["records", "images"])
def test_verifying_mends_the_backup_while_the_store_is_whole(saved, place, tmp_path, folder, damage):
    damage(min((place / folder).iterdir()))
    store = Store(tmp_path / "data")
    assert ReviewBackup(store, str(place)).verify().endswith("written again: 1.")
    store.close()
    assert restored(tmp_path) == saved


def test_review_status_mends_the_backup(saved, place, tmp_path, capsys):
    cut_short(min((place / "records").iterdir()))
    assert main(["review", "status"]) == 0 and "written again: 1." in capsys.readouterr().out
    assert restored(tmp_path) == saved


def test_a_changed_file_without_a_checksum_is_noticed(place, tmp_path):
    shutil.copytree(FORMAT_1 / "backup", place)
    with backed_up_store() as (store, _):
        before = contents(store)
    first = min((place / "records").iterdir())
    content = json.loads(first.read_bytes())
    first.write_text(json.dumps(content | {"records": content["records"][1:]}))
    verify()
    assert restored(tmp_path) == before


def test_the_running_app_mends_the_backup_unasked(saved, place, tmp_path):
    store, clock = Store(tmp_path / "data"), Clock()
    backup = ReviewBackup(store, str(place), clock)
    pass_time(backup, clock, 10)
    for folder in ("records", "images"):
        cut_short(min((place / folder).iterdir()))
    clock.sleep(3600)
    pass_time(backup, clock, 4)
    store.close()
    assert restored(tmp_path) == saved


def test_a_backup_that_vanishes_is_made_again_with_its_pictures(place, tmp_path):
    store, clock = Store(tmp_path / "data"), Clock()
    backup = ReviewBackup(store, str(place), clock)
    add_items(store, range(2))
    pass_time(backup, clock, 4)
    shutil.rmtree(place)
    pass_time(backup, clock, 40)
    before = contents(store)
    store.close()
    assert restored(tmp_path) == before


@pytest.mark.parametrize("damage", [cut_short, flip_a_byte])
def test_a_damaged_record_file_never_passes_for_the_whole(saved, place, tmp_path, damage):
    first = min((place / "records").iterdir())
    whole = first.read_bytes()
    damage(first)
    shutil.rmtree(tmp_path / "data")
    for _ in range(2):
        with pytest.raises(StoreError, match=f"{first.name} is damaged.*move it away"), backed_up_store():
            pass
    first.write_bytes(whole)
    with backed_up_store() as (store, _):
        assert contents(store) == saved


def test_a_strange_file_is_reported_and_holds_up_no_decision(saved, place):
    (place / "records" / "9.json").write_text("[]")
    for stray in ("._1.json", ".DS_Store", "1.json.bak"):
        (place / "records" / stray).write_bytes(b"\0")
    with backed_up_store() as (store, backup):
        decide(store, next(store.items()).id)
        wait_for(lambda: not backup.waiting())
        assert "9.json is damaged" in backup.state()
        with pytest.raises(BackupError, match="9.json is damaged"):
            backup.verify()
        (place / "records" / "9.json").unlink()
        assert backup.verify() == "The backup is up to date." and not backup.failure


def test_a_newer_backup_is_refused_and_left_alone(place):
    (place / "records").mkdir(parents=True)
    (place / "records" / "1.json").write_text('{"format": 99}')
    with pytest.raises(StoreError, match="newer"), backed_up_store():
        pass
    assert (place / "records" / "1.json").read_text() == '{"format": 99}'


@pytest.mark.parametrize("damage", [cut_short, Path.unlink])
def test_a_lost_picture_costs_that_picture_alone(saved, place, tmp_path, damage):
    lost = min((place / "images").iterdir())
    damage(lost)
    assert restored(tmp_path) == (saved[0], saved[1] | {f"images/{lost.name}": None})
    assert not (tmp_path / "data" / "images" / lost.name).exists()
    assert verify().endswith("shown as gaps: 1.")


@pytest.mark.parametrize("damage", [cut_short, Path.unlink])
def test_a_picture_that_is_damaged_here_comes_back_and_harms_no_copy(saved, place, tmp_path, damage):
    local = min((tmp_path / "data" / "images").iterdir())
    damage(local)
    assert verify() == "The backup is up to date."
    assert local.read_bytes() == (place / "images" / local.name).read_bytes() == saved[1][f"images/{local.name}"]


def test_a_picture_that_is_gone_holds_no_record_back(place, tmp_path):
    with backed_up_store() as (store, _), store.transaction():
        add_items(store, [0])
        store.files.path(store.file_names()[0]).unlink()
    assert len(restored(tmp_path)[0]) == 1


def test_a_model_is_mended_but_never_by_a_shorter_copy(place, tmp_path):
    name = "models/first/model.safetensors"
    with backed_up_store() as (store, _):
        store.files.keep(name, b"weights" * 20)
        store.append([Record(new_uid(), "model", body={"name": "first", "files": [name]})])
    for damaged in (place / name, tmp_path / "data" / name):
        cut_short(damaged)
        verify()
        assert (place / name).read_bytes() == b"weights" * 20


def test_reviewing_waits_for_no_picture_but_its_own(saved, tmp_path, monkeypatch):
    go_on, read = threading.Event(), FileSystem.read

    def slowly(remote, paths):
        paths = list(paths)
        if any(path.startswith("images/") for path in paths):
            go_on.wait(60)
        return read(remote, paths)

    monkeypatch.setattr(FileSystem, "read", slowly)
    shutil.rmtree(tmp_path / "data")
    with backed_up_store() as (store, backup):
        wait_for(lambda: "still to be restored: 6" in backup.state())
        name = store.file_names()[-1]
        assert store.files.read(name) == saved[1][name]
        assert len(list(store.folder.glob("images/*"))) == 1
        go_on.set()
        wait_for(lambda: backup.state() == "Everything has been copied to the backup.")
        assert len(list(store.folder.glob("images/*"))) == 6


def test_a_decision_overtakes_an_import_that_is_being_copied(place, monkeypatch):
    under_way, go_on, write = threading.Event(), threading.Event(), FileSystem.write

    def slowly(remote, files):
        if len(files) > 3:
            under_way.set()
            go_on.wait(60)
        write(remote, files)

    monkeypatch.setattr(FileSystem, "write", slowly)
    with backed_up_store() as (store, backup):
        items = add_items(store, range(10))
        assert under_way.wait(60)
        uid = decide(store, items[7])
        wait_for(lambda: backup.waiting() == 18)
        [sent] = place.glob("records/*.json")
        assert uid in sent.read_text() and len(list(place.glob("images/*"))) == 2
        go_on.set()


def test_a_failing_backup_is_loud_and_retried(place):
    with backed_up_store() as (store, backup):
        place.write_text("in the way")
        add_items(store, range(2))
        wait_for(lambda: "backup failed" in backup.state())
        assert backup.state().endswith("waiting for the backup: 4.")
        place.unlink()
        wait_for(lambda: not backup.waiting() and not backup.failure)


def test_a_failed_copy_leaves_no_draft_and_an_old_one_is_swept(place, tmp_path, monkeypatch):
    def fill_the_disk(_files, path, data):
        Path(path).write_bytes(data[:5])
        raise OSError(28, "No space left on device")

    store = Store(tmp_path / "data")
    add_items(store, range(2))
    backup = ReviewBackup(store, str(place))
    with monkeypatch.context() as patch, pytest.raises(BackupError, match="No space left"):
        patch.setattr("fsspec.implementations.local.LocalFileSystem.pipe_file", fill_the_disk)
        backup.copy()
    assert not [path for path in place.rglob("*") if path.is_file()]
    backup.copy()
    old, new = place / "images" / "a.png.1.part", place / "records" / "1.json.2.part"
    old.touch(), new.touch(), os.utime(old, (0, 0))
    backup.verify()
    assert list(place.rglob("*.part")) == [new]


def test_a_record_cannot_send_or_replace_other_files(place, tmp_path):
    with backed_up_store() as (store, backup):
        (store.folder / "secret").write_text("secret")
        store.append([Record(new_uid(), "model", body={"name": "a", "files": ["secret", "models/../secret"]})])
        backup.verify()
    assert [path.parent.name for path in place.rglob("*") if path.is_file()] == ["records"]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from(["add", "decide", "wait", "lose", "cut"]), st.integers(0, 1)), max_size=30))
def test_two_writers_and_damage_lose_nothing(tmp_path_factory, actions):
    """Small files are joined from the third on, so that joining meets every other event."""
    folder, clock = tmp_path_factory.mktemp("writers"), Clock()
    stores = [Store(folder / name) for name in ("old", "new", "restored")]
    backups = [ReviewBackup(store, str(folder / "backup"), clock) for store in stores]
    made = set()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("factify.review.backup.MOST_SMALL_FILES", 2)
        for number, (action, who) in enumerate(actions):
            store, backup = stores[who], backups[who]
            own = [path for name in sorted(store.copies.files()) if (path := folder / "backup/records" / name).exists()]
            if action == "add" or store.is_empty():
                made |= set(add_items(store, [number]))
            elif action == "decide":
                made.add(decide(store, next(store.items()).id))
            elif action == "wait":
                clock.sleep(300)
            elif own:
                (cut_short if action == "cut" else Path.unlink)(own[0])
                backup.verify()
            pass_time(backup, clock, 2)
        for backup in backups:
            backup.verify()
    assert made <= {record.uid for kind in ("item", "decision") for record in stores[2].records_of_kind(kind)}
    assert all(stores[2].files.local(name) for name in stores[2].file_names())
    for store in stores:
        store.close()
