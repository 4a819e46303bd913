import json
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSequenceClassification

from factify import Checker, ModelError
from factify.inputs.pair import Pair
from factify.model.modeling import FactifyModel
from factify.reading.loading import load_processor
from tests import tiny
from train.assemble import assemble
from train.data.tables import load_table
from train.recipe import load_recipe

RECIPES = list(tiny.RECIPE_ENCODERS)
FIXTURES = Path(__file__).parents[1] / "fixtures"
SHORT = Pair("The bridge fell.", "The mayor rose.", tiny.photo(1), None)
LONG = Pair(
    "The tower opened on monday in the city, not friday.",
    "The river rose. Closed a school. " * 9,
    tiny.photo(2),
    tiny.photo(2),
)


def fresh(encoders, recipe, **values):
    model, processor = assemble(load_recipe(recipe, **tiny.overrides(encoders, recipe) | values))
    return model.eval(), processor


@torch.no_grad()
def probabilities(model, processor, pairs):
    return model(**processor(pairs)).logits.exp()


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_recipe_overfits_a_few_rows(trained, table, recipe):
    rows = load_table(str(table)).examples
    verdicts = Checker.from_pretrained(trained(recipe)).check_many(vars(row) for row in rows)
    assert [verdict.label for verdict in verdicts] == [row.label for row in rows]


@pytest.mark.parametrize("recipe", RECIPES)
def test_save_and_load_keep_every_tensor_and_the_logits(encoders, tmp_path, recipe):
    model, processor = fresh(encoders, recipe)
    for parameter in model.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    loaded = FactifyModel.from_pretrained(tmp_path)
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), rtol=0, atol=0)
    again = probabilities(loaded, load_processor(tmp_path, loaded.config), [SHORT, LONG])
    torch.testing.assert_close(again, probabilities(model, processor, [SHORT, LONG]))
    loaded.for_inference(torch.device("cpu"), torch.float32)
    torch.testing.assert_close(probabilities(loaded, processor, [SHORT, LONG]), again, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("recipe", "text"),
    [
        *((recipe, None) for recipe in RECIPES),
        *(("default", "bert"), ("paper-joint", "roberta"), ("paper-conv1d", "bigbird"), ("paper-attention", "deberta")),
    ],
)
def test_padding_and_masked_pictures_change_nothing(encoders, recipe, text):
    model, processor = fresh(encoders, recipe, **({"text_encoder": str(encoders / text)} if text else {}))
    pairs = [SHORT, LONG, Pair("The city.", "The river.")]
    alone = torch.cat([probabilities(model, processor, [pair]) for pair in pairs])
    torch.testing.assert_close(probabilities(model, processor, pairs), alone, atol=1e-5, rtol=0)


def test_the_papers_shapes_and_shared_weights(encoders):
    model, processor = fresh(encoders, "paper-conv1d", image_size=224)
    calls = {}
    for name in ("text_encoder", "image_encoder", "fusion.side", "fusion.classifier"):
        model.get_submodule(name).register_forward_hook(
            lambda _m, inputs, output, name=name: calls.setdefault(name, []).append((inputs, output))
        )
    probabilities(model, processor, [Pair("bridge " * 300, "river " * 300, *LONG.images)])
    # One call each: claim and document go through the same weights.
    [(_, text)], [(_, images)], [(sides, _)], [(fused, logits)] = calls.values()
    assert (text.last_hidden_state.shape, images.last_hidden_state.shape) == ((2, 256, 32), (2, 197, 32))
    assert (sides[0].shape, fused[0].shape, logits.shape) == ((1, 2, 64), (1, 32), (1, 5))
    assert model.fusion.text_pool.conv.kernel_size == model.fusion.image_pool.conv.kernel_size == (3,)
    assert model.fusion.text_pool.conv is not model.fusion.image_pool.conv


