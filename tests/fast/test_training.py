import json
import os
import socket
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

from factify import Checker, InputError
from factify.hardware import best_device
from factify.model import encoders as encoder_functions
from factify.model import fast_deberta
from factify.model.config import FactifyConfig
from tests import tiny
from train import picture_head
from train.assemble import assemble
from train.cli import main
from train.data.example import Example
from train.data.sampling import prefer_true_labels
from train.data.tables import load_table, refuse_shared_folders
from train.fit import fit
from train.frozen import StateCache
from train.recipe import load_recipe
from train.scoring.calibrate import calibrate
from train.trainer import FactifyTrainer


@pytest.fixture
def fit_command(encoders, table):
    def command(out, recipe="paper-conv1d", **values):
        values = tiny.overrides(encoders, recipe) | {"epochs": 3, "batch_size": 4, "train": table, "out": out} | values
        return ["fit", "--recipe", recipe, *tiny.flags(values)]

    return command


def weights(folder):
    return load_file(folder / "model.safetensors")


def test_flags_override_a_recipe_and_mistakes_are_named(tmp_path):
    assert (load_recipe("paper-joint").learning_rate, load_recipe("paper-joint", epochs=2).epochs) == (2e-4, 2)
    assert (load_recipe("default").start_from, load_recipe("default", text_encoder="other").start_from) == (
        "default",
        "",
    )
    (tmp_path / "own.toml").write_text('extends = "default"\nepoch = 2')
    with pytest.raises(InputError, match='sets "epoch"'):
        load_recipe(str(tmp_path / "own.toml"))
    with pytest.raises(InputError, match="epochs is 0"):
        load_recipe("default", epochs=0)


@pytest.mark.parametrize("recipe", ["paper-conv1d", "paper-resnet", "default"])
def test_a_killed_run_resumes_to_the_same_weights(fit_command, table, tmp_path, monkeypatch, recipe):
    assert main(fit_command(tmp_path / "whole", recipe, val=table)) == 0
    step, steps = FactifyTrainer.training_step, []

    def dying(*arguments, **options):
        steps.append(1)
        if len(steps) == 5:
            raise KeyboardInterrupt
        return step(*arguments, **options)

    monkeypatch.setattr(FactifyTrainer, "training_step", dying)
    assert main(fit_command(tmp_path / "killed", recipe, val=table)) == 130
    [checkpoint] = (tmp_path / "killed").glob("checkpoints/*/checkpoint-3")
    (checkpoint.parent / "checkpoint-99").mkdir()
    assert main(fit_command(tmp_path / "killed", recipe, val=table)) == 0
    assert len(steps) == 5 + 6
    torch.testing.assert_close(weights(tmp_path / "killed"), weights(tmp_path / "whole"))


def test_the_best_epoch_is_kept_not_the_last(fit_command, table, tmp_path, monkeypatch):
    from train import trainer

    assert main(fit_command(tmp_path / "one", epochs=1)) == 0
    score, falling = trainer.score, iter([0.9, 0.5, 0.1])
    monkeypatch.setattr(trainer, "score", lambda *values: replace(score(*values), weighted_f1=next(falling)))
    assert main(fit_command(tmp_path / "three", val=table)) == 0
    torch.testing.assert_close(weights(tmp_path / "three"), weights(tmp_path / "one"))


def test_a_run_goes_on_from_another_with_its_own_mix(fit_command, table, tmp_path):
    assert main(fit_command(tmp_path / "first", "default")) == 0
    second = ["fit", "--start-from", str(tmp_path / "first"), "--mix", "1/0/2", "--train", str(table)]
    assert main([*second, "--out", str(tmp_path / "out")]) == 0
    results = json.loads((tmp_path / "out" / "results.json").read_text())
    assert [[one["rows"] for one in results[key]] for key in ("inherited", "train")] == [[10], [3]]


def test_a_last_pass_follows_on_its_own_rows_at_a_lower_rate(fit_command, tmp_path, monkeypatch):
    run, passes = FactifyTrainer.run, []

    def noting(trainer):
        passes.append((len(trainer.train_dataset), trainer.recipe.epochs, trainer.recipe.learning_rate))
        return run(trainer)

    monkeypatch.setattr(FactifyTrainer, "run", noting)
    assert main(fit_command(tmp_path, "default", mix="3/3/2", last_mix="1/2/0", learning_rate=3e-3)) == 0
    assert passes == [(8, 3, 3e-3), (3, 1, pytest.approx(1e-3))]
    assert [one["rows"] for one in json.loads((tmp_path / "results.json").read_text())["train"]] == [8, 3]


