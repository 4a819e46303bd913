import base64
import shutil
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

LAPTOP = {"width": 1366, "height": 700}
HAND_OVER = """(target, [kind, type, contents]) => {
    const files = new DataTransfer();
    for (const [name, content] of Object.entries(contents)) {
        files.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name, { type }));
    }
    const options = { bubbles: true, cancelable: true, clipboardData: files, dataTransfer: files };
    return !target.dispatchEvent(kind === "paste" ? new ClipboardEvent(kind, options) : new DragEvent(kind, options));
}"""


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def check(page, claim, document):
    page.locator("#claim textarea").fill(claim)
    page.locator("#document textarea").fill(document)
    page.locator("#check").click()


def hand_over(page, selector, kind, files, media_type="text/plain"):
    """Drops or pastes files. Returns whether the page took them, and so kept the browser from opening them."""
    contents = {name: base64.b64encode(data).decode() for name, data in files.items()}
    return page.locator(selector).evaluate(HAND_OVER, [kind, media_type, contents])


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value.path()


def wait_until(page, condition):
    """For a condition on the server's side."""
    deadline = time.monotonic() + 45
    while not condition():
        assert time.monotonic() < deadline
        page.wait_for_timeout(20)
