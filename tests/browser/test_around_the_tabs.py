import re
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

import factify
from factify.studio import Studio
from factify.ui.app import serve
from tests.browser.chromium import LAPTOP, check, hand_over, open_tab
from tests.conftest import running_app
from tests.scripted import ScriptedChecker

CLAIM, DOCUMENT = "The bridge was closed.", "The bridge was closed on Monday."


def sign_in(page, password):
    page.get_by_label("Username").fill("ana")
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


def test_a_sign_in_that_has_ended_says_so_and_the_inputs_outlast_it(visit, monkeypatch):
    monkeypatch.setenv("FACTIFY_REVIEWERS", "ana:secret")
    with running_app(ScriptedChecker()) as (url, _):
        page = visit(url, signed_out=True)
        expect(page).to_have_title("Sign in to Factify Studio")
        sign_in(page, "wrong")
        expect(page.get_by_role("alert")).to_have_text("That name or password is wrong.")
        sign_in(page, "secret")
        for dead_button in (lambda: open_tab(page, "Model"), lambda: page.locator("#check").click()):
            page.locator("#claim textarea").fill(CLAIM)
            page.context.clear_cookies()
            dead_button()
            expect(page.locator("#message")).to_contain_text("Your sign-in has ended.")
            page.get_by_role("link", name="Sign in again").click()
            sign_in(page, "secret")
            expect(page.locator("#claim textarea")).to_have_value(CLAIM)
        page.get_by_role("link", name="Sign out").click()
        sign_in(page, "secret")
        expect(page.locator("#claim textarea")).to_be_empty()


def test_the_first_start_shows_its_download_and_a_check_waits_for_it(visit, monkeypatch):
    arrived, done = threading.Event(), [0]
    monkeypatch.setattr("factify.Checker.from_pretrained", lambda *_: arrived.wait(60) and ScriptedChecker())
    monkeypatch.setattr("factify.hub.progress.progress", lambda: (done[0], 1_900_000_000))
    studio = Studio()
    blocks = serve(studio)
    try:
        studio.start()
        page = visit(blocks.local_url)
        check(page, CLAIM, DOCUMENT)
        for megabytes in (300, 1200):
            done[0] = megabytes * 10**6
            expect(page.locator("#banner")).to_contain_text(f"{megabytes:,} of 1,900 MB")
        expect(page.locator(".verdict")).to_have_count(0)
        arrived.set()
        expect(page.locator(".verdict h2")).to_contain_text("Supported")
        expect(page.locator("#banner")).to_be_hidden()
    finally:
        arrived.set()
        blocks.close(verbose=False)
        studio.close()


def settled_height(frame):
    """The frame's height once it holds all of the page and has stopped growing."""
    fits = """() => {
        window.heights = [...(window.heights ?? []).slice(-5), innerHeight];
        const isStill = heights.length > 5 && new Set(heights).size === 1;
        return isStill && document.documentElement.scrollHeight <= innerHeight + 1;
    }"""
    frame.evaluate("window.heights = []")
    frame.wait_for_function(fits, polling=100)
    return frame.evaluate("innerHeight")


def test_every_tab_fits_the_frame_of_a_space(scripted_app, embedded):
    frame = embedded(scripted_app[0])
    last_parts = {"Batch": "[role=tabpanel] button:visible", "Review": ".item", "Model": ".model-card"}
    for tab in frame.get_by_role("tab").all_inner_texts():
        open_tab(frame, tab)
        expect(frame.locator(last_parts.get(tab, "[role=tabpanel] button:visible")).first).to_be_visible()
        assert settled_height(frame) < 2 * LAPTOP["height"], tab
    open_tab(frame, "Review")
    settled_height(frame)
    expect(frame.locator("#review .choices")).to_be_in_viewport()


def test_in_a_frame_a_verdict_and_an_error_appear_where_the_user_is_looking(scripted_app, embedded):
    frame = embedded(scripted_app[0], viewport={"width": 390, "height": 500})
    frame.get_by_role("button", name="A table").click()
    expect(frame.locator(".why")).to_be_attached()
    expect(frame.locator(".verdict h2")).to_be_in_viewport()
    assert settled_height(frame) > 1500
    frame.locator(".document-words").scroll_into_view_if_needed()
    hand_over(frame, "#claim textarea", "drop", {"a.pdf": b"%PDF"})
    expect(frame.locator("#message")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("folder", ["ui", "report"])
def test_no_style_measures_the_screen_in_vh(folder):
    """In a frame that grows to fit its content, such a height grows without end."""
    sheets = (Path(factify.__file__).parent / folder / "static").glob("*.css")
    assert not [sheet.name for sheet in sheets if re.search(r"\d[dsl]?vh\b", sheet.read_text(encoding="utf-8"))]
