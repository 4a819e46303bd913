import pytest
import torch

from factify.engine.reasons import WordMarks, reasons
from factify.inputs.pair import Pair


@pytest.mark.parametrize(("at_fault", "disputed"), [(0.9, ["friday"]), (0.3, [])])
def test_words_are_disputed_only_if_they_are_likely_at_fault(checker, at_fault, disputed):
    pair, processor = Pair("It opened friday", "It opened monday."), checker.engine.processor
    findings = torch.tensor([[1, 0, 0], [1, 0, 0], [1 - at_fault, 0, at_fault]])
    marks = WordMarks(findings, torch.ones(3) / 3, torch.tensor([0, 0, 1.0]), 0)
    reading, ranking = processor.read(pair.claim, pair.document), processor.rank(pair.claim, pair.document)
    assert [one.text for one in reasons(pair, "refute", reading, marks, ranking).disputed] == disputed


@pytest.mark.parametrize(
    ("pointer", "quoted"), [([0, 0, 0.2, 0.8, 0], "Is it open?\nNo."), ([0, 0, 0, 0, 1], "Sorry.")]
)
def test_a_bare_answer_is_quoted_with_its_question(checker, pointer, quoted):
    pair, processor = Pair("Open", "Is it open?\nNo. Sorry."), checker.engine.processor
    marks = WordMarks(torch.eye(3)[2:], torch.tensor(pointer).float(), torch.zeros(5), 0)
    reading, ranking = processor.read(pair.claim, pair.document), processor.rank(pair.claim, pair.document)
    assert [one.text for one in reasons(pair, "refute", reading, marks, ranking).evidence] == [quoted]


def test_the_source_words_stay_within_one_cell(checker):
    pair, processor = Pair("91", "Route | Riders | Delays\nQuay | 38 | 31"), checker.engine.processor
    reading, ranking = processor.read(pair.claim, pair.document), processor.rank(pair.claim, pair.document)
    strengths = torch.tensor([0] * (len(reading.document_words) - 2) + [0.9, 0.8])
    [disputed] = reasons(
        pair, "refute", reading, WordMarks(torch.eye(3)[2:], strengths, strengths, 0), ranking
    ).disputed
    assert disputed.source.text == "38"
