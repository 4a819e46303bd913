import shutil
import socket
import subprocess
import sys
from pathlib import Path

import datasets
import pytest
import yaml

from factify import Checker, ModelError
from factify.cli import main as factify
from factify.hub.deploy import PACKAGES, SYSTEM_PACKAGES, assemble, space_header
from factify.hub.download import DEFAULT_MODEL
from factify.hub.model_files import pinned_encoders
from factify.inputs.tables.rows import read_rows
from factify.review.export import push_dataset
from factify.review.store import Store
from tests import servers, tiny
from tests.reviewing import add_rows
from train.cli import main as train
from train.data.tables import load_table

ROOT = Path(__file__).parents[2]


def test_train_push_and_load(hub, encoders, table, tmp_path, monkeypatch):
    for name in ("deberta", "dinov2"):
        hub.create("model", f"maker/{name}", False)["files"] = {
            path.name: path.read_bytes() for path in (encoders / name).iterdir()
        }
    values = tiny.overrides(encoders, "default") | {"text_encoder": "maker/deberta", "image_encoder": "maker/dinov2"}
    assert (
        train(
            ["fit", *tiny.flags(values | {"train": table, "val": table, "out": tmp_path / "out", "push": "team/ours"})]
        )
        == 0
    )
    repo = hub.repos["model", "team/ours"]
    assert repo["private"]
    assert set(repo["files"]) == {
        "config.json",
        "processor_config.json",
        "model.safetensors",
        "README.md",
        "results.json",
        "seen_rows.json",
    }
    assert b"weighted F1" in repo["files"]["README.md"] and b"text_encoder." not in repo["files"]["model.safetensors"]
    monkeypatch.setenv("FACTIFY_MODEL", "team/ours")
    local, pushed = (
        Checker.from_pretrained(model).check("The bridge", "The river") for model in (tmp_path / "out", None)
    )
    assert local == pushed


def test_a_push_holds_no_stray_file_token_or_path(hub, trained, tmp_path):
    folder = shutil.copytree(trained("paper-conv1d"), tmp_path / "model")
    (folder / "training_args.bin").write_text(servers.TOKEN)
    assert train(["push", str(folder), "team/paper", "--public"]) == 0
    repo = hub.repos["model", "team/paper"]
    assert not repo["private"]
    assert not any(
        secret.encode() in data for data in repo["files"].values() for secret in (servers.TOKEN, str(tmp_path.parent))
    )
    assert Checker.from_pretrained("team/paper").check("a", "b") == Checker.from_pretrained(folder).check("a", "b")


