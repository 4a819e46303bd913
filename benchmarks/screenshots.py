"""Takes the pictures in docs/images, from the app with the default model."""

from pathlib import Path

from benchmarks.common import server
from tests.browser.chromium import LAPTOP, chromium, open_tab

IMAGES = Path(__file__).parents[1] / "docs" / "images"
PATIENCE_MS = 600_000


def show_example(page, title, shown):
    page.get_by_role("button", name=title).click()
    page.locator(shown).wait_for()
    page.mouse.move(0, 0)


if __name__ == "__main__":
    with server() as (url, _), chromium() as browser:
        page = browser.new_page(viewport=LAPTOP | {"height": 780})
        page.set_default_timeout(PATIENCE_MS)
        page.goto(url)
        show_example(page, "A table", ".why")
        page.screenshot(path=IMAGES / "check.png")
        show_example(page, "A doctored photo", ".compared")
        page.locator(".why").screenshot(path=IMAGES / "explanation.png")
        open_tab(page, "Review")
        page.locator(".item").wait_for()
        page.screenshot(path=IMAGES / "review.png")
