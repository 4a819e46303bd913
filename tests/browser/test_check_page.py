import json
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from factify.errors import InputError
from factify.examples import EXAMPLES
from factify.inputs.ocr import PictureText
from tests import tiny
from tests.browser.chromium import LAPTOP, check, download, hand_over, open_tab, wait_until
from tests.conftest import running_app

CLAIM, DOCUMENT = "The bridge was closed.", "The river rose. The bridge was closed on Monday. The tower did not fall."
COUNT_TIMERS = """const ask = requestAnimationFrame;
window.timers = 0;
window.requestAnimationFrame = (draw) => (timers++, ask((time) => (timers--, draw(time))));"""


def add_picture(page, side, image, kind="PNG", media_type="image/png"):
    hand_over(page, f"#{side} textarea", "drop", {f"picture.{kind.lower()}": tiny.encoded(image, kind)}, media_type)


def test_the_examples_with_the_real_model(real_checker, visit):
    with running_app(real_checker) as (url, studio):
        page = visit(url)
        page.get_by_role("button", name="A reposted photo").click()
        expect(page.locator(".verdict h2")).to_contain_text("Supported")
        box = page.locator(".verdict").bounding_box()
        assert box["y"] >= 0 and box["y"] + box["height"] <= LAPTOP["height"] and page.evaluate("scrollY") == 0
        expect(page.locator(".verdict mark[data-rank='1']")).to_contain_text("cubs")
        expect(page.locator(".match .outline")).to_have_count(2)
        expect(page.locator(".why")).not_to_contain_text("Where the model looks")
        page.locator(".claim-words .word", has_text="cubs").hover()
        expect(page.locator(".document-words .linked", has_text="cubs")).to_be_visible()
        assert json.loads(download(page, "Save JSON").read_text())["verdict"]["label"] == EXAMPLES[0].label
        page.get_by_role("button", name="Send to review").click()
        expect(page.get_by_text("Sent to review.")).to_be_visible()
        assert studio.store().totals()["open"] == 1


def test_a_phone_is_taken_to_the_verdict(scripted_app, visit):
    phone = visit(scripted_app[0], viewport={"width": 390, "height": 800})
    phone.get_by_role("button", name="A table").click()
    expect(phone.locator(".faults")).to_be_in_viewport()
    expect(phone.locator(".why")).to_be_visible()
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_result_is_out_of_date_once_any_input_changes(scripted_app, visit):
    page = visit(scripted_app[0])
    changes = (
        lambda: page.locator("#claim textarea").press("x"),
        lambda: add_picture(page, "claim", tiny.photo(1)),
        lambda: add_picture(page, "claim", tiny.photo(2)),
        lambda: page.get_by_label("Remove the claim picture").click(),
        lambda: hand_over(page, "#document textarea", "drop", {"a.txt": b"The bridge is open."}),
    )
    check(page, CLAIM, DOCUMENT)
    for change in changes:
        expect(page.get_by_role("button", name="Save JSON")).to_be_enabled()
        expect(page.locator("#out-of-date")).to_be_hidden()
        change()
        expect(page.locator("#out-of-date")).to_be_visible()
        expect(page.locator(".verdict .sign")).to_be_hidden()
        for name in ("Save JSON", "Save report", "Send to review"):
            expect(page.get_by_role("button", name=name)).to_be_disabled()
        page.locator("#check").click()
    saved = json.loads(download(page, "Save JSON").read_text())
    assert (saved["document"], saved["source"]["title"]) == ("The bridge is open.", "a.txt")
    page.locator("#document textarea").fill("Quite another text about a bridge, pasted over the file's.")
    expect(page.locator("#source-names")).to_be_hidden()


def test_the_latest_claim_wins_and_a_late_answer_is_out_of_date(scripted_app, visit):
    url, checker = scripted_app
    page, first = visit(url), checker.hold(CLAIM)
    page.locator("#document textarea").fill(DOCUMENT)
    for claim in (CLAIM, "The tower did fall."):
        page.locator("#claim textarea").fill(claim)
        page.keyboard.press("Control+Enter")
        wait_until(page, lambda claim=claim: claim in checker.asked)
    expect(page.locator(".verdict h2")).to_contain_text("Refuted")
    first.set()
    assert json.loads(download(page, "Save JSON").read_text())["claim"] == "The tower did fall."
    expect(page.locator(".verdict h2")).to_contain_text("Refuted")

    slow = checker.hold("The river rose.")
    check(page, "The river rose.", DOCUMENT)
    wait_until(page, lambda: "The river rose." in checker.asked)
    page.locator("#claim textarea").fill("The river fell.")
    slow.set()
    expect(page.locator(".verdict h2")).to_contain_text("Supported")
    expect(page.locator("#out-of-date")).to_be_visible()


def test_the_view_and_the_report_show_the_layer_and_head_picked_last(scripted_app, visit):
    url, checker = scripted_app
    page, layer_alone = visit(url), checker.hold((3, None))
    check(page, CLAIM, DOCUMENT)
    page.get_by_label("Layer", exact=True).select_option("3")
    wait_until(page, lambda: (3, None) in checker.asked)
    page.get_by_label("Head", exact=True).select_option("2")
    expect(page.locator(".heat-name")).to_contain_text("layer 3, head 2")
    layer_alone.set()
    assert "layer 3, head 2" in download(page, "Save report").read_text(encoding="utf-8")
    expect(page.locator(".claim-words .word").first).to_have_attribute("style", re.compile("0.32"))
    page.get_by_label("Heat shows").select_option("effect")
    expect(page.locator(".heat-name")).to_contain_text("effect on the verdict")


