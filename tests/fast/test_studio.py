"""Retraining, switching models, and what a restart takes up."""

import shutil
import threading
import time
from pathlib import Path

import pytest

from factify.checker import WINDOW, Checker
from factify.review import models, relabelling
from factify.review.retrain import Result, _environment
from factify.review.store import Store
from factify.studio import Studio, stores
from tests.reviewing import OneAnswer, decide_next, fill

TWO_READERS = Path(__file__).parents[1] / "fixtures" / "format-2" / "model"


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def stand_in_models(monkeypatch):
    """Any model loads at once, and is named after its folder."""

    def load(folder=None):
        model = OneAnswer("Support_Text", folder.name) if folder else OneAnswer()
        model.folder = folder
        return model

    monkeypatch.setattr(Checker, "from_pretrained", load)


def switch_to_a_model(store, name="second"):
    file = models.folder_of(store, name) / "quick" / "config.json"
    file.parent.mkdir(parents=True)
    file.write_text("{}")
    models.keep_model(store, name, [file], {})
    models.choose(store, name, "ana")
    return file


def test_a_relabelling_that_was_stopped_goes_on_at_the_next_start(tmp_path, stand_in_models):
    store = Store(tmp_path / "data")
    fill(store, WINDOW + 3)
    switch_to_a_model(store)
    assert next(relabelling.relabel(store, OneAnswer("Support_Text", "second"))) == (WINDOW, WINDOW + 3)
    assert relabelling.is_unfinished(store)
    studio = Studio()
    studio.start()
    wait_for(lambda: not relabelling.is_unfinished(store))
    assert {item.proposal.label for item in store.items()} == {"Support_Text"} and len(studio.checker().pairs) == 3
    studio.close()


def test_checking_does_not_wait_for_the_store_and_then_follows_its_choice(tmp_path, monkeypatch, stand_in_models):
    monkeypatch.setenv("FACTIFY_BACKUP", str(tmp_path / "backup"))
    restore, restored = stores.backed_up_store, threading.Event()
    with restore() as (store, _):
        switch_to_a_model(store)
    shutil.rmtree(tmp_path / "data")
    monkeypatch.setattr(stores, "backed_up_store", lambda: restored.wait(60) and restore())
    studio = Studio()
    studio.start()
    assert studio.checker().name == "first"
    restored.set()
    wait_for(lambda: studio.checker().name == "second" and not studio.training.jobs.busy)
    assert (studio.checker().folder / "quick" / "config.json").exists()
    studio.close()


def test_the_commands_follow_the_choice(tmp_path, monkeypatch, caplog):
    assert models.model_in_use() is None and not (tmp_path / "data").exists()
    file = switch_to_a_model(Store(tmp_path / "data"))
    assert (models.model_in_use(), models.model_in_use("mine")) == (file.parents[1], "mine")
    with monkeypatch.context() as patch:
        patch.setenv("FACTIFY_MODEL", "another")
        assert models.model_in_use() is None
    file.unlink()
    assert models.model_in_use() is None and "not whole" in caplog.text


def test_six_right_of_six_is_no_certainty():
    result = Result.of(1.0, 6)
    assert (result.right, round(result.low, 2)) == (6, 0.61)


def test_the_child_uses_only_the_cores_that_a_space_may(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setenv("CPU_CORES", "2")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert _environment()["OMP_NUM_THREADS"] == "2"


def test_retrain_cancel_and_switch(monkeypatch):
    monkeypatch.setenv("FACTIFY_MODEL", str(TWO_READERS))
    studio = Studio()
    training, jobs, store = studio.training, studio.training.jobs, studio.store()
    studio.start()
    fill(store, 24)
    for _ in range(16):
        decide_next(studio.queue(), "ana")
    training.retrain()
    wait_for(lambda: jobs.status.startswith("Training"))
    training.cancel()
    wait_for(lambda: not jobs.busy)
    assert jobs.status == "Retraining was cancelled." and not models.kept_models(store)
    reported = []
    monkeypatch.setattr(jobs, "report", reported.append)
    training.retrain()
    wait_for(lambda: not jobs.busy, 400)
    assert not jobs.failed, jobs.status
    assert {*reported} - {"Preparing the rows", "Training", "Scoring the current model", "Scoring the new model"}
    [model] = models.kept_models(store)
    assert model["reviewed_rows"] + model["held_out_rows"] == 16 and model["trained_rows"] > model["reviewed_rows"]
    assert {f"models/{model['name']}/{part}model.safetensors" for part in ("", "quick/")} <= {*model["files"]}
    for name, shown in ((model["name"], model["name"]), ("", TWO_READERS.name)):
        training.switch(name, "ana")
        wait_for(lambda: not jobs.busy)
        judged_by = {(item.standing.status, item.prediction.get("model")) for item in store.items()}
        assert studio.checker().name == shown and judged_by == {("done", None), ("open", shown)}
    studio.close()
