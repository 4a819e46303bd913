from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import LAPTOP, chromium
from tests.conftest import running_app
from tests.scripted import ScriptedChecker
from tests.servers import serving

expect.set_options(timeout=45_000)

SPACE_PAGE = """<!doctype html><title>A Space</title><body style="margin: 0"><header style="height: 60px"></header>
<iframe src="{url}" title="The app" style="display: block; width: 100%; min-height: 600px; border: 0"></iframe>
<script>{resizer}</script><script>iFrameResize({{ checkOrigin: false }}, "iframe");</script>"""


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens a page as a new visitor. The test fails if the page asks a third party for anything, or throws."""
    contexts, faults = [], []

    def page_at(url, framed=None, signed_out=False, **options):
        own = (url, framed or url, "data:", "blob:")
        contexts.append(browser.new_context(**{"viewport": LAPTOP} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(45_000)
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(url)
        if url.startswith("http") and not signed_out:
            app = page.frame_locator("iframe") if framed else page
            expect(app.locator("#check")).to_be_visible()
        return page

    yield page_at
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def embedded(visit):
    """Opens the app as a Space does: in a frame of another origin, which grows to fit and does not scroll."""
    resizer = (Path(__file__).parent / "vendor" / "iframeResizer.min.js").read_text(encoding="utf-8")

    def frame_at(url, **options):
        html = SPACE_PAGE.format(url=url, resizer=resizer).encode()
        with serving(lambda *_: (200, html, {"content-type": "text/html"})) as host:
            page = visit(f"{host}/", framed=url, **{"screen": {"width": 1366, "height": 880}} | options)
        frame = page.main_frame.child_frames[0]
        frame.wait_for_function("'parentIFrame' in window")
        return frame

    return frame_at


@pytest.fixture
def scripted_app():
    """The app's address, and the checker without a model that answers there."""
    checker = ScriptedChecker()
    with running_app(checker) as (url, _):
        try:
            yield url, checker
        finally:
            for event in checker.held.values():
                event.set()
