import json

import httpx
from playwright.sync_api import expect

from factify.inputs.source import Source
from factify.sources import demo
from factify.sources.library import Library
from tests.browser.chromium import hand_over, open_tab

FERRY = "The ferry will stop in October. <img src=x onerror=alert(1)>"


def test_a_reviewer_searches_the_demo_then_adds_opens_and_removes(scripted_app, visit):
    page = visit(scripted_app[0])
    open_tab(page, "Sources")
    rows, claim = page.locator("#sources-list li"), page.locator('#sources [name="claim"]')
    expect(page.locator("#sources-about")).to_contain_text("demo library")
    hand_over(page, "#sources-search", "drop", {"post.jpg": demo.old_photo()}, "image/jpeg")
    expect(rows).to_have_count(2)
    expect(rows.first).to_contain_text("Earliest with this photo")
    page.locator('#sources [data-do="clear"]').click()

    hand_over(page, "#sources-add", "drop", {"ferry.txt": FERRY.encode(), "broken.pdf": b"no"})
    page.get_by_role("button", name="Add to the library").click()
    expect(page.locator("#sources-status")).to_contain_text("broken.pdf")
    expect(page.locator("#sources-about")).to_contain_text("holds 1 source.")
    claim.fill("The ferry will stop in October.")
    claim.press("Enter")
    expect(rows).to_contain_text([FERRY])
    page.get_by_role("button", name="Open in Check").click()
    expect(page.locator("#document textarea")).to_have_value(FERRY)

    open_tab(page, "Sources")
    expect(page.locator("#sources-list")).to_have_attribute("aria-busy", "false")
    page.locator('#sources [data-do="remove"]').click()
    page.get_by_role("button", name="Remove for good?").click()
    expect(page.locator("#sources-about")).to_contain_text("demo library")


def test_a_visitor_can_neither_see_nor_change_the_library(scripted_app, monkeypatch):
    def as_visitor(action, **values):
        url, headers = f"{scripted_app[0]}gradio_api/call/sources", {"x-forwarded-for": "elsewhere"}
        sent = {"data": [json.dumps({"action": action, "values": values})]}
        return httpx.get(f"{url}/{httpx.post(url, json=sent, headers=headers).json()['event_id']}", timeout=45).text

    with Library() as library:
        library.add(Source("paper", "Embargoed: the ferry will stop."))
        reading = {"browse": {}, "search": {"claim": "ferry"}, "open": {"claim": "ferry", "id": "paper"}}
        assert not [action for action, values in reading.items() if "Embargoed" in as_visitor(action, **values)]
        monkeypatch.setenv("FACTIFY_OPEN_LIBRARY", "1")
        assert [action for action, values in reading.items() if "Embargoed" in as_visitor(action, **values)] == [
            "search",
            "open",
        ]
        changing = {
            "add": {"files": {}, "links": [scripted_app[0]]},
            "remove": {"id": "paper"},
            "progress": {},
            "stop": {},
        }
        for action, values in changing.items():
            assert "Only reviewers" in as_visitor(action, **values)
        assert len(library) == 1
