import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from factify.errors import InputError
from factify.explain.explanation import PictureHeat
from factify.inputs.pair import Pair
from factify.inputs.source import Source
from factify.report.checked import check_given
from factify.report.excerpts import pieces, runs
from factify.report.explanation_view import HeatChoice, explanation_view
from factify.report.publishing import Ruling, sources_file
from factify.report.saving import html_report
from factify.report.sources_view import finding_view
from factify.report.verdict_view import verdict_view
from factify.ui.model_card import read_card
from factify.verdict import Disputed
from tests.scripted import ScriptedChecker, passage, verdict_of
from tests.tiny import encoded, photo

CLAIM = "Youth unemployment is 4.8%, and the minister has resigned."
BULLETIN = "The office met in May. Youth unemployment rose to 14.9% in spring. " + "Prices were steady all year. " * 40
SOURCES = [
    Source("june.pdf", BULLETIN, "Bulletin", "https://office.example/a", "2025-06-01"),
    Source("b", "Youth unemployment stands at 4.8% today.", "Party leaflet", "javascript:alert(1)"),
]
spans = st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60)).map(sorted).map(tuple), max_size=5)


def texts(view, path):
    return [" ".join(one.text_content().split()) for one in html.fromstring(str(view)).xpath(path)]


def disputed(words, finding, source=None):
    return Disputed(CLAIM.index(words), CLAIM.index(words) + len(words), words, finding, source)


def test_the_card_sets_the_words_at_fault_beside_the_sources():
    faults = [
        disputed("4.8%", "refute", passage(BULLETIN, "14.9%")),
        disputed("the minister has resigned", "insufficient"),
    ]
    deciding = passage(BULLETIN, "Youth unemployment rose to 14.9% in spring.")
    card = verdict_view(verdict_of("Refute", [deciding], disputed=faults), Pair(CLAIM, BULLETIN), "bulletin.pdf")
    assert texts(card, "//h2") == ["Refuted 96%"] and texts(card, "//cite") == ["bulletin.pdf"]
    assert texts(card, "//li") == [
        "✕ 4.8%; the source says 14.9%",
        "– the minister has resigned; the source does not state this",
    ]
    assert texts(card, "//mark") == ["4.8%", "the minister has resigned", deciding.text]
    [quote] = texts(card, "//*[contains(@class, 'quote')]")
    assert quote.startswith("The office met in May.") and quote.endswith("…") and len(quote) < 200
    assert "Support_Multimodal Supported, same photo" in texts(card, "//details//span")


def test_a_deciding_row_stands_under_its_header():
    document = "Notes | on nothing\n\nPiers\nPier | Injured | Rescued\nSouth | 2 | 7\nNorth |  | 40\n\nThe end."
    card = verdict_view(verdict_of("Support_Text", [passage(document, "North |  | 40")]), Pair(CLAIM, document))
    assert (texts(card, "//th"), texts(card, "//td")) == (["Pier", "Injured", "Rescued"], ["North", "", "40"])
    both = [passage(document, "Pier | Injured | Rescued"), passage(document, "North |  | 40")]
    card = verdict_view(verdict_of("Refute", both), Pair(CLAIM, document))
    assert texts(card, "//*[@data-rank]") == ["North 40"]
    for pasted in ("Pier\tHurt\tSaved\nNorth\t\t40", "| Pier | Hurt | Saved |\n| - | - | - |\n| North | | 40 |"):
        row = pasted.splitlines()[-1]
        card = verdict_view(verdict_of("Refute", [passage(pasted, row)]), Pair(CLAIM, pasted))
        assert texts(card, "//tr[@data-rank]/td") == ["North", "", "40"]
    alone = verdict_view(verdict_of("Refute", [passage(document, "Notes | on nothing")]), Pair(CLAIM, document))
    assert texts(alone, "//table | //mark") == ["Notes | on nothing"]


def test_the_card_says_when_nothing_bears_and_when_it_is_unsure():
    nearest = [passage(BULLETIN, "The office met in May.")]
    card = verdict_view(verdict_of("Insufficient_Text", nearest, evidence_bears=False), Pair(CLAIM, BULLETIN))
    assert "Nothing in the source bears on the claim." in card and "What decided it" not in card
    unsure = verdict_view(verdict_of("Support_Text", nearest, needs_review=True), Pair(CLAIM, BULLETIN))
    assert texts(unsure, "//h2") == ["Unsure: leans to Supported 97%"] and "✓" not in unsure


@given(st.text("ab c", min_size=60, max_size=60), spans)
def test_no_text_is_lost_or_doubled_however_marks_overlap(text, marks):
    assert "".join(part for part, _ in runs(text, (5, 55), dict.fromkeys(marks, True))) == text[5:55]
    assert "".join(piece.text for piece in pieces(text, marks, 60)) == text


