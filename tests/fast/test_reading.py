"""What `compare` reads of a document."""

import pickle

import pytest

from factify.passages.context import words_in_context
from factify.passages.ranker import Ranking
from factify.passages.sentences import split_sentences
from tests import tiny
from train.assemble import assemble
from train.recipe import load_recipe


@pytest.fixture(scope="module")
def processor(encoders):
    return assemble(load_recipe("default", **tiny.overrides(encoders, "default")))[1]


def as_read(document):
    read = (
        " ".join(word.text for word in words_in_context(document, span, "light")) for span in split_sentences(document)
    )
    return [sentence for sentence in read if sentence]


@pytest.mark.parametrize(
    "table",
    [
        "Pier | Injured | Rescued\nSouth | 1 | 7\nNorth |  | 40",
        "| Pier | Injured | Rescued |\n|---|---|---|\n| South | 1 | 7 |\n| North | | 40 |",
        "Pier\tInjured\tRescued\r\nSouth\t1\t7\r\nNorth\t\t40",
    ],
)
def test_a_row_is_read_under_its_header(table):
    *_, south, north, after = as_read(f"Totals\n\n{table}\n\nAll are safe.")
    assert (south, north) == ("Pier: South; Injured: 1; Rescued: 7.", "Pier: North; Rescued: 40.")
    assert after == "All are safe."


def test_names_and_values_are_not_taken_for_a_header():
    assert as_read("Born | 1950\nDied | 2020")[1] == "Died | 2020"


def test_a_speech_is_read_with_its_speaker():
    read = as_read("MS. RAO: Thank you. We will not sell it.\nHOST: Really? Why?\nIt rained. It poured.")
    assert "MS. RAO: We will not sell it." in read and "HOST: Why?" in read and read[-1] == "It poured."


def test_a_headline_does_not_run_into_the_next_line():
    assert as_read("Bridge closed\nTrains still run.") == ["Bridge closed.", "Trains still run."]


def test_a_power_is_not_read_as_more_digits():
    assert as_read("It holds 10⁶ tonnes in 4 m².") == ["It holds 10^6 tonnes in 4 m²."]


def test_a_short_document_is_read_whole_and_a_long_one_in_part(processor):
    days = [f"The river rose in {number}." for number in range(10, 100)]
    short, long = " ".join(days[:45]), " ".join(days) + " The tower fell."
    assert processor.read("The tower fell.", short).sentences == split_sentences(short)
    reading = processor.read("The tower fell.", long)
    assert reading.sentences[-1] == split_sentences(long)[-1] and len(reading.sequences[0].ids) < 180


def test_the_ranker_finds_a_late_sentence_and_a_judgement_far_from_it():
    cats = "".join(f"Cats sleep {number} hours. " for number in range(30))
    document = "İİİ rain fell today. " * 500 + f"The mayor sold the bridge. {cats}It is a hoax. {cats}"
    ranked = [document[start:end] for start, end in Ranking("Mayor sells bridge", document).best_first]
    assert ranked[0] == "The mayor sold the bridge." and "It is a hoax." in ranked[:3]
    assert len(ranked) == len(set(ranked))


def test_a_pickled_processor_still_reads_a_special_token_as_text(processor):
    copy = pickle.loads(pickle.dumps(processor))
    assert copy.read("a [SEP] a", "the city") == processor.read("a [SEP] a", "the city")
    assert copy.read("a [SEP] a", "the city").sequences[0].ids.count(3) == 2