@pytest.mark.parametrize(("agreement", "refitted"), [(0.9, False), (0.0, True)])
def test_the_picture_head_moves_only_if_that_mends_its_answers(encoders, monkeypatch, agreement, refitted):
    """The matching pictures always look alike, but their keypoints agree only in the first case."""
    model, processor = assemble(load_recipe("default", **tiny.overrides(encoders, "default")))
    features = {"Support_Multimodal": [agreement, 0.9, 0.9], "Support_Text": [0.0, 0.1, 0.1]}
    monkeypatch.setattr(picture_head, "features_of", lambda *given: torch.tensor([features[r.label] for r in given[2]]))
    rows = [Example("", "", "", label, claim_image="a", document_image="b") for label in features] * 20
    picture_head.fit_picture_head(model, processor, rows, 0)
    assert (model.fusion.match(torch.tensor([*features.values()]))[:, 0] > 0).tolist() == [True, False]
    assert model.fusion.needs_encoder(torch.tensor(0.5)) == refitted


def test_a_batch_in_pieces_trains_like_a_whole_one(fit_command, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.nn.functional, "dropout", lambda states, *_: states)
    for rows in (2, 4):
        monkeypatch.setattr("train.trainer.CPU_ROWS", rows)
        assert main(fit_command(tmp_path / str(rows), "default", batch_size=4, mix="3/3/2", epochs=2)) == 0
    torch.testing.assert_close(weights(tmp_path / "2"), weights(tmp_path / "4"), atol=1e-3, rtol=0)


def test_frozen_encoders_run_once_an_input(fit_command, tmp_path, monkeypatch):
    run, calls = encoder_functions.run_text, []
    monkeypatch.setattr(encoder_functions, "run_text", lambda *values: calls.append(len(values[1])) or run(*values))
    assert main(fit_command(tmp_path / "out", tune="frozen")) == 0
    assert sum(calls) == 20


@pytest.mark.skipif(best_device().type != "cpu", reason="only a CPU keeps them")
def test_fixed_layers_run_once_a_row_and_give_the_same_weights(encoders, tmp_path, monkeypatch):
    rows = [row | {"at_fault": row["claim"].split()[0]} for row in tiny.make_rows(tmp_path)]
    table = tiny.write_csv(tmp_path / "rows.csv", rows)
    values = tiny.overrides(encoders, "default") | {"epochs": 3, "tuned_layers": 1, "learning_rate": 5e-3}
    read, from_the_first = fast_deberta.read, []

    def counted(encoder, ids, *others, **part):
        from_the_first.append(0 if "below" in part else len(ids))
        return read(encoder, ids, *others, **part)

    monkeypatch.setattr(fast_deberta, "read", counted)
    fit(table, tmp_path / "kept", table, **values)
    assert sum(from_the_first) == len(rows)
    monkeypatch.setattr(StateCache, "serving", lambda *_, **__: nullcontext())
    fit(table, tmp_path / "plain", table, **values)
    torch.testing.assert_close(weights(tmp_path / "kept"), weights(tmp_path / "plain"), atol=2e-3, rtol=0)


def test_bfloat16_trains_above_fixed_layers_that_have_adapters(encoders, table, tmp_path):
    recipe = load_recipe("default", **tiny.overrides(encoders, "default") | {"tuned_layers": 1})
    model, processor = assemble(recipe, teaches_marks=True)
    batch = processor([example.pair() for example in load_table(table).examples])
    model.for_training(torch.device("cpu"), torch.float32, 1)
    expected = model(**batch).fused.logits
    model.for_training(torch.device("cpu"), torch.bfloat16, 1)
    with StateCache(tmp_path).serving(model, rereads=True), torch.autocast("cpu"):
        logits = model(**batch).fused.logits
    logits.sum().backward()
    torch.testing.assert_close(logits, expected, atol=0.2, rtol=0)
    assert {name.split("-")[2] for name, one in model.adapters.items() if one.up.weight.grad is not None} == {"1"}


