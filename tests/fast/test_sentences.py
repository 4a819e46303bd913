import pytest
from hypothesis import given
from hypothesis import strategies as st

from factify.passages.sentences import LONGEST_ROW, sentence_texts

pieces = ["a", "Ltd", "U.S", " ", ". ", "\n", "\r\n", " | ", "[3]", "³", "#", "?", "The", "x" * 700]


@given(st.lists(st.sampled_from(pieces)).map("".join))
def test_no_character_is_lost_among_tables_and_note_marks(text):
    found = sentence_texts(text)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(one == one.strip() and 0 < len(one) <= LONGEST_ROW for one in found)


@pytest.mark.parametrize(
    "expected",
    [
        ["Northwind Ltd. Europe did not win the bid.", "It appealed."],
        ["The bid went to Northwind Ltd.", "It appealed."],
        ["The storm sank approx. 40 boats.", "Nobody was hurt."],
        ["It opened on Mar. 3.", "Crowds came."],
        ["The pier closed.[3]", "Ferries stopped.[4][note 1]", "Buses ran.¹²", "Trains did not."],
        ["the pier is closed.", "ferries are running."],
        ["is it shut?", "dr. rao says no.", "the u.s. navy left at 5 p.m. on friday."],
        ["He moved to the U.S.", "The rest stayed in Washington, D.C. for a year."],
        ['"Why?" she asked.', "He said no.", "J. K. Rao has a Ph.D. in E. coli."],
        ["1. Close the pier.", "2. Call the divers."],
        ["Sales doubled.", "iPhone owners paid most."],
        ["پل بند ہے۔", "کشتیاں چل رہی ہیں۔"],
        ["ድልድዩ ተዘግቷል።", "ጀልባዎች ይሠራሉ።"],
        ["Ab dem 2. März ist die Brücke zu.", "Die Kosten stiegen um 12.", "Das war teuer."],
        ["It was sold to the\nHarbour Trust.", "See vol. 3, pp. 10-12."],
    ],
    ids=lambda expected: expected[0],
)
def test_sentence_boundaries(expected):
    assert sentence_texts(" ".join(expected)) == expected


@pytest.mark.parametrize(
    "lines", [["Our ruling", "It is false."], ["Sales", "iPhone sales fell."], ["# Sales", "fell"]]
)
def test_a_heading_stands_apart(lines):
    assert sentence_texts("\n".join(lines)) == lines


def test_each_row_of_a_table_is_one_span():
    rows = ["pier | note | hurt", "north | Shut. Reopens soon! | 2", "| " + "very " * 100 + "long |", "south | | 0"]
    assert sentence_texts("Results\n" + "\n".join(rows) + "\nthat is all.") == ["Results", *rows, "that is all."]


def test_one_line_with_a_bar_is_prose():
    assert sentence_texts("VIDEO | It rained. Flights stopped.\nMore soon.")[0] == "VIDEO | It rained."
