"""A small reader and a large one, trained by one command on the written cases, with tiny encoders."""

import json
import shutil
from dataclasses import replace
from unittest.mock import patch

import pytest
import torch

from factify import Checker, ModelError
from factify.labels import stance_of
from factify.model import fast_deberta
from factify.model.config import FactifyConfig
from tests import tiny
from train.api import evaluate, fit
from train.data.example import Example
from train.scoring.calibrate import QuickFindings, calibrate
from train.trainer import FactifyTrainer

DAYS = ("monday", "friday")
DOCUMENT = "The river rose. The {thing} opened on {day}. The mayor is in the city."


def marked_rows():
    """The claim's day is right or wrong, or it adds a part. One sentence decides."""
    rows = []
    for thing in ("bridge", "tower", "school"):
        for day, other in (DAYS, DAYS[::-1]):
            claims = {
                "support": (f"The {thing} opened on {day}.", ""),
                "refute": (f"The {thing} never opened on {other}.", "never"),
                "insufficient": (f"The {thing} opened on {day}, a tower fell.", "fell"),
            }
            rows += [
                {"claim": claim, "document": DOCUMENT.format(thing=thing, day=day), "label": label}
                | {"evidence": f"opened on {day}", "at_fault": fault}
                for label, (claim, fault) in claims.items()
            ]
    return rows


@pytest.fixture(scope="module")
def settings(encoders, tmp_path_factory):
    values = tiny.overrides(encoders, "default") | {"epochs": 25, "batch_size": 6, "mix": "", "by_meaning": False}
    values |= {"last_mix": "", "learning_rate": 5e-3, "head_learning_rate": 5e-3}
    quick = tmp_path_factory.mktemp("recipe") / "small.toml"
    quick.write_text('extends = "shipped-quick"\n' + "".join(f"{k} = {json.dumps(v)}\n" for k, v in values.items()))
    return values | {"recipe": "shipped", "quick": str(quick), "val_share": 0.0, "val_mix": ""}


@pytest.fixture(scope="module")
def folder(settings, tmp_path_factory):
    return fit(marked_rows(), tmp_path_factory.mktemp("two") / "model", **settings).folder


@pytest.fixture(scope="module")
def both(folder):
    return Checker.from_pretrained(folder)


def test_the_reasons_come_from_the_rows_marks(both):
    for row in marked_rows():
        verdict = both.check(row["claim"], row["document"])
        assert stance_of(verdict.label) == row["label"]
        assert row["evidence"] in verdict.evidence[0].text
        expected = [(row["at_fault"], row["label"])] if row["at_fault"] else []
        assert [(row["claim"][one.start : one.end], one.finding) for one in verdict.disputed] == expected


def test_heat_follows_the_marks_and_a_chosen_layer_shows_raw_attention(both):
    row = marked_rows()[1]
    shown = both.explain(row["claim"], row["document"])
    assert shown.verdict == both.check(row["claim"], row["document"])
    assert max(shown.claim_words, key=lambda word: word.heat).text == "never"
    hottest, deciding = max(shown.document_words, key=lambda word: word.heat), shown.verdict.evidence[0]
    assert deciding.start <= hottest.start < deciding.end
    assert all(sum(links) == pytest.approx(1, abs=0.01) for links in shown.links)
    assert both.explain(row["claim"], row["document"], layer=1).links != shown.links


def test_an_explanation_takes_no_more_passes_than_its_check(both):
    row = marked_rows()[1]
    with patch.object(fast_deberta, "read", wraps=fast_deberta.read) as read:
        verdict = both.check(row["claim"], row["document"])
        passes = read.call_count
        assert both.explain(row["claim"], row["document"]).verdict == verdict
    assert read.call_count == 2 * passes > 0


def test_a_long_claim_is_explained_only_as_far_as_it_was_read(both):
    shown = both.explain("桥" * 20_000, DOCUMENT)
    assert len(shown.claim_words) < 300 and shown.verdict.needs_review


@pytest.mark.parametrize(
    ("claim", "above", "alone"),
    [("The bridge opened.", 1.0, False), ("The bridge opened.", 0.0, True), ("पुल खुल गया।", 1.0, True)],
)
def test_the_small_reader_answers_other_scripts_and_what_it_is_sure_of(both, folder, monkeypatch, claim, above, alone):
    monkeypatch.setattr(both.engine.config, "quick_above", [above] * 3)
    small = Checker.from_pretrained(folder / "quick").check(claim, DOCUMENT)
    assert (both.check(claim, DOCUMENT).text == small.text) is alone


def test_half_a_model_is_refused(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "model", ignore=shutil.ignore_patterns("quick"))
    with pytest.raises(ModelError, match='lacks its folder "quick"'):
        Checker.from_pretrained(tmp_path / "model")


def test_a_further_fit_trains_both_and_scores_what_is_served(folder, tmp_path, monkeypatch):
    rows, runs, run = marked_rows(), [], FactifyTrainer.run

    def dying_in_the_second_stage(trainer):
        runs.append(trainer.recipe.start_from)
        if len(runs) == 2:
            raise KeyboardInterrupt
        return run(trainer)

    monkeypatch.setattr(FactifyTrainer, "run", dying_in_the_second_stage)
    validation = [row | {"label": "support"} for row in rows[:5]] + rows * 3 + [rows[0] | {"claim": "पुल खुल गया।"}]
    options = {"val": validation, "start_from": str(folder), "epochs": 1, "precision": "fp32"}
    with pytest.raises(KeyboardInterrupt):
        fit(rows, tmp_path / "out", **options)
    results = fit(rows, tmp_path / "out", **options).results
    assert runs == [str(folder / "quick"), str(folder), str(folder)]
    assert [table["table"] for table in results["train"]] == ["a list", "model-written cases"]
    monkeypatch.setattr("factify.engine.base.fast_dtype", lambda _: torch.float32)
    for model, key in ((tmp_path / "out", "scores"), (folder, "before")):
        served = evaluate(validation, model).scores
        assert served["confusion"] == results[key]["confusion"]
        assert served["calibration_error"] == pytest.approx(results[key]["calibration_error"], abs=1e-3)


def test_the_small_reader_settles_only_the_findings_that_it_gets_right():
    truths = ["insufficient"] * 40 + ["support"] * 30 + ["Refute"] * 10
    rows = [replace(Example("", "", ""), label=label) for label in truths]
    sure = torch.eye(3) * 5
    quick = QuickFindings(sure[[1] * 40 + [0] * 40].log_softmax(-1), torch.ones(80, dtype=torch.bool))
    large = torch.cat([sure[[1] * 40 + [0] * 30 + [2] * 10], torch.zeros(80, 2)], dim=1)
    config = FactifyConfig()
    calibrate(config, large, rows, 0.95, quick=quick)
    support, insufficient, refute = config.quick_above
    assert insufficient < quick.scores.exp().max() < min(support, refute)
