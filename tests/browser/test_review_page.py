import json
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from factify.examples import EXAMPLES
from factify.review import models
from factify.review.queue import Queue
from factify.review.store import StoreError
from tests.browser.chromium import open_tab
from tests.conftest import running_app
from tests.reviewing import OneAnswer, add_rows, decide_next, fill, pseudo_row, table_row
from tests.scripted import ScriptedChecker

READING_MS = 400


@pytest.fixture
def app():
    with running_app(ScriptedChecker()) as running:
        yield running


@pytest.fixture
def store(app):
    return app[1].store()


@pytest.fixture
def reviewing(app, store, visit):
    fill(store, 8)
    page = visit(app[0])
    open_tab(page, "Review")
    at_item(page, 0)
    return page


def at_item(page, name):
    expect(page.locator(".item .about span").first).to_have_text(f"Item {name}")
    page.wait_for_timeout(READING_MS)


def decisions(store):
    return [(one.body["action"], one.body["label"], one.body["note"]) for one in store.records_of_kind("decision")]


def test_the_keyboard_flow(app, store, reviewing, visit, monkeypatch):
    url, page = app[0], reviewing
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
        expect(page.get_by_label("Note")).to_have_value("s1 unclear" if name == 2 else "")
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

    page.get_by_label("Blind").check()
    expect(page.locator(".item .about")).not_to_contain_text("label")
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
    expect(page.locator("#review")).to_contain_text(f"1 of {len(EXAMPLES)} reviewed")
    (tmp_path / "rows.csv").write_text("Id;claim;document\n7;The bridge;The river\n")
    page.get_by_role("button", name="Import items").click()
    page.locator("#review-import input[type=file]").set_input_files(tmp_path / "rows.csv")
    expect(page.locator("#review-import .file-preview")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    at_item(page, 7)
    expect(page.locator("#review")).to_contain_text("0 of 1 reviewed")
    expect(page.locator("#review")).not_to_contain_text("Demo queue")


def test_an_item_names_where_its_label_came_from_and_shows_the_reason(app, store, visit):
    add_rows(store, [table_row(0, "Support_Text"), pseudo_row(1, claim="The document begins")], checker=OneAnswer())
    page = visit(app[0])
    open_tab(page, "Review")
    at_item(page, 0)
    expect(page.locator(".item .about")).to_contain_text(
        "Table: Supported, no matching photo, which the model gives 1%"
    )
    expect(page.locator(".item .faults")).to_contain_text("Claim; the source says Document")
    expect(page.locator(".item .quote mark")).to_have_text("Document 0 begins")
    page.get_by_label("Blind").check()
    expect(page.locator(".item :is(.faults, .quote, .label)")).to_have_count(0)
    page.get_by_label("Blind").uncheck()
    expect(page.locator(".item .faults")).to_be_visible()
    at_item(page, 0)
    page.keyboard.press("s")
    # A pseudo label brings no reason, so the model is asked.
    at_item(page, 1)
    expect(page.locator(".item .quote")).to_contain_text("Document 1")


def test_keys_work_at_the_explanation_but_not_in_the_order_list(reviewing, store):
    page = reviewing
    page.set_viewport_size({"width": 1000, "height": 400})
    page.keyboard.press("e")
    expect(page.locator("#review .claim-words")).to_have_text("Claim 0")
    page.locator("[data-part=explanation]").evaluate("part => part.scrollIntoView()")
    expect(page.locator(".item")).not_to_be_in_viewport()
    page.keyboard.press("5")
    at_item(page, 1)
    expect(page.locator(".item")).to_be_in_viewport()
    page.get_by_label("Order").focus()
    with page.expect_response(lambda response: '\\"random' in (response.request.post_data or "")):
        page.keyboard.press("ArrowDown")
    page.wait_for_timeout(2 * READING_MS)
    page.keyboard.press("Enter")
    expect(page.locator("[data-part=item]")).to_be_focused()
    expect(page.get_by_label("Order")).to_have_value("random")
    assert decisions(store) == [("label", "Refute", "")]


def test_a_correction_refreshes_the_lists_and_leads_the_history(reviewing, store):
    page = reviewing
    decide_next(Queue(store), "colleague", "Support_Text")
    page.get_by_text("Progress and agreement").click()
    page.get_by_text("All items").click()
    page.get_by_role("button", name="Open 1").click()
    at_item(page, 1)
    page.keyboard.press("5")
    expect(page.locator("[data-said]")).to_have_text("Saved as Refuted.")
    expect(page.locator("[data-part=results] tr", has_text="Open 1")).to_contain_text("doneRefuted")
    expect(page.locator("[data-part=overview] tr").last.locator("td").nth(1)).to_have_text("1")
    page.get_by_role("button", name="Open 1").click()
    expect(page.locator(".history li").first).to_contain_text("settled it as Refuted")


def test_undo_leaves_an_item_with_the_colleague_who_has_it(reviewing, store):
    reviewing.keyboard.press("s")
    at_item(reviewing, 1)
    Queue(store).next("colleague")
    reviewing.keyboard.press("u")
    expect(reviewing.locator("[data-said]")).to_contain_text("They have it now")
    at_item(reviewing, 1)


def test_a_retrained_model_is_described_honestly(reviewing, store):
    scores = {"accuracy": 1.0, "weighted_f1": 1.0}
    rows = {"trained_rows": 32, "reviewed_rows": 19, "held_out_rows": 6}
    models.keep_model(store, "second", [], rows | {"before": scores, "after": scores})
    reviewing.get_by_text("Retrain", exact=True).click()
    row = reviewing.locator("[data-part=training] tr", has_text="second")
    for words in ("19 reviewed items and 13 unreviewed", "6 of 6 (61% to 100%)", "Not clear from 6 items"):
        expect(row).to_contain_text(words)


def test_in_a_spaces_frame_the_buttons_and_an_error_are_on_screen(app, store, embedded, hub):
    fill(store, 30)
    frame = embedded(app[0])
    open_tab(frame, "Review")
    at_item(frame, 0)
    assert frame.locator(".item").bounding_box()["height"] < 400
    frame.get_by_text("All items").click()
    expect(frame.locator("[data-part=results] tr")).to_have_count(26)
    frame.get_by_text("Export", exact=True).click()
    frame.get_by_label("Hub dataset").fill("no such name")
    frame.get_by_role("button", name="Push").click()
    expect(frame.locator("#message.error")).to_be_in_viewport()
    frame.page.keyboard.press("1")
    frame.get_by_role("button", name="Open 20").click()
    at_item(frame, 20)
    expect(frame.locator(".item")).to_be_in_viewport()
    assert not decisions(store)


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
    expect(page.locator("[data-part=results]")).to_contain_text("Label under review")
    with late_answer(page, "label"):
        page.locator("#review").get_by_role("button", name="Refute").click()
        page.get_by_label("Blind").check()
    at_item(page, 1)
    expect(page.locator(".item .about")).not_to_contain_text("label")
    expect(page.locator("[data-part=results]")).not_to_contain_text("Label under review")


def test_a_late_listing_does_not_erase_an_error(reviewing):
    page = reviewing
    with late_answer(page, "search"):
        page.get_by_text("All items").click()
        page.get_by_role("button", name="Undo").click()
        expect(page.locator("[data-said].error")).to_be_visible()
    assert page.locator("[data-said].error").is_visible()
