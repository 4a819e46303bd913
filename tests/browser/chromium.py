import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

LAPTOP = {"width": 1366, "height": 700}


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
