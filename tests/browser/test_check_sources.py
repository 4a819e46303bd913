import json

import pytest
from lxml import html
from playwright.sync_api import expect

from factify.inputs.source import Source
from factify.sources.library import Library
from tests.browser.chromium import check, download, hand_over
from tests.library import stand_in_encoders  # noqa: F401
from tests.servers import serving

CLAIM = "The ferry carried 91,000 passengers."
FILES = {
    "leaflet.txt": b"Our ferry carried 91,000 passengers.",
    "accounts.txt": b"Fares rose. The ferry carried 38,200 passengers.",
    "broken.pdf": b"x",
}
ARTICLE = b"""<html><head><title>Ferry figures</title>
<meta property="article:published_time" content="2026-02-03"></head>
<body><article><p>The harbour has published its accounts. The ferry carried 38,200 passengers.</p>
</article></body></html>"""


def test_several_files_disagree_open_one_by_one_and_are_published(scripted_app, visit):
    page = visit(scripted_app[0])
    hand_over(page, "#document textarea", "drop", FILES)
    expect(page.locator("#message")).to_contain_text("broken.pdf")
    check(page, CLAIM, "")
    expect(page.locator(".together h2")).to_have_text("Sources disagree")
    page.get_by_label("Open the full check of accounts.txt").click()
    expect(page.locator(".verdict .faults")).to_contain_text("91,000; the source says 38,200")
    expect(page.locator(".document-words")).to_contain_text("Fares rose.")
    page.get_by_role("button", name="All sources").click()
    expect(page.locator(".source .label")).to_have_text(["Supported", "Refuted"])

    page.locator("#publish summary").click()
    expect(page.get_by_label("Your rating")).to_be_empty()
    page.get_by_label("Your rating").fill("Misleading")
    report = html.fromstring(download(page, "Save the fact-check").read_bytes())
    review = json.loads(report.xpath("//script[@type='application/ld+json']/text()")[0])
    assert review["reviewRating"]["alternateName"] == "Misleading"
    assert [source["name"] for source in review["citation"]] == ["leaflet.txt", "accounts.txt"]
    check(page, "The fares rose.", "")
    expect(page.get_by_label("Your rating")).to_be_empty()


def test_the_demo_library_is_searched_by_words_and_by_a_picture_alone(scripted_app, visit):
    page = visit(scripted_app[0])
    page.get_by_role("button", name="No source: search").click()
    expect(page.locator(".together .lead")).to_contain_text("The sources disagree")
    expect(page.locator(".together .lead")).to_contain_text("the demo library")
    expect(page.locator(".source.checked_before")).to_contain_text("rated “Outdated”")
    page.get_by_role("button", name="An old photo").click()
    expect(page.locator(".together .sentence")).to_contain_text("The earliest is dated 2014-06-17.")
    expect(page.locator(".source img")).to_have_count(2)


@pytest.mark.parametrize("headers", [{}, {"x-forwarded-for": "203.0.113.9"}], ids=["reviewer", "visitor"])
def test_only_a_reviewer_searches_the_real_library_and_has_links_fetched(scripted_app, visit, monkeypatch, headers):
    with Library() as library:
        library.add([Source("draft", "The ferry carried 38,200 passengers.", "An unpublished draft")])
    page, fetched = visit(scripted_app[0], extra_http_headers=headers), []
    check(page, CLAIM, "")
    expect(page.locator(".together")).to_be_visible()
    assert ("An unpublished draft" in page.content()) == (not headers)
    with serving(lambda *request: fetched.append(request) or (200, ARTICLE, {"content-type": "text/html"})) as host:
        check(page, CLAIM, f"{host}/ferry")
        expect(page.locator("#verdict .error")).to_contain_text("only for reviewers" if headers else "private")
        monkeypatch.setattr("factify.inputs.fetch.ALLOWED_PRIVATE", {host.removeprefix("http://")})
        assert not fetched
        page.locator("#check").click()
        expect(page.locator("#answer")).not_to_have_attribute("aria-busy", "true")
    if headers:
        assert not fetched
    else:
        source = json.loads(download(page, "Save JSON").read_text())["source"]
        assert (source["title"], source["url"], source["date"]) == ("Ferry figures", f"{host}/ferry", "2026-02-03")
