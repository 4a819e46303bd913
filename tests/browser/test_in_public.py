import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from factify.examples import EXAMPLES
from tests import tiny
from tests.browser.chromium import check, download, hand_over, open_tab
from tests.browser.test_review_page import READING_MS

MARKUP = "<img src=x class=injected onerror=window.ran=1> ${window.ran=1} {{7}} `x` ![a](/a)"


def stays_text(page, selector):
    expect(page.locator(selector).first).to_contain_text(MARKUP)
    assert page.locator(".injected").count() == 0 and page.evaluate("window.ran") is None


def test_markup_stays_text_in_every_view(scripted_app, visit, tmp_path):
    page = visit(scripted_app[0])
    check(page, MARKUP, MARKUP)
    for view in (".verdict", ".claim-words", ".document-words"):
        stays_text(page, view)
    page.locator("#publish summary").click()
    for field in ("Your rating", "Your reasons", "Your desk"):
        page.get_by_label(field).fill(MARKUP)
    for button in ("Save report", "Save the fact-check"):
        stays_text(visit(shutil.copy(download(page, button), tmp_path / "report.html").as_uri()), "main")
    hand_over(page, "#document textarea", "drop", {"<img src=x class=injected>.pdf": b"x"})
    expect(page.locator("#message")).to_contain_text("injected")

    page.get_by_role("button", name="Send to review").click()
    expect(page.get_by_text("Sent to review.")).to_be_visible()
    open_tab(page, "Batch")
    rows = [{"Id": MARKUP, "claim": MARKUP, "document": "a", "claim_image": MARKUP}]
    page.locator("#batch-upload input[type=file]").set_input_files(
        tiny.write_csv(tmp_path / "<b class=injected>.csv", rows)
    )
    expect(page.locator("#batch-upload .file-preview")).to_be_visible()
    page.get_by_role("button", name="Check every row").click()
    stays_text(page, "#batch-table")

    open_tab(page, "Review")
    stays_text(page, ".item")
    page.wait_for_timeout(READING_MS)
    page.locator("#review").get_by_label("Note").fill(MARKUP)
    page.get_by_role("button", name="Flag").click()
    expect(page.locator("[data-said]")).to_have_text("Flagged.")
    page.get_by_text("All items").click()
    stays_text(page, "[data-part=results]")
    page.locator("[data-action=open]").click()
    stays_text(page, ".history")
    assert MARKUP not in visit(scripted_app[0]).content()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious_and_the_keyboard_is_enough(scripted_app, visit, tmp_path, scheme):
    page, serious = visit(scripted_app[0], color_scheme=scheme), []

    def audit(view):
        page.wait_for_timeout(600)
        for found in Axe().run(page).response["violations"]:
            if found["impact"] in ("serious", "critical"):
                serious.extend(
                    (view, found["id"], node["html"][:140], node["failureSummary"][:260]) for node in found["nodes"][:3]
                )

    audit("start")
    page.locator("#claim textarea").focus()
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent.trim()") == EXAMPLES[0].title:
            break
    page.keyboard.press("Enter")
    expect(page.locator(".why")).to_be_visible()
    for summary in page.locator("#checking summary").all():
        summary.press("Enter")
    audit("verdict")
    hand_over(page, "#document textarea", "drop", {"a.txt": b"No cheetah has given birth.", "b.txt": b"It rains."})
    page.locator("#check").click()
    expect(page.locator(".together")).to_be_visible()
    audit("sources")
    open_tab(page, "Batch")
    page.locator("#batch-upload input[type=file]").set_input_files(
        tiny.write_csv(tmp_path / "t.csv", [{"claim": "a", "document": "b"}])
    )
    expect(page.locator("#batch-upload .file-preview")).to_be_visible()
    page.get_by_role("button", name="Check every row").click()
    expect(page.locator("#batch-status")).to_contain_text("Rows: 1")
    audit("batch")
    open_tab(page, "Review")
    expect(page.locator(".item")).to_be_visible()
    for summary in page.locator("#review summary").all():
        summary.press("Enter")
    expect(page.locator("[data-part=overview] table")).to_be_visible()
    audit("review")
    open_tab(page, "Model")
    expect(page.locator(".model-card")).to_contain_text("has no card")
    audit("model")
    assert not serious, "\n".join(map(str, serious))
