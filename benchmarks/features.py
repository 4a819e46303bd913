"""Every feature through every interface that has it, on a small and a large input, counted in usual checks."""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from itertools import islice
from pathlib import Path

from gradio_client import Client, handle_file

from benchmarks import inputs
from benchmarks.common import arguments, checks, median_seconds, record, seconds, server
from factify import Checker, Library, read_picture, read_source
from tests.browser.chromium import LAPTOP, chromium, open_tab
from tests.tiny import flags

SIZES = {
    "small": {"characters": 5000, "megapixels": 0.2, "lines": 2, "batch": 3, "items": 100, "sources": 20},
    "large": {"characters": 500_000, "megapixels": 12, "lines": 25, "batch": 20, "items": 2000, "sources": 500},
}
KINDS = {"pdf": "Read a PDF", "docx": "Read a Word file", "html": "Read a web page"}
PATIENCE_MS = 300_000


class Files:
    def __init__(self, data, rows, size, folder):
        self.folder, self.rows = folder, rows[: size["batch"]]
        text = inputs.prose(data, size["characters"])
        self.pair = rows[0] | {"document": text + rows[0]["document"]}
        for name in inputs.PICTURES:
            (folder / f"{name}.jpg").write_bytes(inputs.enlarged(rows[0][name], size["megapixels"]))
            self.pair[name] = str(folder / f"{name}.jpg")
        self.text = folder / "document.txt"
        self.text.write_text(self.pair["document"], encoding="utf-8")
        self.sources = {kind: inputs.source_file(folder / f"source.{kind}", text) for kind in KINDS}
        self.screenshot = inputs.screenshot(folder / "post.png", text, size["lines"])
        self.table = inputs.zipped_table(folder / "batch.zip", rows, size["batch"])
        labelled = {"Category": "Refute", "label_origin": "model", "confidence": 0.6}
        self.items = inputs.zipped_table(folder / "items.zip", rows, size["items"], **labelled)
        self.archive = folder / "archive.jsonl"
        with (data / "archive" / "sources.jsonl").open(encoding="utf-8") as file:
            lines = list(islice(file, size["sources"]))
        self.archive.write_text("".join(lines), encoding="utf-8")
        self.sources_count, self.post = len(lines), json.loads(lines[-1])["title"]


def in_python(checker, files):
    yield "Check", median_seconds(lambda pair: checker.check(**pair), [files.pair])
    yield "Check and explain", median_seconds(lambda pair: checker.explain(**pair), [files.pair])
    for kind, name in KINDS.items():
        yield name, median_seconds(read_source, [files.sources[kind]])
    yield "Read a picture's text", median_seconds(read_picture, [files.screenshot])
    yield "Batch", seconds(list, checker.check_many(files.rows))
    with Library(files.folder / "library") as library:
        yield "Add sources", seconds(library.add, files.archive)
        yield "Search the library", median_seconds(library.search, [files.post])
        yield (
            "Check against the library",
            seconds(lambda: checker.check_sources(files.post, library.search(files.post))),
        )


def on_the_command_line(files):
    def run(*words):
        environment = os.environ | {"FACTIFY_DATA": str(files.folder / "review")}
        command = [sys.executable, "-m", "factify.cli", *words]
        return seconds(subprocess.run, command, env=environment, check=True, capture_output=True)

    claim = flags({name: value for name, value in files.pair.items() if name != "document"})
    yield "Check", run("check", *claim, "--document-file", files.text)
    yield "Check and explain", run("check", *claim, "--document-file", files.text, "--report", files.folder / "r.html")
    yield "Read a picture's text", run("check", "--claim-image", files.screenshot, "--document-file", files.text)
    yield "Batch", run("batch", files.table, "-o", files.folder / "out.csv")
    yield "Import for review", run("review", "import", files.items)
    yield "Review progress", run("review", "status")
    yield "Export", run("review", "export", files.folder / "export.csv")
    yield "Add sources", run("sources", "add", files.archive)
    yield "Search the library", run("sources", "search", files.post)