@pytest.mark.parametrize(
    ("token", "message"),
    [("hf_wrong", "HTTP 401"), (servers.READ_TOKEN, "can only read"), (servers.TOKEN, "is public")],
)
def test_a_push_that_cannot_work_stops_before_training(hub, table, tmp_path, monkeypatch, capsys, token, message):
    monkeypatch.setenv("HF_TOKEN", token)
    repo = hub.create("model", "team/open", private=False)
    assert train(["fit", *tiny.flags({"train": table, "out": tmp_path / "out", "push": "team/open"})]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists() and not repo["files"]


def test_an_unreachable_hub_and_a_wrong_name_are_told_apart(hub, monkeypatch):
    with pytest.raises(ModelError, match="neither a folder nor a Hub repository"):
        Checker.from_pretrained("team/absent")
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        with pytest.raises(ModelError, match="Hub cannot be reached and .* is not cached"):
            Checker.from_pretrained("team/absent")


def test_a_pushed_dataset_is_private_and_trains(hub, checker, table, tmp_path, monkeypatch):
    store = Store(tmp_path / "store")
    add_rows(store, read_rows(table), table.parent, checker)
    push_dataset(store, "team/labels")
    repo = hub.repos["dataset", "team/labels"]
    (tmp_path / "copy").mkdir()
    (tmp_path / "copy" / "train.parquet").write_bytes(repo["files"]["data/train.parquet"])
    load = datasets.load_dataset
    monkeypatch.setattr(
        datasets,
        "load_dataset",
        lambda _name, split: load(str(tmp_path / "copy"), split=split, cache_dir=str(tmp_path / "arrow")),
    )
    examples = load_table("team/labels").examples
    assert repo["private"] and all(row.both_images and not row.pseudo for row in examples)
    assert [row.label for row in examples] == [row.label for row in read_rows(table)]


def test_deploy_sets_up_a_private_space_and_can_run_again(hub, monkeypatch, capsys):
    hub.user, hub.members = "ana", {"team": ["Ana", "bo"]}
    command = ["deploy", "team/studio", "--reviewers", "ana,bo", "--model", "team/ours"]
    assert factify([*command, "--dry-run"]) == 0 and not hub.repos
    assert factify(command) == 0
    space = hub.repos["space", "team/studio"]
    assert (space["private"], space["hardware"], space["secrets"]) == (
        True,
        "zero-a10g",
        {"FACTIFY_REVIEWERS": "ana,bo"},
    )
    space["files"]["factify/removed.py"] = b""
    monkeypatch.setenv("FACTIFY_SPACE_TOKEN", servers.SPACE_TOKEN)
    assert factify(["deploy", "team/studio", "--space-token", "--hardware", "cpu"]) == 0
    assert space["secrets"] == {"FACTIFY_REVIEWERS": "ana,bo", "HF_TOKEN": servers.SPACE_TOKEN}
    assert space["variables"] == {"FACTIFY_MODEL": "team/ours", "FACTIFY_BACKUP": "hf://buckets/team/studio-backup"}
    assert hub.repos["bucket", "team/studio-backup"]["private"] and space["hardware"] == "cpu-basic"
    assert {name.split("/")[0] for name in space["files"]} == {
        "factify",
        "train",
        "app.py",
        "README.md",
        "requirements.txt",
        "packages.txt",
    }
    assert "factify/model/weights/model.safetensors" in space["files"] and "factify/removed.py" not in space["files"]
    assert b"gradio[oauth]==" in space["files"]["requirements.txt"]
    sent = capsys.readouterr().out.encode() + b"".join(space["files"].values())
    assert servers.TOKEN.encode() not in sent and servers.SPACE_TOKEN.encode() not in sent


@pytest.mark.parametrize(
    ("space", "reviewers", "options"),
    [("ana/studio", "Ana,bo", ["--dry-run"]), ("ana/studio", "bo", []), ("team/studio", "ana,bo", [])],
)
def test_deploy_refuses_to_lock_a_reviewer_out(hub, capsys, space, reviewers, options):
    hub.user, hub.members = "ana", {"team": ["ana"]}
    assert factify(["deploy", space, "--reviewers", reviewers, *options]) == 2 and not hub.repos
    assert f'error: bo could not open the private Space "{space}"; pass --public' in capsys.readouterr().err


def test_public_lets_a_colleague_into_a_space_that_was_private(hub):
    hub.user = "ana"
    assert factify(["deploy", "ana/studio", "--reviewers", "ana"]) == 0
    space = hub.repos["space", "ana/studio"]
    assert space["private"]
    assert factify(["deploy", "ana/studio", "--reviewers", "ana,bo", "--public", "--open-library"]) == 0
    assert not space["private"] and space["variables"] == {"FACTIFY_OPEN_LIBRARY": "1"}
    assert factify(["deploy", "ana/studio", "--public", "--no-open-library"]) == 0
    assert space["variables"] == {"FACTIFY_OPEN_LIBRARY": "0"}


def test_a_space_gets_every_file_of_the_app(tmp_path):
    sent = {path.relative_to(tmp_path) for path in assemble(tmp_path)}
    found = (path.relative_to(ROOT) for package in PACKAGES for path in (ROOT / package).rglob("*") if path.is_file())
    assert not {path for path in found if path.suffix != ".pyc" and not path.name.startswith(".")} - sent


def test_a_space_preloads_the_default_models_encoders():
    preloads = [line.split() for line in yaml.safe_load(space_header().strip("-\n"))["preload_from_hub"]]
    assert {name: commit for name, _, commit in preloads} == pinned_encoders(DEFAULT_MODEL) != {}


def test_importing_changes_no_setting_and_loads_no_torch():
    code = (
        "import os, sys; before = dict(os.environ); "
        "import factify.hub.deploy, factify.backup.bucket, factify.review.backup; "
        "assert os.environ == before and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_deploy_refuses_a_public_bucket(hub, monkeypatch, capsys):
    monkeypatch.setenv("FACTIFY_SPACE_TOKEN", servers.SPACE_TOKEN)
    hub.create("bucket", "team/studio-backup", private=False)
    assert factify(["deploy", "team/studio", "--space-token"]) == 2
    assert "is public" in capsys.readouterr().err and not hub.repos["space", "team/studio"]["variables"]


def test_the_checkout_is_a_space_as_it_stands():
    assert (ROOT / "packages.txt").read_text(encoding="utf-8") == SYSTEM_PACKAGES
    assert (ROOT / "README.md").read_text(encoding="utf-8").startswith(space_header())
