import json
import os
import socket
import subprocess
import sys
import zipfile
from dataclasses import asdict, replace
from random import Random

import pytest
import torch
from safetensors.torch import load_file

from factify import Checker, InputError
from factify.model import encoders as encoder_functions
from factify.model.config import FactifyConfig
from tests import tiny
from train import edits
from train.anchors import anchor_rows
from train.assemble import assemble
from train.cli import main
from train.cues import learn_cues
from train.data.tables import Example, load_table, prefer_true_labels, refuse_shared_folders
from train.denials import learn_denials
from train.generated import DENIED_CLAIMS, generate
from train.recipe import load_recipe
from train.scoring.calibrate import calibrate
from train.trainer import Collator, FactifyTrainer, loss_of
from train.unruled import without_rulings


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
    assert [one["rows"] for one in json.loads((tmp_path / "out" / "results.json").read_text())["train"]] == [10, 3]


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


def test_evaluate_and_baseline_report_alike(trained, table, tmp_path):
    answer = tmp_path / "answer.zip"
    assert (
        main(["evaluate", str(table), *tiny.flags({"model": trained(), "out": tmp_path / "a", "answer": answer})]) == 0
    )
    assert main(["baseline", *tiny.flags({"train": table, "val": table, "out": tmp_path / "b"})]) == 0
    for folder in ("a", "b"):
        assert {path.name for path in (tmp_path / folder).iterdir()} == {
            "scores.json",
            "confusion.png",
            "calibration.png",
        }
    assert json.loads((tmp_path / "a" / "scores.json").read_text())["weighted_f1"] == 1
    assert zipfile.ZipFile(answer).read("answer.csv").startswith(b"Id,Category\n1,Support_Multimodal\n2,Support_Text\n")


def test_the_comparison_writes_its_table(encoders, table, tmp_path):
    values = tiny.overrides(encoders, "paper-conv1d") | {"epochs": 1, "tune": "frozen", "train": table, "val": table}
    assert main(["compare", *tiny.flags(values | {"out": tmp_path})]) == 0
    lines = (tmp_path / "comparison.md").read_text().splitlines()
    assert [line.split()[1] for line in lines[4:]] == ["baseline", "paper-conv1d", "paper-attention", "paper-joint"]


def test_calibration_tempers_an_overconfident_model():
    config = FactifyConfig()
    outputs = torch.tensor([[0, 0, 8.0, 0, 0]] * 100)
    calibrate(config, outputs, [Example("", "", "", "Refute" if number < 70 else "support") for number in range(100)])
    assert (outputs[0, :3] / config.temperature).softmax(0)[2] == pytest.approx(0.7, abs=0.02)
    assert config.review_below > 0.7


def test_cues_are_learned_from_the_rows():
    endings = {"support": "Quite sound.", "Refute": "Utter bunk."}
    rows = [
        Example("", f"{n}", f"Some filler. {ending} More of that.", label)
        for n in range(40)
        for label, ending in endings.items()
    ]
    cues = learn_cues(rows)
    assert cues["bunk"] > 0.1 > cues.get("filler", 0)


def test_words_of_denial_are_learned_and_a_storys_subject_is_not():
    rows = [Example("", "Fact", f"Plain words {n}.", "support", group=f"{n}") for n in range(40)]
    rows += [Example("", "Fact", f"Plain poppycock {n}.", "Refute", group=f"{n}") for n in range(40)]
    rows += [Example("", "Fact", f"Plain zebras {n}.", "Refute", group="one story") for n in range(40)]
    weights = learn_denials([rows], seed=0)
    assert weights["poppycock"] > 0.3 > weights.get("plain", 0) and "zebras" not in weights