def over_http(url, files):
    client = Client(url, verbose=False, analytics_enabled=False)
    sent = files.pair | {name: handle_file(files.pair[name]) for name in inputs.PICTURES}
    yield "Check", median_seconds(lambda values: client.predict(**values, api_name="/check"), [sent])


def in_the_browser(page, files):
    def timed(act, wait):
        return seconds(lambda: (act(), wait()))

    def button(name):
        return page.get_by_role("button", name=name, exact=True).first.click

    def chosen(selector, path):
        page.locator(f"{selector} input[type=file]").set_input_files(path)
        page.locator(f"{selector} :is(img, .file-preview)").first.wait_for()

    def until(condition):
        # A locator's own wait looks only twice a second.
        return lambda: page.wait_for_function(condition, polling=20)

    def filled(box):
        return until(f"document.querySelector('#{box} textarea').value !== ''")

    def shown(selector):
        return until(f"!!document.querySelector('{selector}')")

    def said(words):
        return until(f"document.body.textContent.includes('{words}')")

    def opened(path):
        page.locator("#document textarea").fill("")
        with page.expect_file_chooser() as chooser:
            page.locator("#source").click()
        return timed(lambda: chooser.value.set_files(path), filled("document"))

    for kind, name in KINDS.items():
        yield name, opened(files.sources[kind])
    chosen("#claim-image", files.screenshot)
    yield "Read a picture's text", timed(page.locator("#read-claim").click, filled("claim"))
    page.reload()
    opened(files.text)
    page.locator("#claim textarea").fill(files.pair["claim"])
    for name in inputs.PICTURES:
        chosen(f"#{name.replace('_', '-')}", files.pair[name])
    verdict = timed(page.locator("#check").click, shown(".verdict"))
    yield from (("Check", verdict), ("Check and explain", verdict + seconds(shown(".why"))))
    open_tab(page, "Batch")
    page.locator("#batch-upload input").set_input_files(files.table)
    yield "Batch", timed(button("Check every row"), said("Rows:"))
    open_tab(page, "Review")
    page.locator(".item").wait_for()
    page.get_by_role("button", name="Import items").click()
    chosen("#review-import", files.items)
    yield "Import for review", timed(button("Import"), said("already there"))
    yield (
        "Review progress",
        timed(page.get_by_text("Progress and agreement").click, shown("[data-part=overview] table")),
    )
    page.get_by_text("Export", exact=True).click()
    yield "Export", timed(button("Download every item as a zip"), lambda: page.wait_for_event("download").path())
    open_tab(page, "Sources")
    page.locator("#sources-add [name=files]").set_input_files(files.archive)
    added = f"document.querySelector('#sources-status').textContent.includes('{files.sources_count} sources added.')"
    yield "Add sources", timed(button("Add to the library"), until(added))
    page.locator("#sources [name=claim]").fill(files.post)
    yield (
        "Search the library",
        timed(button("Search"), until("!document.querySelector('#sources-list[aria-busy=true]')")),
    )
    page.reload()
    page.locator("#claim textarea").fill(files.post)
    yield "Check against the library", timed(page.locator("#check").click, shown(".together"))


if __name__ == "__main__":
    data = arguments(__doc__).data
    checker, rows = Checker.from_pretrained("default"), checks(data, 100)
    usual = median_seconds(lambda row: checker.check(**row), rows[:16])
    figures = defaultdict(lambda: defaultdict(list))
    for size in SIZES.values():
        with tempfile.TemporaryDirectory() as folder, chromium() as browser, server() as (url, _):
            files, page = Files(data, rows, size, Path(folder)), browser.new_page(viewport=LAPTOP)
            page.set_default_timeout(PATIENCE_MS)
            page.goto(url)
            interfaces = {
                "HTTP": over_http(url, files),
                "Browser": in_the_browser(page, files),
                "Python": in_python(checker, files),
                "Command": on_the_command_line(files),
            }
            for interface, timings in interfaces.items():
                for feature, taken in timings:
                    figures[feature][interface].append(taken / usual)
    record("features", {"checks": figures})