def test_two_processes_train_one_model(fit_command, table, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    command = fit_command(tmp_path / "out", val=table, epochs=20, batch_size=5, learning_rate=5e-3)
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1]}
    done = subprocess.run(
        [*launch, "-m", "train", *command], capture_output=True, text=True, env=environment, timeout=300
    )
    assert done.returncode == 0, done.stderr[-3000:]
    # Ten rows at five a process make one step an epoch.
    assert "20/20" in done.stderr and done.stdout.count("Saved to") == 1
    results = json.loads((tmp_path / "out" / "results.json").read_text())
    assert results["scores"]["rows"] == 10 and results["scores"]["accuracy"] >= 0.9
    assert "10 of 10 rows are also training rows" in results["note"]


@pytest.mark.parametrize("recipe", ["default", "paper-attention"])
def test_fit_takes_text_labels_dead_pictures_and_a_missing_class(fit_command, tmp_path, caplog, recipe):
    rows = tiny.make_rows(tmp_path, 4)
    rows[0]["claim_image"], rows[1]["Category"] = "gone.jpg", "support"
    (tmp_path / rows[2]["document_image"]).write_text("not a picture")
    path = tiny.write_csv(tmp_path / "rows.csv", rows)
    assert [row.both_images for row in load_table(str(path)).examples] == [False, True, False, True]
    assert main(fit_command(tmp_path / "out", recipe, train=path)) == 0
    assert "2 pictures cannot be had, and are masked" in caplog.text
    assert Checker.from_pretrained(tmp_path / "out").check("A claim", "A document").evidence


def test_one_picture_folder_cannot_serve_two_splits(tmp_path):
    (tmp_path / "claim").mkdir()
    (tmp_path / "claim" / "1.jpg").touch()
    tables = [
        str(
            tiny.write_csv(
                tmp_path / f"{name}.csv", [{"claim": "a", "document": "b", "claim_image": f"http://127.0.0.1/{name}"}]
            )
        )
        for name in ("train", "val")
    ]
    with pytest.raises(InputError, match="could belong to"):
        refuse_shared_folders(tables)


def test_pseudo_labels_yield_to_people_and_are_never_scored(trained, fit_command, tmp_path, capsys):
    rows = [row | {"Category": ""} for row in tiny.make_rows(tmp_path, 6, seed=1)]
    truths = tiny.write_csv(tmp_path / "truths.csv", [row | {"Category": "Refute"} for row in rows[1:]])
    unlabelled, pseudo = tiny.write_csv(tmp_path / "in.csv", rows), tmp_path / "sub" / "pseudo.csv"
    command = ["pseudo-label", "--model", str(trained()), "-o", str(pseudo)]
    assert main([*command, str(truths)]) == 0
    assert {(row["Category"], row["label_origin"]) for row in tiny.read_csv(pseudo)} == {("Refute", "reviewer")}
    assert main([*command, str(unlabelled)]) == 0
    confidences = sorted(float(row["confidence"]) for row in tiny.read_csv(pseudo))
    examples = load_table(str(pseudo)).examples
    assert len(examples) == 6 and all(row.pseudo and row.both_images for row in examples)
    assert [row.pseudo for row in prefer_true_labels(examples + load_table(str(truths)).examples)] == [True] + [
        False
    ] * 5
    assert main(["evaluate", str(pseudo), "--model", str(trained())]) == 2
    assert "only pseudo labels" in capsys.readouterr().err
    assert main([*fit_command(tmp_path / "out", epochs=1), "--train", str(pseudo)]) == 0
    assert main(["evaluate", str(truths), "--model", str(tmp_path / "out")]) == 0
    assert "transductive" in capsys.readouterr().out
    assert main([*command, str(unlabelled), "--threshold", str((confidences[1] + confidences[2]) / 2)]) == 0
    assert sum(bool(row["Category"]) for row in tiny.read_csv(pseudo)) == 4


def test_the_comparison_writes_its_table(encoders, table, tmp_path):
    values = tiny.overrides(encoders, "paper-conv1d") | {"epochs": 1, "tune": "frozen", "train": table, "val": table}
    assert main(["compare", *tiny.flags(values | {"out": tmp_path})]) == 0
    lines = (tmp_path / "comparison.md").read_text().splitlines()
    assert [line.split()[1] for line in lines[4:]] == ["baseline", "paper-conv1d", "paper-attention", "paper-joint"]