def test_only_a_long_article_with_an_outright_ruling_loses_it():
    argument = [f"Record {n} shows otherwise." for n in range(25)]
    ruled = Example("", "Fact", " ".join([*argument, "Bunk."]), "Refute")
    others = [
        replace(ruled, document=" ".join(argument)),
        replace(ruled, document="It fell. Bunk."),
        replace(ruled, claim="Other", label="insufficient"),
    ]
    assert without_rulings([ruled, *others], {"bunk": 9}, 4, seed=0) == [replace(ruled, document="\n".join(argument))]


def council_rows():
    return [
        Example(
            "",
            f"In May, Mayor Smith{name} was given 12 more buses",
            f"The council of Town{name} was asked for 12 more buses by Mayor Smith{name} on Monday. "
            f"Drivers in the north have waited for them since March, when the depot of {name} closed.",
            "support",
        )
        for name in "abcdef"
    ]


def test_generated_rows_are_seeded_and_their_labels_follow_from_their_texts():
    made = generate(council_rows(), 200, seed=1)
    assert made == generate(council_rows(), 200, seed=1) != generate(council_rows(), 200, seed=2)
    assert all(sum(row.label == label for row in made) > 35 for label in ("support", "insufficient", "refute"))
    for row in made:
        if row.label != "support" and row.claim.rstrip(".") in row.document:
            assert not row.document.startswith(row.claim.rstrip(".")), "only a report may hold an unsupported claim"


@pytest.mark.parametrize(("own", "denied"), [("support", "refute"), ("Refute", "support"), ("insufficient",) * 2])
def test_denying_a_claim_turns_its_label_round(own, denied):
    rows = [replace(row, label=own) for row in council_rows()]
    made = generate(rows, 30, seed=0, kinds=DENIED_CLAIMS)
    assert {row.label for row in made} == {denied}
    assert {row.document for row in made} <= {row.document for row in rows}
    assert not generate([replace(row, claim="Hoax: more buses") for row in rows], 30, seed=0, kinds=DENIED_CLAIMS)


def test_a_mix_takes_both_sides_of_a_refuted_claim_first(tmp_path):
    rows = [{"claim": f"Claim {n}", "document": "Yes.", "Category": "support"} for n in range(30)]
    rows += [{"claim": f"Claim {n}", "document": "No.", "Category": "refute"} for n in (7, 21)]
    taken = load_table(str(tiny.write_csv(tmp_path / "rows.csv", rows)), mix="2/0/2").examples
    assert sorted(row.claim for row in taken) == ["Claim 21", "Claim 21", "Claim 7", "Claim 7"]


@pytest.mark.parametrize(
    ("edit", "sentence", "expected"),
    [
        (edits.negated, "It was built and is open.", "It was not built and is open."),
        (edits.negated, "It isn't open.", "It is open."),
        (edits.opposite, "The shop is empty.", "The shop is full."),
        (edits.other_name, "She met Anna Costa.", "She met Bo."),
        # 50 is "over 10" too, so a change would be no contradiction.
        (edits.other_number, "It has over 50 rooms.", None),
    ],
)
def test_an_edit_changes_one_fact(edit, sentence, expected):
    assert edit(sentence, ["Bo"], Random(0)) == expected


def test_anchor_rows_carry_the_models_own_answers(encoders, monkeypatch):
    monkeypatch.setattr("train.anchors.fast_dtype", lambda _: torch.float32)
    model, processor = assemble(load_recipe("default", **tiny.overrides(encoders, "default")))
    rows = anchor_rows(model, processor, council_rows(), 6, seed=0)
    batch = Collator(processor, 0)([asdict(row) for row in rows])
    allowed, shares = batch.pop("labels"), batch.pop("shares")
    logits = model.cpu()(**batch).logits
    [at_start] = torch.autograd.grad(loss_of(logits, allowed, shares), model.fusion.stance.bias, retain_graph=True)
    [as_labels] = torch.autograd.grad(loss_of(logits, allowed), model.fusion.stance.bias)
    assert at_start.abs().max() < 1e-4 < as_labels.abs().max()
