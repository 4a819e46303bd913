"""What HTTP and the browser add to a check, and the time from a review key to the next item."""

import tempfile
from pathlib import Path
from statistics import median, quantiles

from gradio_client import Client, handle_file

from benchmarks.common import arguments, checks, record, seconds, server
from benchmarks.inputs import filled_store
from factify import Checker
from tests.browser.chromium import LAPTOP, chromium, open_tab
from tests.endpoints import called

EMPTY_APP = ("-m", "benchmarks.empty_app")
# Milliseconds from a click or a key until a new element matches, measured inside the page.
TIME_IN_PAGE = """([trigger, awaited]) => new Promise((done) => {
    const before = document.querySelector(awaited), text = before?.textContent, start = performance.now();
    new MutationObserver((_, observer) => {
        const now = document.querySelector(awaited);
        if (!now || (now === before && now.textContent === text)) return;
        observer.disconnect();
        requestAnimationFrame(() => done(performance.now() - start));
    }).observe(document.body, { childList: true, subtree: true, characterData: true });
    if (trigger.startsWith("#")) document.querySelector(trigger).click();
    else document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: trigger, bubbles: true }));
})"""


def over_http(url, rows):
    client = Client(url, verbose=False, analytics_enabled=False)
    sent = [
        [row["claim"], row["document"], handle_file(row["claim_image"]), handle_file(row["document_image"])]
        for row in rows
    ]
    client.predict(*sent[0], api_name="/check")
    return (seconds(client.predict, *values, api_name="/check") for values in sent)


def in_browser(browser, url, rows, settled):
    page = browser.new_page(viewport=LAPTOP)
    page.goto(url)
    for side in ("claim", "document"):
        page.locator(f"#{side}-image input[type=file]").set_input_files(rows[0][f"{side}_image"])
        page.locator(f"#{side}-image img").wait_for()
    for number, row in enumerate(rows[:1] + rows):
        for side in ("claim", "document"):
            page.locator(f"#{side} textarea").fill(row[side] + " " * number)
        taken = page.evaluate(TIME_IN_PAGE, ["#check", ".verdict"]) / 1000
        page.wait_for_timeout(200)
        page.locator(settled).wait_for()
        if number:
            yield taken
    page.close()


def slowest_twentieth(page, trigger, awaited, presses=60):
    times = []
    for _ in range(presses):
        page.wait_for_timeout(300)
        times.append(page.evaluate(TIME_IN_PAGE, [trigger, awaited]))
    page.close()
    return quantiles(times, n=20)[-1]


if __name__ == "__main__":
    given = arguments(__doc__, rows=15)
    rows = checks(given.data, given.rows)
    rows = [row | {name: rows[0][name] for name in ("claim_image", "document_image")} for row in rows]
    checker = Checker.from_pretrained("default")
    checker.check(**rows[0])
    with chromium() as browser:
        with server(EMPTY_APP) as (url, _):
            empty = {
                "HTTP": median(over_http(url, rows)),
                "browser": median(in_browser(browser, url, rows, ".verdict")),
            }
            page = browser.new_page(viewport=LAPTOP)
            page.goto(url)
            page.locator("#empty").wait_for()
            round_trip = slowest_twentieth(page, "#empty", ".item")
        with server() as (url, _):
            ours = {"HTTP": over_http(url, rows), "browser": in_browser(browser, url, rows, ".why")}
            figures = {}
            for name, times in ours.items():
                # Row by row in turn, since the machine's drift is larger than what is measured.
                added = median(whole - seconds(checker.check, **row) for whole, row in zip(times, rows, strict=True))
                figures[name] = {"adds": added, "over_empty": added / empty[name]}
        keys = []
        for count in (1000, 100_000):
            with tempfile.TemporaryDirectory() as folder:
                filled_store(Path(folder), checks(given.data, 100), count)
                with server(FACTIFY_DATA=folder) as (url, _):
                    # This waits for the model to load.
                    called(url, "check", rows[0]["claim"], rows[0]["document"])
                    page = browser.new_page(viewport=LAPTOP)
                    page.goto(url)
                    page.locator("#check").wait_for()
                    open_tab(page, "Review")
                    page.locator(".item").wait_for()
                    keys.append(slowest_twentieth(page, "5", ".item .about"))
    record("interfaces", figures | {"key_over_empty": keys[0] / round_trip, "key_at_scale": keys[1] / keys[0]})