def test_going_offline_is_an_error_that_keeps_the_inputs(scripted_app, visit):
    url, checker = scripted_app
    page, answer = visit(url), checker.hold(CLAIM)
    add_picture(page, "claim", tiny.photo(1))
    # The connection drops after the check has been sent, while its answer is awaited.
    page.route("**/call/check_answers/*", lambda route: route.abort("internetdisconnected"), times=1)
    check(page, CLAIM, DOCUMENT)
    expect(page.locator("#verdict")).to_contain_text("The connection to the server was lost")
    answer.set()
    page.context.set_offline(True)
    page.get_by_role("button", name="Read text from picture").first.click()
    expect(page.locator("#message")).to_contain_text("The connection to the server was lost")
    page.context.set_offline(False)
    page.locator("#check").click()
    expect(page.locator(".claim-words")).to_have_text(CLAIM)
    expect(page.locator("#claim-image img")).to_be_visible()


def test_the_inputs_outlast_the_reload_that_follows_another_tabs_lost_connection(scripted_app, visit):
    page = visit(scripted_app[0])
    page.locator("#claim textarea").fill(CLAIM)
    page.route("**/queue/data*", lambda route: route.abort("internetdisconnected"), times=1)
    with page.expect_event("load"):
        open_tab(page, "Model")
    expect(page.locator("#claim textarea")).to_have_value(CLAIM)


def test_bad_input_is_named_and_any_picture_gets_a_preview(scripted_app, visit):
    page = visit(scripted_app[0])
    check(page, "", DOCUMENT)
    expect(page.locator("#verdict")).to_have_text("The claim is empty; type or paste its text.")
    expect(page.locator("#document textarea")).to_have_value(DOCUMENT)
    assert hand_over(page, "#claim textarea", "drop", {"report.pdf": b"%PDF"}, "application/pdf")
    expect(page.locator("#message")).to_contain_text("drop it on the document side")
    assert hand_over(page, "#header", "drop", {"report.pdf": b"%PDF"}, "application/pdf")
    hand_over(page, "#document textarea", "drop", {"old.txt": "Le pont a été fermé.".encode("cp1252")})
    expect(page.locator("#message")).to_contain_text("1252")
    hand_over(page, "#claim textarea", "paste", {"broken.png": b"no picture"}, "image/png")
    expect(page.locator("#message")).to_contain_text("The claim image is not a picture")
    for side, kind, media_type in (("claim", "TIFF", "image/tiff"), ("document", "HEIF", "")):
        add_picture(page, side, tiny.photo(1), kind, media_type)
        expect(page.locator(f"#{side}-image img")).to_have_js_property("naturalWidth", 320)


@pytest.fixture
def screenshots(monkeypatch):
    """Pictures that stand for posts, told apart by their width."""
    posts = {
        40: PictureText(
            "The bridge was closed.", ("Ana Ruiz", "2 hours ago"), "Ana Ruiz 2 hours ago The bridge was closed."
        ),
        50: PictureText("The tower did fall.", (), "The tower did fall."),
    }

    def read_post(path, field):
        if not (post := posts.get(Image.open(path).width)):
            raise InputError(f"No text could be read in the {field}.")
        return post

    monkeypatch.setattr("factify.ui.check_inputs.read_post", read_post)
    return [Image.new("RGB", (width, 30)) for width in posts]


def test_a_new_screenshot_replaces_the_last_ones_text_but_not_what_was_typed(scripted_app, visit, screenshots):
    page = visit(scripted_app[0])
    claim = page.locator("#claim textarea")
    add_picture(page, "claim", screenshots[0])
    check(page, "", DOCUMENT)
    expect(page.locator(".claim-words")).to_have_text(CLAIM)
    page.get_by_label("Put back: 2 hours ago").click()
    expect(claim).to_have_value(f"{CLAIM}\n2 hours ago")
    expect(page.locator("#left-out button")).to_have_text(["+ Ana Ruiz"])
    add_picture(page, "claim", screenshots[1])
    expect(claim).to_have_value("The tower did fall.")
    expect(page.locator("#left-out")).to_be_hidden()
    claim.fill("The towers did fall.")
    add_picture(page, "claim", screenshots[0])
    page.get_by_role("button", name="Put all back").click()
    expect(claim).to_have_value("Ana Ruiz 2 hours ago The bridge was closed.")
    claim.fill("My own words on the river.")
    add_picture(page, "claim", screenshots[1])
    page.locator("#check").click()
    expect(page.locator(".claim-words")).to_have_text("My own words on the river.")


def test_the_page_runs_no_timers_while_the_model_works(scripted_app, visit):
    """A timer that runs at every frame takes a core from the model."""
    url, checker = scripted_app
    page = visit(url)
    checker.hold((None, None))
    # Gradio takes its own reference to the function as it loads.
    page.add_init_script(COUNT_TIMERS)
    page.reload()
    check(page, CLAIM, DOCUMENT)
    expect(page.get_by_text("Working out the explanation")).to_be_visible()
    # Gradio's loading screen leaves one running in every app.
    page.wait_for_function("timers <= 1", polling=100, timeout=10_000)
