import itertools
import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factify import Checker, InputError
from factify.cli import main
from factify.passages.sentences import split_sentences
from tests.tiny import encoded, photo

CLAIM, DOCUMENT = "RT @a: The bridge पुल isn't closed 😀 today", "The river rose. The bridge was not closed. यह सच है।"
text = st.lists(st.sampled_from(["bridge", " ", ". The", "\n", "पुल", "😀", "[SEP]", "&amp;", "\ud83d", "中"])).map(
    "".join
)


@given(text, text)
def test_any_text_gets_a_coherent_verdict(checker, claim, document):
    document = f"a {document}"
    verdict = checker.check(f"a {claim}", document)
    assert sum(verdict.probabilities.values()) == pytest.approx(1) == sum(verdict.text.values())
    assert verdict.confidence == max(verdict.probabilities.values())
    assert verdict.evidence
    for passage in verdict.evidence:
        assert passage.text == document[passage.start : passage.end].replace("\ud83d", "\ufffd")
        assert (passage.start, passage.end) in split_sentences(document.replace("\ud83d", "\ufffd"))


@pytest.mark.parametrize("recipe", ["default", "paper-conv1d"])
def test_one_picture_never_gives_a_multimodal_label(trained, recipe):
    verdict = Checker.from_pretrained(trained(recipe)).check(CLAIM, DOCUMENT, photo(1))
    assert verdict.image_match is None and "not compared" in verdict.sentence
    assert verdict.probabilities["Support_Multimodal"] == verdict.probabilities["Insufficient_Multimodal"] == 0


def test_a_picture_may_be_a_path_bytes_or_pil(checker, tmp_path):
    photo(1).save(tmp_path / "a.png")
    forms = (tmp_path / "a.png", str(tmp_path / "a.png"), encoded(photo(1), "PNG"), photo(1))
    [match] = {checker.check(CLAIM, DOCUMENT, form, photo(1)).image_match for form in forms}
    assert match > 0.5


def test_a_claim_too_long_to_read_whole_needs_review(checker, monkeypatch):
    monkeypatch.setattr(checker.engine.config, "review_below", 0.0)
    assert [checker.check("bridge " * words, DOCUMENT).needs_review for words in (5, 400)] == [False, True]


def test_check_many_is_lazy_ordered_and_names_a_bad_row(checker):
    rows = [{"claim": "The bridge " * n, "document": DOCUMENT, "claim_image": float("nan")} for n in (5, 1, 3)]
    for row, verdict in zip(rows, checker.check_many(itertools.cycle(rows)), strict=False):
        assert verdict.probabilities == pytest.approx(checker.check(row["claim"], DOCUMENT).probabilities, abs=0.02)
    verdicts = checker.check_many([rows[0], {"claim": ""}])
    next(verdicts)
    with pytest.raises(InputError, match="row 2: The claim is empty"):
        next(verdicts)


@pytest.mark.parametrize(
    ("recipe", "links", "region", "fusion_map", "picture_attention"),
    [
        ("default", True, True, False, True),
        ("paper-attention", True, False, True, True),
        ("paper-joint", True, False, True, True),
        ("paper-conv1d", False, False, False, True),
        ("paper-resnet", False, False, False, False),
        ("long-document", False, False, False, True),
    ],
)
def test_each_model_explains_what_it_has(trained, recipe, links, region, fusion_map, picture_attention):
    checker, inputs = Checker.from_pretrained(trained(recipe)), (CLAIM, DOCUMENT, photo(1), photo(1))
    shown = checker.explain(*inputs)
    assert shown.verdict == checker.check(*inputs)
    has = (shown.links, shown.region, shown.fusion_map, shown.claim_picture.attention)
    assert [part is not None for part in has] == [links, region, fusion_map, picture_attention]
    assert "पुल" in [word.text for word in shown.claim_words] and "isn't" in [word.text for word in shown.claim_words]
    assert all(DOCUMENT[word.start : word.end] == word.text for word in shown.document_words)
    assert max(word.heat for word in shown.claim_words + shown.document_words) == 1
    assert sum(shown.reliance.values()) == pytest.approx(1)
    for row in (shown.links or []) + (shown.fusion_map or []):
        assert sum(row) == pytest.approx(1, abs=0.01)
    assert checker.explain(CLAIM, DOCUMENT, None, photo(1)).claim_picture is None


def test_layer_and_head_choose_the_raw_attention(checker):
    maps = [checker.explain(CLAIM, DOCUMENT, layer=layer, head=head).links for layer, head in ((1, 1), (1, 2), (2, 1))]
    assert maps[0] != maps[1] and maps[0] != maps[2]
    with pytest.raises(InputError, match="layer is 3"):
        checker.explain(CLAIM, DOCUMENT, layer=3)


def test_the_command_gives_the_same_numbers_and_a_report(checker, trained, tmp_path, capsys):
    command = ["check", "--claim", "<b>" + CLAIM, "--document", DOCUMENT, "--model", str(trained())]
    assert main([*command, "--json", "--report", str(tmp_path / "r.html")]) == 0
    assert json.loads(capsys.readouterr().out) == checker.check("<b>" + CLAIM, DOCUMENT).to_dict()
    assert "&lt;b&gt;RT" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert main([*command, "--claim-image", __file__]) == 2
    assert capsys.readouterr().err.startswith("error: The claim image is not a picture")


def test_importing_and_help_load_no_heavy_library():
    code = "import sys, factify.cli, train.cli; print({'torch', 'gradio', 'transformers'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_importing_changes_no_setting_of_the_environment():
    libraries = "import os, torch, cv2, sklearn, transformers.modeling_utils, transformers.trainer"
    code = f"{libraries}; old = dict(os.environ); import factify.engine, train.api; print(dict(os.environ) == old)"
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True, env=without_our_settings()).strip() == "True"
    )


def without_our_settings():
    return {name: value for name, value in os.environ.items() if "CACHE_CAPACITY" not in name}
