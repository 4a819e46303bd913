"""The backup in a Hugging Face bucket: the real client, against a stand-in that enforces the limits."""

import gzip
import json
import random
import shutil
from types import SimpleNamespace

import pytest

from factify.backup.parcels import BackupError
from factify.review.backup import ReviewBackup, backed_up_store
from factify.review.store import Store, StoreError
from factify.sources.shelf import backed_up_library
from tests.backups import add_items, decide, pass_time
from tests.bucket import ALLOWANCE, Clock, Limits, xet_settings
from tests.library import WordEmbedder

URL = "hf://buckets/team/backup"


@pytest.fixture
def clock(hub, monkeypatch):
    clock = Clock()
    hub.limits = Limits(clock)
    monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(sleep=clock.sleep))
    return clock


@pytest.fixture
def bucket(hub, clock, monkeypatch, tmp_path):
    for name, value in xet_settings(tmp_path).items():
        monkeypatch.setenv(name, value)
    return hub.create("bucket", "team/backup", private=True)["files"]


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "first")
    yield store
    store.close()


def uids_in(bucket):
    files = [json.loads(bucket.read(path)) for path in bucket.hashes if path.startswith("records/")]
    return {record["uid"] for file in files for record in file["records"]}


def test_an_import_travels_in_batches_and_comes_back_in_batches(hub, bucket, store, monkeypatch):
    items = add_items(store, range(600))
    ReviewBackup(store, f"{URL}/desk/one").copy()
    assert hub.limits.total() < 10 and sum(path.startswith("desk/one/images/") for path in bucket.hashes) == 1200
    monkeypatch.setenv("FACTIFY_BACKUP", f"{URL}/desk/one")
    with backed_up_store() as (second, backup):
        assert [item.id for item in second.items()] == items
        last = second.file_names()[-1]
        assert second.files.read(last) == store.files.local(last) and backup.fetch("images/absent.png") is None
        assert backup.verify() == "The backup is up to date."
        assert all(second.files.local(name) for name in store.file_names())
    assert hub.limits.total() < 50


def test_a_slow_import_is_gathered_and_its_end_is_not_left_waiting(hub, bucket, store, clock):
    backup = ReviewBackup(store, URL, clock)
    for start in range(0, 160, 4):
        add_items(store, range(start, start + 4))
        pass_time(backup, clock, 16)
    # Sending each of the 40 steps as it came would take 80 calls.
    assert hub.limits.total() < 45
    pass_time(backup, clock, 46)
    assert not backup.waiting()


def test_steady_reviewing_is_copied_quickly_and_spends_little(hub, bucket, store, clock):
    items, chance = add_items(store, range(50)), random.Random(0)
    backup = ReviewBackup(store, URL, clock)
    made = {}
    while clock() < 320:
        made[decide(store, chance.choice(items), f"reviewer {chance.randrange(5)}")] = clock()
        pass_time(backup, clock, 2)
        assert all(clock() - made[record.uid] <= 10 for record in store.copies.oldest(100))
    assert hub.limits.busiest("api") < ALLOWANCE["api"] / 6
    add_items(store, [50])
    pass_time(backup, clock, 8)
    assert not backup.waiting() and made.keys() <= uids_in(bucket)


def test_a_rate_limit_is_waited_out(hub, bucket, store, clock):
    uid = decide(store, add_items(store, [0])[0])
    hub.limits.use_up("api")
    backup = ReviewBackup(store, URL, clock)
    backup.copy()
    assert hub.limits.refused and 300 <= clock() < 310 and uid in uids_in(bucket) and not backup.failure
    hub.limits.use_up("resolvers")
    with pytest.raises(StoreError, match="429"):
        backup.fetch(store.file_names()[0])


def test_a_damaged_bucket_is_mended(bucket, store):
    add_items(store, range(2))
    backup = ReviewBackup(store, URL)
    backup.copy()
    whole = dict(bucket.hashes)
    first_picture, second_picture, *_, records = sorted(whole)
    for path in (first_picture, records):
        bucket.write(path, bucket.read(path)[:30])
    del bucket.hashes[second_picture]
    assert backup.verify().endswith("written again: 3.") and bucket.hashes == whole


def test_small_files_are_joined_and_deleted_only_after_a_reading(bucket, store, clock, tmp_path, monkeypatch):
    monkeypatch.setattr("factify.review.backup.MOST_SMALL_FILES", 5)
    [item] = add_items(store, [0])
    backup = ReviewBackup(store, URL, clock)
    made = set()
    for _ in range(8):
        made.add(decide(store, item))
        backup.copy()
    pass_time(backup, clock, 2)
    *small, joined = sorted(path for path in bucket.hashes if path.startswith("records/"))
    bucket.write(joined, b"{")
    pass_time(backup, clock, 32)
    assert len(small) == 8 and set(small) < bucket.hashes.keys()
    pass_time(backup, clock, 62)
    assert [path for path in bucket.hashes if path.startswith("records/")] == [joined] and made < uids_in(bucket)


def test_a_failed_transfer_is_one_sentence_and_loses_nothing(bucket, store, monkeypatch):
    def fail(*_values, **_options):
        raise RuntimeError("Data processing error: CAS service error")

    add_items(store, [0])
    backup = ReviewBackup(store, URL)
    with monkeypatch.context() as patch, pytest.raises(BackupError, match="backup failed .*CAS service"):
        patch.setattr("huggingface_hub.HfApi.batch_bucket_files", fail)
        backup.copy()
    assert backup.waiting() == 2
    backup.copy()
    assert backup.state() == "Everything has been copied to the backup."


@pytest.mark.parametrize(("url", "cause"), [("hf://buckets/team/absent", "404"), ("hf://buckets/team", "USER/NAME")])
def test_a_wrong_bucket_does_not_pass_for_an_empty_one(bucket, monkeypatch, url, cause):
    monkeypatch.setenv("FACTIFY_BACKUP", url)
    with pytest.raises(StoreError, match=cause), backed_up_store():
        pass


def test_the_library_is_mended_and_restored_and_a_removed_source_leaves_the_bucket(bucket, tmp_path, monkeypatch):
    monkeypatch.setattr("factify.sources.encoders.embedder", WordEmbedder)
    monkeypatch.setenv("FACTIFY_BACKUP", URL)
    table = tmp_path / "sources.csv"
    table.write_text("id,document\nkept,The bridge is closed.\nremoved,The memo is confidential.\n")
    with backed_up_library() as (library, backup):
        library.add(table)
        backup.copy()
        [path] = bucket.hashes
        bucket.write(path, bucket.read(path)[:-9])
        assert path.startswith("library/") and backup.verify().endswith("written again: 1.")
        library.remove("removed")
    assert not any(b"confidential" in gzip.decompress(bucket.read(path)) for path in bucket.hashes)
    shutil.rmtree(tmp_path / "data")
    with backed_up_library() as (library, _):
        assert [source.id for source in library] == ["kept"]
