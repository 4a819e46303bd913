import base64
import json
import re
import threading
import zipfile

from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import expect

from factify import Checker
from factify.examples import EXAMPLES
from tests import tiny
from tests.browser.chromium import LAPTOP, check, open_tab
from tests.conftest import running_app

HAND_OVER = """(box, [kind, name, type, content]) => {
    const files = new DataTransfer();
    files.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name, { type }));
    const options = { bubbles: true, cancelable: true, clipboardData: files, dataTransfer: files };
    box.dispatchEvent(kind === "paste" ? new ClipboardEvent(kind, options) : new DragEvent(kind, options));
}"""
COUNT_TIMERS = """const ask = requestAnimationFrame;
window.timers = 0;
window.requestAnimationFrame = (draw) => (timers++, ask((time) => (timers--, draw(time))));"""


def hand_over(page, selector, kind, name, media_type, data):
    page.locator(selector).evaluate(HAND_OVER, [kind, name, media_type, base64.b64encode(data).decode()])


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value.path()


def test_an_example_with_the_real_model(real_checker, visit):
    with running_app(real_checker) as (url, studio):
        page = visit(url)
        page.get_by_role("button", name=EXAMPLES[0].title, exact=True).click()
        expect(page.locator(".verdict h2")).to_have_text(
            "The document supports this claim, and the pictures show the same photo."
        )
        box = page.locator(".verdict").bounding_box()
        assert box["y"] >= 0 and box["y"] + box["height"] <= LAPTOP["height"] and page.evaluate("scrollY") == 0
        expect(page.locator(".verdict mark[data-rank='1']")).to_contain_text("cubs")
        expect(page.locator(".match .outline")).to_have_count(2)
        page.locator(".claim-words .word", has_text="cubs").hover()
        expect(page.locator(".document-words .linked", has_text="cubs")).to_be_visible()
        page.get_by_role("button", name="Attention by layer and head").click()
        page.get_by_label("Layer", exact=True).click()
        page.get_by_role("option", name="3", exact=True).click()
        expect(page.locator(".why")).to_contain_text("attention received")
        assert json.loads(download(page, "Save JSON").read_text())["verdict"]["label"] == EXAMPLES[0].label
        page.get_by_role("button", name="Send to review").click()
        expect(page.get_by_text("Sent to review.")).to_be_visible()
        assert studio.store().totals()["open"] == 1
        phone = visit(url, viewport={"width": 390, "height": 800})
        phone.get_by_role("button", name=EXAMPLES[4].title, exact=True).click()
        expect(phone.locator(".verdict h2")).to_be_in_viewport()
        assert phone.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_page_runs_no_timers_while_the_model_works(app, visit, monkeypatch):
    """A timer that runs at every frame takes a core from the model."""
    page, released, explain = visit(app[0]), threading.Event(), Checker.explain
    monkeypatch.setattr(
        Checker, "explain", lambda *values, **options: released.wait(60) and explain(*values, **options)
    )
    # Gradio takes its own reference to the function as it loads.
    page.add_init_script(COUNT_TIMERS)
    page.reload()
    check(page, "The bridge fell.", "The river rose.")
    expect(page.get_by_text("Working out the explanation")).to_be_visible()
    try:
        # Gradio's loading screen leaves one running in every app.
        page.wait_for_function("timers <= 1", polling=100, timeout=10_000)
    finally:
        released.set()
    expect(page.locator(".why")).to_be_visible()


def test_bad_input_keeps_what_was_typed_and_files_can_be_dropped_and_pasted(app, visit):
    page = visit(app[0])
    check(page, "", "The river rose.")
    expect(page.locator("#verdict")).to_have_text("The claim is empty; type or paste its text.")
    expect(page.locator("#document textarea")).to_have_value("The river rose.")
    hand_over(page, "#document textarea", "drop", "source.txt", "text/plain", b"The bridge is closed.")
    expect(page.locator("#document textarea")).to_have_value("The bridge is closed.")
    hand_over(page, "#claim textarea", "drop", "broken.png", "image/png", b"no picture")
    expect(page.locator("#claim-image img")).to_be_attached()
    page.locator("#check").click()
    expect(page.locator("#verdict")).to_contain_text("The claim image is not a picture")
    meme = Image.new("RGB", (600, 150), "white")
    ImageDraw.Draw(meme).text((20, 40), "The bridge fell", "black", ImageFont.load_default(48))
    hand_over(page, "#claim textarea", "paste", "meme.png", "image/png", tiny.encoded(meme, "PNG"))
    expect(page.locator("#claim-image img")).to_have_attribute("src", re.compile("meme"))
    page.locator("#check").click()
    expect(page.locator("#claim textarea")).to_have_value("The bridge fell")
    expect(page.locator(".verdict")).to_contain_text("the pictures were not compared")


def test_a_batch_opens_its_rows_and_downloads(app, visit, tmp_path, monkeypatch):
    rows = tiny.make_rows(tmp_path, 5)
    rows[1]["claim_image"] = "/etc/hostname"
    tiny.write_csv(tmp_path / "rows.csv", rows)
    with zipfile.ZipFile(tmp_path / "rows.zip", "w") as archive:
        for path in [tmp_path / "rows.csv", *tmp_path.glob("*.jpg")]:
            archive.write(path, path.name)
    monkeypatch.setattr(app[1].checker().engine.model.config, "review_below", 1.1)
    page = visit(app[0])
    open_tab(page, "Batch")
    page.locator("#batch-upload input[type=file]").set_input_files(tmp_path / "rows.zip")
    expect(page.locator("#batch-upload .file-preview")).to_be_visible()
    page.get_by_role("button", name="Check every row").click()
    expect(page.locator("#batch-status")).to_contain_text(
        "Rows: 5, of which 4 unsure and 1 with an error. Against 4 labels"
    )
    assert "not in the zip" in tiny.read_csv(download(page, "Download results"))[1]["error"]
    page.get_by_role("button", name="Send the unsure ones").click()
    expect(page.get_by_text("4 added")).to_be_visible()
    page.locator("#batch-table").get_by_text(rows[2]["claim"]).last.click()
    expect(page.locator("#claim textarea")).to_have_value(rows[2]["claim"])
    expect(page.locator(".verdict .label")).to_have_text(rows[2]["Category"])
