import time
from contextlib import closing

import pytest

from factify import InputError
from factify.batch.jobs import Job, Jobs
from factify.inputs.tables.layout import Layout
from tests import tiny
from tests.scripted import ScriptedChecker


@pytest.fixture
def scripted():
    checker = ScriptedChecker()
    yield checker
    for event in checker.held.values():
        event.set()


@pytest.fixture
def jobs(scripted):
    made = Jobs(lambda: scripted)
    yield made
    made.close()


@pytest.fixture
def start(jobs, tmp_path):
    def started(name, count):
        rows = [{"claim": f"{name} {number}", "document": "The pier is closed."} for number in range(count)]
        job = Job(tiny.write_csv(tmp_path / f"{name}.csv", rows), False, Layout())
        jobs.start(job)
        return job

    return started


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_batches_take_turns_and_a_cancelled_one_is_never_run(jobs, start, scripted):
    release = scripted.hold("first 1")
    first, second, third = start("first", 3), start("second", 3), start("third", 3)
    wait_until(lambda: "first 1" in scripted.asked)
    assert [(job.state, jobs.ahead_of(job)) for job in (second, third)] == [("waiting", 1), ("waiting", 2)]
    jobs.stop(second, "Cancelled.")
    assert jobs.ahead_of(third) == 1
    release.set()
    wait_until(lambda: third.state == "finished")
    assert (first.done, second.done, "second 0" in scripted.asked) == (3, 0, False)


@pytest.mark.parametrize(("model", "checked_twice"), [("scripted", False), ("retrained", True)])
def test_a_cancelled_batch_goes_on_with_one_model(jobs, start, scripted, model, checked_twice):
    release = scripted.hold("row 5")
    job = start("row", 9)
    wait_until(lambda: "row 5" in scripted.asked)
    jobs.stop(job, "Cancelled.")
    assert [line.answer["finding"] for line in job.lines] == ["Not settled"] * 5 + ["Not checked"] * 4
    scripted.name = model
    jobs.start(job)
    release.set()
    wait_until(lambda: job.state == "finished")
    assert (job.done, job.model, scripted.asked.count("row 0") == 2) == (9, model, checked_twice)


def test_a_batch_whose_page_is_closed_gives_way(start, scripted, monkeypatch):
    monkeypatch.setattr("factify.batch.jobs.UNWATCHED_SECONDS", -1)
    release = scripted.hold("first 1")
    first = start("first", 9)
    wait_until(lambda: "first 1" in scripted.asked)
    second = start("second", 3)
    release.set()
    wait_until(lambda: second.state == "finished")
    assert (first.state, first.done) == ("stopped", 2) and "others were waiting" in first.reason


def test_old_results_are_deleted_though_nobody_comes(scripted, tmp_path, monkeypatch):
    monkeypatch.setattr("factify.batch.jobs.KEPT_SECONDS", 0)
    monkeypatch.setattr("factify.batch.jobs.SWEEP_SECONDS", 0.01)
    job = Job(tiny.write_csv(tmp_path / "t.csv", [{"claim": "a", "document": "b"}]), False, Layout())
    with closing(Jobs(lambda: scripted)) as jobs:
        jobs.start(job)
        wait_until(lambda: not job.upload.table.path.exists())


def test_the_line_and_what_is_kept_are_bounded(jobs, start, scripted, monkeypatch):
    monkeypatch.setattr("factify.batch.jobs.KEPT_ROWS", 5)
    monkeypatch.setattr("factify.batch.jobs.MOST_WAITING", 0)
    old = start("old", 3)
    wait_until(lambda: old.state == "finished")
    scripted.hold("new 0")
    start("new", 3)
    with pytest.raises(InputError, match="no longer kept"):
        jobs.get(old.token)
    assert not old.upload.table.path.exists()
    with pytest.raises(InputError, match="busy"):
        start("third", 1)
