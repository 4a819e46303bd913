import json
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from factify.review.store import StoreError
from tests.browser.chromium import open_tab
from tests.reviewing import fill

READING_MS = 400


def at_item(page, name):
    expect(page.locator(".item .about span").first).to_have_text(f"Item {name}")
    page.wait_for_timeout(READING_MS)


def decisions(store):
    return [
        (one.body["action"], one.body["label"], one.body["note"])
        for one in store.records_of_kind("decision")
    ]


def test_the_keyboard_flow(app, visit, monkeypatch):
    url, store = app[0], app[1].store()
    fill(store, 8)
    page = visit(url)
    open_tab(page, "Review")
    at_item(page, 0)
    page.keyboard.down("5")
    at_item(page, 1)
    page.keyboard.down("5")  # Still held, so this is a repeat.
    page.keyboard.up("5")
    page.keyboard.press("Enter")
    at_item(page, 2)
    page.keyboard.press("n")
    page.keyboard.type("s1 unclear")
    page.keyboard.press("Escape")
    page.keyboard.press("f")
    at_item(page, 3)
    page.keyboard.type("ss", delay=60)
    at_item(page, 4)
    assert decisions(store) == [
        ("label", "Refute", ""),
        ("label", "Support_Text", ""),
        ("flag", "", "s1 unclear"),
        ("skip", "", ""),
    ]

    page.reload()
    open_tab(page, "Review")
    at_item(page, 4)
    for name in (3, 2, 1):
        page.keyboard.press("u")
        at_item(page, name)
    assert store.totals() == {"open": 7, "flagged": 0, "conflict": 0, "done": 1}

    other = visit(url)
    open_tab(other, "Review")
    at_item(other, 1)
    other.keyboard.press("2")
    at_item(other, 2)
    page.keyboard.press("4")
    expect(page.locator("[data-said]")).to_contain_text("out of date")
    at_item(page, 2)
    assert len(decisions(store)) == 5

    def full_disk(*_):
        raise StoreError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(store, "append", full_disk)
        page.keyboard.press("1")
        expect(page.locator("[data-said]")).to_have_text("Not saved. The disk is full.")
        at_item(page, 2)
    page.keyboard.press("1")
    at_item(page, 3)

    page.keyboard.press("e")
    expect(page.locator("#review .claim-words")).to_have_text("Claim 3")
    page.get_by_label("Blind").check()
    expect(page.locator(".item .about")).not_to_contain_text("Model")
    expect(page.get_by_role("button", name="Accept")).to_be_disabled()
    page.get_by_text("All items").click()
    page.get_by_label("Search the items").fill("unclear")
    page.keyboard.press("Enter")
    expect(page.locator("[data-part=results] tr")).to_have_count(2)
    page.get_by_role("button", name="Open 2").click()
    expect(page.locator(".history")).to_contain_text("(undone) s1 unclear")


def test_a_first_start_has_a_demo_and_an_import_replaces_it(app, visit, tmp_path):
    page = visit(app[0])
    open_tab(page, "Review")
    expect(page.locator("#review")).to_contain_text("Demo queue")
    page.wait_for_timeout(READING_MS)
    page.keyboard.press("1")
    expect(page.locator("#review")).to_contain_text("1 of 5 reviewed")
    (tmp_path / "rows.csv").write_text("Id;claim;document\n7;The bridge;The river\n")
    page.get_by_role("button", name="Import items").click()
    page.locator("#review-import input[type=file]").set_input_files(tmp_path / "rows.csv")
    expect(page.locator("#review-import .file-preview")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    at_item(page, 7)
    expect(page.locator("#review")).to_contain_text("0 of 1 reviewed")
    expect(page.locator("#review")).not_to_contain_text("Demo queue")


@contextmanager
def late_answer(page, action):
    """Keeps back the server's answer to the first request for `action`, until the block ends."""
    held = []

    def hold(route):
        if held or json.loads(route.request.post_data_json["data"][0])["action"] != action:
            return route.continue_()
        held.append(route)

    page.route("**/run/review", hold)
    yield
    with page.expect_event("requestfinished", lambda request: request == held[0].request):
        held[0].continue_()
    page.wait_for_timeout(READING_MS)


@pytest.fixture
def reviewing(app, visit):
    fill(app[1].store(), 8)
    page = visit(app[0])
    open_tab(page, "Review")
    at_item(page, 0)
    return page


def test_a_late_listing_does_not_replace_a_search(reviewing):
    page, rows = reviewing, reviewing.locator("[data-part=results] tr")
    with late_answer(page, "search"):
        with page.expect_request(lambda request: "search" in (request.post_data or "")):
            page.get_by_text("All items").click()
        page.get_by_label("Search the items").fill("Claim 5")
        page.keyboard.press("Enter")
        expect(rows).to_have_count(2)
    assert rows.count() == 2


def test_blind_hides_the_label_everywhere_though_a_decision_is_on_its_way(reviewing):
    page = reviewing
    page.get_by_text("All items").click()
    expect(page.locator("[data-part=results]")).to_contain_text("Model's label")
    with late_answer(page, "label"):
        page.get_by_role("button", name="Refute").click()
        page.get_by_label("Blind").check()
    at_item(page, 1)
    expect(page.locator(".item .about")).not_to_contain_text("Model", timeout=5000)
    expect(page.locator("[data-part=results]")).not_to_contain_text("Model's label", timeout=5000)


def test_a_late_listing_does_not_erase_an_error(reviewing):
    page = reviewing
    with late_answer(page, "search"):
        page.get_by_text("All items").click()
        page.get_by_role("button", name="Undo").click()
        expect(page.locator("[data-said].error")).to_be_visible()
    assert page.locator("[data-said].error").is_visible()