def calibrated(right, start=None):
    """The config of a model that gives Refute 99.9% on 100 rows, of which so many are refuted."""
    config, outputs = FactifyConfig(), torch.tensor([[0, 0, 8.0, 0, 0]] * 100)
    rows = [Example("", "", "", "Refute" if number < right else "support") for number in range(100)]
    calibrate(config, outputs, rows, 0.9, start)
    return config


def test_calibration_tempers_an_overconfident_model():
    config = calibrated(70)
    assert (torch.tensor([0, 0, 8.0]) / config.temperature).softmax(0)[2] == pytest.approx(0.7, abs=0.02)
    assert config.review_below > 0.7


def test_easy_validation_rows_never_make_a_model_less_cautious():
    fresh, continued = calibrated(100), calibrated(100, FactifyConfig(temperature=1.3, review_below=0.85))
    assert fresh.temperature < 1.3 <= continued.temperature
    assert fresh.review_below < 0.85 == continued.review_below


def test_a_finished_model_is_replaced_only_on_request(fit_command, tmp_path, capsys):
    assert main(fit_command(tmp_path / "out", epochs=1)) == 0
    first = (tmp_path / "out" / "model.safetensors").read_bytes()
    assert main(fit_command(tmp_path / "out", epochs=2)) == 2 and "--overwrite" in capsys.readouterr().err
    assert (tmp_path / "out" / "model.safetensors").read_bytes() == first
    assert main([*fit_command(tmp_path / "out", epochs=2), "--overwrite"]) == 0
    assert (tmp_path / "out" / "model.safetensors").read_bytes() != first


def test_fit_says_what_it_kept_and_that_nothing_was_gained(trained, table, tmp_path, capsys):
    values = {"start_from": trained(), "train": table, "val_share": 0.3, "epochs": 9, "patience": 2}
    values |= {"learning_rate": 1e-9, "out": tmp_path / "out", "progress": tmp_path / "progress.json"}
    assert main(["fit", *tiny.flags(values)]) == 0
    printed = capsys.readouterr().out
    assert "Kept the weights of epoch 3." in printed and "marked for review" in printed
    assert "same 3 validation rows" in printed and "is no better than the one that it started from" in printed
    curves = tiny.read_csv(tmp_path / "out" / "curves.csv")
    assert sum(bool(row["validation_f1"]) for row in curves) == 3 and any(row["training_loss"] for row in curves)
    assert (tmp_path / "out" / "curves.png").stat().st_size
    assert json.loads((tmp_path / "progress.json").read_text())["stage"] == "Saving the model"
    own, inherited = (tmp_path / "out" / "README.md").read_text().split("The model that it started from")
    assert "| rows.csv | 7 |" in own and "| rows.csv | 10 |" in inherited


def test_report_to_reaches_the_trainer(fit_command, tmp_path, monkeypatch, capsys):
    from transformers import TrainerCallback
    from transformers.integrations import integration_utils

    logged = []

    class Board(TrainerCallback):
        def on_log(self, *_, logs, **__):
            logged.append(logs)

    monkeypatch.setitem(integration_utils.INTEGRATION_TO_CALLBACK, "tensorboard", Board)
    assert main(fit_command(tmp_path / "a", report_to="tensorboard")) == 0 and "loss" in logged[0]
    assert main(fit_command(tmp_path / "b", report_to="nowhere")) == 2
    assert "--report-to nowhere cannot be used" in capsys.readouterr().err


def test_a_full_disk_is_one_sentence(fit_command, tmp_path, monkeypatch, capsys):
    def full(*_, **__):
        raise RuntimeError("unexpected pos 704 vs 598")

    monkeypatch.setattr(torch, "save", full)
    assert main(fit_command(tmp_path / "out")) == 2
    assert "free some space and run the same command" in capsys.readouterr().err


def test_several_gpus_do_not_bring_data_parallel(fit_command, tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.TrainingArguments.n_gpu", property(lambda _: 2))
    monkeypatch.setattr(torch.nn.DataParallel, "__init__", lambda *_: pytest.fail("DataParallel was used"))
    assert main(fit_command(tmp_path / "out", epochs=1)) == 0
