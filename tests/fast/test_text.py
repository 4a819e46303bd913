import pytest
from hypothesis import given
from hypothesis import strategies as st

from factify import InputError
from factify.inputs.cleaning import claim_words, clean_words
from factify.inputs.pair import Pair
from factify.passages.sentences import LONGEST, split_sentences

prose = st.lists(st.sampled_from(["a", "Dr", "İ", " ", ". ", "\n", "?", "।", '"', "क", "😀", "x" * 300])).map("".join)


def sentences(text):
    return [text[start:end] for start, end in split_sentences(text)]


@given(prose | st.text())
def test_sentences_hold_every_character_once_and_in_order(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())
    assert all(one == one.strip() and 0 < len(one) <= LONGEST for one in sentences(text))


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Rao of the U.S. Army paid $3.50.", "He left."],
        ['She said "no."', "Why?", "Nobody knows."],
        ["यह सच है।", "वह झूठ है।"],
        ["A line that a PDF\nwrapped.", "Another."],
    ],
)
def test_sentence_boundaries(expected):
    assert sentences(" ".join(expected)) == expected


@pytest.mark.parametrize(
    ("tweet", "read"),
    [
        ("RT @desk: Tom &amp; Ann won 🎉 https://t.co/x", "Tom & Ann won"),
        ("@NASA found water. #Space #Breaking", "NASA found water."),
        ("He visited #NewYork #travel", "He visited New York"),
        ("#BridgeClosed", "Bridge Closed"),
    ],
)
def test_a_tweet_is_read_without_its_wrapping(tweet, read):
    assert " ".join(word.text for word in claim_words(tweet, "light")) == read


def test_the_papers_cleaning_keeps_negations():
    words = clean_words("@a It isn't the end, no 😀 #tag http://x.example we won't", "paper")
    assert " ".join(word.text for word in words) == "not end, no grinning_face not"


@pytest.mark.parametrize(
    ("claim", "document", "message"),
    [
        (" \n", "text", "claim is empty"),
        ("text", None, "document is empty"),
        (7, "text", "claim must be text"),
        ("https://t.co/x 😀", "text", "claim holds only links"),
        ("a" * 20_001, "text", "claim has 20,001 characters"),
        ("text", "a" * 20_000_001, "document has 20,000,001 characters"),
    ],
    ids=range(6),
)
def test_bad_text_names_its_field(claim, document, message):
    with pytest.raises(InputError, match=message):
        Pair.read(claim, document)
