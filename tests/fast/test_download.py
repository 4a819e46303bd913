"""The first start: what is fetched, how its progress shows, and how it fails."""

import json

import pytest

from factify import ModelError
from factify.hub import download
from factify.hub.deploy import PRELOADED_FILES
from factify.hub.download import local_folder, model_folder
from factify.hub.model_files import needed_files
from factify.hub.progress import progress
from factify.hub.publish import upload
from tests.bucket import Bucket, xet_settings

TEXT = {"config.json": b"{}", "tokenizer.json": b"t" * 100, "model.safetensors": b"w" * 5000}
IMAGE = {"config.json": b"{}", "preprocessor_config.json": b"{ }", "model.safetensors": b"i" * 3000}
UNNEEDED = (
    *("spm.model", "sentencepiece.bpe.model", "vocab.txt", "unigram.json", "README.md", "pytorch_model.bin"),
    *("onnx/model.onnx", "onnx/tokenizer.json", "1_Pooling/config.json", "tf_model.h5", "model.fp16.safetensors"),
)


@pytest.fixture
def model(hub, tmp_path):
    """The folder of a model whose two encoders are on the Hub."""
    config = {}
    for part, files in (("text", TEXT), ("image", IMAGE)):
        hub.create("model", f"maker/{part}", False)["files"] = files | dict.fromkeys(UNNEEDED[4:], b"x")
        config |= {f"{part}_encoder": f"maker/{part}", f"{part}_revision": hub.commit("model", f"maker/{part}")}
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "config.json").write_text(json.dumps(config))
    return tmp_path / "model"


def fetched(hub):
    return [path.rpartition("/")[2] for method, path in hub.requests if method == "GET" and "/resolve/" in path]


@pytest.mark.parametrize(
    "needed",
    [
        list(TEXT),
        ["config.json", "vocab.json", "merges.txt", "pytorch_model.bin"],
        ["config.json", "spm.model", "model.safetensors.index.json", "model-1-of-2.safetensors"],
        ["config.json", "processor_config.json", "README.md", "quick/model.safetensors", "model.safetensors"],
    ],
)
def test_only_what_loading_reads_is_needed_and_the_weights_come_last(needed):
    others = UNNEEDED if "tokenizer.json" in needed else UNNEEDED[-5:]
    assert needed_files([*others, *needed]) == needed


def test_one_count_covers_the_whole_model_and_a_second_start_is_silent(hub, model, monkeypatch, capsys):
    seen, fetch = [], download.hf_hub_download

    def watched(*values, **options):
        fetch(*values, **options)
        seen.append(progress())

    monkeypatch.setattr(download, "hf_hub_download", watched)
    model_folder(model)
    assert fetched(hub) == [*TEXT, *IMAGE]
    assert seen == [(done, 8107) for done in (2, 102, 5102, 5104, 5107, 8107)] and progress() is None
    assert "Downloading the model: 100%" in capsys.readouterr().err
    hub.requests.clear()
    model_folder(model)
    assert not hub.requests and not capsys.readouterr().err


def test_a_xet_download_is_counted_once(hub, model, tmp_path, monkeypatch, capsys):
    for name, value in xet_settings(tmp_path).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", False)
    hub.xet = Bucket(f"{hub.url}/api/buckets/maker/xet")
    hub.create("bucket", "maker/xet", False)["files"] = hub.xet
    model_folder(model)
    assert not fetched(hub) and "8.11k/8.11k" in capsys.readouterr().err
    assert (local_folder("maker/text") / "model.safetensors").read_bytes() == TEXT["model.safetensors"]


def test_a_model_that_holds_its_encoders_fetches_none(hub, model):
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps(config | {"encoders_tuned": True}))
    assert model_folder(model) == model and not hub.requests


def test_what_a_space_preloads_is_enough_to_start_with_no_request(hub, model):
    for part in ("text", "image"):
        for name in PRELOADED_FILES[part].split(","):
            download.hf_hub_download(f"maker/{part}", name, revision=hub.commit("model", f"maker/{part}"))
    hub.requests.clear()
    model_folder(model)
    assert not hub.requests


@pytest.mark.parametrize(
    ("error", "fix"), [(RuntimeError("CAS service error"), "try again"), (OSError(28, "No space left"), "make room")]
)
def test_a_failed_transfer_is_one_sentence_and_the_next_try_goes_on_from_it(hub, model, monkeypatch, error, fix):
    fetch = download.hf_hub_download

    def failing(repository, name, **options):
        if name == "model.safetensors":
            raise error
        fetch(repository, name, **options)

    with monkeypatch.context() as patch, pytest.raises(ModelError, match=f'download of "maker/text" failed .*; {fix}'):
        patch.setattr(download, "hf_hub_download", failing)
        model_folder(model)
    assert progress() is None
    model_folder(model)
    assert fetched(hub) == [*TEXT, *IMAGE]


def test_a_cached_model_loads_while_the_hub_is_down(hub, model):
    folder = local_folder("maker/text")
    hub.is_down = True
    assert local_folder("maker/text") == folder
    with pytest.raises(ModelError, match='cannot be reached and "maker/image" is not cached'):
        model_folder(model)


def test_a_failed_upload_is_one_sentence(hub, model, monkeypatch):
    def fail(*_values, **_options):
        raise RuntimeError("CAS service error")

    monkeypatch.setattr("huggingface_hub.HfApi.upload_folder", fail)
    with pytest.raises(ModelError, match='upload to "team/ours" failed .CAS service error.; run this again'):
        upload("team/ours", "model", model, "Add")
