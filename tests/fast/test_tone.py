import pytest
import torch

from factify.model.compare_fusion import tipped
from factify.model.tone import BASE, STRONGEST, tone_of
from factify.passages.sentences import split_sentences

DENIALS = {BASE: -0.5, "bunk": 1.0, "utter bunk": 9.0}


def tone(claim, document, denials=DENIALS):
    return tone_of(claim, document, split_sentences(document), 0, denials)


def test_words_of_denial_count_only_near_the_match_and_up_to_a_limit():
    plain = tone("It fell", "It fell.")
    assert plain < 0 < tone("It fell", "It fell. Bunk.") < tone("It fell", "It fell. Utter bunk.") == STRONGEST
    assert tone("It fell", "It fell. " + "Tea was served. " * 200 + "Utter bunk.") == plain


@pytest.mark.parametrize("claim", ["It didn't fall", "The fall was a HOAX", "पुल नहीं गिरा"])
def test_a_claim_that_denies_gets_no_tone(claim):
    assert tone(claim, "It fell. Utter bunk.") == 0


def test_a_model_that_learned_no_denials_is_not_tipped():
    logits = torch.tensor([[2.0, -1.0, 0.5]])
    assert torch.allclose(tipped(logits, torch.tensor([tone("It fell", "Utter bunk.", {})])), logits)


def test_tone_moves_support_to_refute_and_leaves_insufficient():
    logits = torch.tensor([[1.0, 0.5, 0.0]])
    before, after = logits.softmax(-1)[0], tipped(logits, torch.tensor([2.0])).softmax(-1)[0]
    assert after[1] == pytest.approx(before[1]) and after.argmax() == 2


def test_a_denial_that_is_not_read_still_reaches_the_verdict(checker, monkeypatch):
    claim, document = "The bridge fell", "The bridge fell. " * 2 + "".join(f"Tea {n} was served. " for n in range(60))
    document += "Utter bunk. " + "".join(f"Cake {n} was cut. " for n in range(20))
    settings = checker.engine.processor.settings
    monkeypatch.setattr(settings, "denials", {})
    without = checker.check(claim, document)
    monkeypatch.setattr(settings, "denials", DENIALS)
    verdict = checker.check(claim, document)
    assert not any("bunk" in passage.text for passage in verdict.evidence)
    assert verdict.text["refute"] / verdict.text["support"] > 10 * without.text["refute"] / without.text["support"]
