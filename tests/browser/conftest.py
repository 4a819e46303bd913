import pytest
from playwright.sync_api import expect

from tests.browser.chromium import LAPTOP, chromium

expect.set_options(timeout=45_000)


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens a page as a new visitor. The test fails if the page asks a third party for anything, or throws."""
    contexts, faults = [], []

    def page_at(url, **options):
        contexts.append(browser.new_context(**{"viewport": LAPTOP} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(45_000)
        page.on("request", lambda sent: sent.url.startswith((url, "data:", "blob:")) or faults.append(sent.url))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(url)
        if url.startswith("http"):
            expect(page.locator("#check")).to_be_visible()
            expect(page.locator("#banner")).to_be_hidden()
        return page

    yield page_at
    for context in contexts:
        context.close()
    assert not faults