@pytest.mark.parametrize(("recipe", "sequences"), [("paper-attention", 2), ("paper-joint", 1)])
def test_attention_fusion_sees_all_sequences_end_to_end(encoders, recipe, sequences):
    model, processor = fresh(encoders, recipe)
    batch = processor([LONG])
    assert batch["input_ids"].shape[1] == sequences
    assert model(**batch).fused.attention.shape[-1] == sequences * (batch["input_ids"].shape[2] + 1) + 2 * (17 + 1)


def test_an_untuned_reader_equals_its_nli_checkpoint(encoders):
    model, processor = fresh(encoders, "default")
    assert model.uses_fast_pass
    batch = processor([SHORT, LONG])
    checkpoint = AutoModelForSequenceClassification.from_pretrained(encoders / "deberta")
    expected = checkpoint(batch["input_ids"][:, 0], batch["attention_mask"][:, 0].long()).logits[:, [1, 2, 0]]
    torch.testing.assert_close(model(**batch).fused.logits, expected, atol=1e-4, rtol=0)
    # So that a machine without bfloat16 tests the packed layers too.
    with patch("factify.kernels.PACKED_DTYPES", (torch.float32,)):
        ready = model.for_inference(torch.device("cpu"), torch.float32)
    torch.testing.assert_close(ready(**batch).fused.logits, expected, atol=1e-4, rtol=0)


def test_the_reader_gives_the_states_and_attention_of_transformers(encoders):
    model, processor = fresh(encoders, "default")
    ids, types, mask = (processor([LONG])[name][0] for name in ("input_ids", "token_type_ids", "attention_mask"))
    expected, attentions = model.text_encoder(ids, mask.long(), output_attentions=True), []
    torch.testing.assert_close(model.text_states(ids, types, mask, attentions.append), expected.last_hidden_state)
    torch.testing.assert_close(tuple(attentions), expected.attentions)


@pytest.mark.parametrize("recipe", ["default", "paper-attention"])
def test_bfloat16_checks_and_explains_like_float32(trained, monkeypatch, recipe):
    if not torch.cpu._is_avx512_bf16_supported():
        monkeypatch.setattr("factify.model.modeling.use_onednn", lambda *_, **__: None)
    results = []
    for dtype in (torch.float32, torch.bfloat16):
        monkeypatch.setattr("factify.engine.base.fast_dtype", lambda _, dtype=dtype: dtype)
        results.append(Checker.from_pretrained(trained(recipe)).explain(LONG.claim, LONG.document, *LONG.images))
    assert results[1].verdict.probabilities == pytest.approx(results[0].verdict.probabilities, abs=0.1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"trained": False}, "never trained"),
        ({"format_version": 99}, "newer"),
        ({"model_type": "bert"}, "not a Factify model"),
    ],
)
def test_a_model_that_cannot_answer_is_refused(trained, tmp_path, change, message):
    path = shutil.copytree(trained(), tmp_path / "model") / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ModelError, match=message):
        Checker.from_pretrained(path.parent)


def test_a_missing_head_is_refused_not_made_up(trained, tmp_path):
    path = shutil.copytree(trained(), tmp_path / "model") / "model.safetensors"
    save_file({name: value.clone() for name, value in load_file(path).items() if "stance" not in name}, path)
    with pytest.raises(ModelError, match="fusion.stance"):
        Checker.from_pretrained(path.parent)


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json", "processor_config.json"])
def test_a_damaged_file_is_one_sentence(trained, tmp_path, name):
    path = shutil.copytree(trained(), tmp_path / "model") / name
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(ModelError, match="damaged"):
        Checker.from_pretrained(path.parent)


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_of_each_format_answers_as_it_did(version, monkeypatch):
    monkeypatch.setattr("factify.engine.base.fast_dtype", lambda _: torch.float32)
    folder = FIXTURES / f"format-{version}"
    checker = Checker.from_pretrained(folder / "model")
    for row in json.loads((folder / "model-answers.json").read_text(encoding="utf-8")):
        assert checker.check(row["claim"], row["document"]).text == pytest.approx(row["text"], abs=0.05)
        assert checker.explain(row["claim"], row["document"]).document_words