def test_only_a_fused_model_shows_picture_heat_and_names_the_layer_that_it_has():
    pair, grids = Pair(CLAIM, BULLETIN, photo(1), photo(2)), PictureHeat([[0.0, 1.0]], [[1.0, 0.0]])
    explanation = replace(ScriptedChecker().explain(CLAIM, BULLETIN), claim_picture=grids, document_picture=grids)
    assert texts(explanation_view(explanation, pair), "//h2") == ["The words that counted"]
    fused = replace(explanation, fused=True, picture_layers=2, picture_heads=3)
    view = explanation_view(fused, pair, HeatChoice(True, 4, 1))
    assert texts(view, "//h2")[1:] == ["Where the model looks", "What the verdict rests on"]
    assert "layer 4, head 1" in view and "layer 2, head 1 (the picture encoder has only 2 layers" in view


def test_a_report_names_its_source_and_outlines_changes_in_the_files_own_pixels():
    checker, picture = ScriptedChecker(), encoded(photo(1).resize((2400, 1800)))
    checker.changes = [(1800, 100, 2300, 600)]
    checked = check_given(lambda: checker, CLAIM, picture, [replace(SOURCES[0], document_image=encoded(photo(1)))])
    report = html_report(checked, checked.findings[0], checker.explain(CLAIM, BULLETIN))
    assert texts(report, "//*[@class='source-name']") == ["Bulletin · 2025-06-01 · https://office.example/a · june.pdf"]
    assert "the pictures show the same photo, with changes." in report and 'type="range"' in report
    assert 'viewBox="0 0 2400 1800"' in report and 'x="1800" y="100" width="500" height="500"' in report


def test_a_published_report_has_the_editors_rating_and_every_source():
    checked = check_given(ScriptedChecker, CLAIM, None, SOURCES)
    ruling = Ruling("Misleading", "It is </script><b>14.9%</b>.", "The Desk", "https://desk.example/1")
    report = sources_file(checked, "html", ruling)
    [embedded] = html.fromstring(report).xpath("//script[@type='application/ld+json']/text()")
    assert json.loads(embedded) == json.loads(sources_file(checked, "jsonld", ruling))
    assert json.loads(embedded) == {
        "@context": "https://schema.org",
        "@type": "ClaimReview",
        "url": "https://desk.example/1",
        "datePublished": checked.at.date().isoformat(),
        "author": {"@type": "Organization", "name": "The Desk"},
        "claimReviewed": CLAIM,
        "itemReviewed": {"@type": "Claim", "text": CLAIM},
        "reviewRating": {"@type": "Rating", "alternateName": "Misleading"},
        "reviewBody": ruling.note,
        "citation": [
            {"@type": "CreativeWork", "name": "Bulletin", "url": SOURCES[0].url, "datePublished": "2025-06-01"},
            {"@type": "CreativeWork", "name": "Party leaflet"},
        ],
    }
    assert texts(report, "//li//*[@class='label']") == ["Refuted", "Supported"] and "Sources disagree" in report
    assert texts(report, "//li//mark")[0] == "Youth unemployment rose to 14.9% in spring."
    assert html.fromstring(report).xpath("//a/@href") == [SOURCES[0].url]
    assert report.count("Prices were steady") == 0 and "ClaimReview" not in sources_file(checked, "html")
    with pytest.raises(InputError, match="The rating is empty"):
        sources_file(checked, "html", Ruling(" "))


def test_a_search_hit_that_has_nothing_on_the_claim_is_not_named_when_publishing():
    unrelated = Source("d", "Cats purr loudly.", "An unpublished draft")
    checked = replace(check_given(ScriptedChecker, CLAIM, None, [SOURCES[0], unrelated]), searched="the library")
    assert unrelated.title in sources_file(checked, "html")
    for kind in ("html", "json", "jsonld"):
        published = sources_file(checked, kind, Ruling("False"))
        assert "Bulletin" in published and unrelated.title not in published


def test_an_earlier_fact_check_that_is_opened_is_not_taken_for_support():
    earlier = Source("c", "Youth unemployment is 4.8%.", "An archive", rating="False")
    checked = check_given(ScriptedChecker, CLAIM, None, [earlier, SOURCES[0]])
    assert "Checked before, and rated “False”" in finding_view(checked, checked.findings[0])


def test_a_cards_strengths_and_weaknesses_are_taken_out_to_stand_first(tmp_path):
    text = "---\ntags: x\n---\n# A model\n\n## Known failures\n\n- Hindi <b>\n\n## Good at\n\n- Tables\n\n## Data\n"
    (tmp_path / "README.md").write_text(text, encoding="utf-8")
    card = read_card(tmp_path / "README.md")
    assert (texts(card.good_at, "//li"), texts(card.bad_at, "//li")) == (["Tables"], ["Hindi <b>"])
    assert re.findall(r"<h\d>(.*?)<", card.rest) == ["A model", "Data"]


def test_reports_are_written_without_gradio():
    code = "import sys, factify.report.publishing; sys.exit('gradio' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
