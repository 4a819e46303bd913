"""The Review tab. Its script talks to one endpoint outside the queue, so that no check or batch delays a key."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import gradio as gr

from factify.errors import FactifyError, InputError
from factify.inputs import limits
from factify.inputs.tables.layout import Layout
from factify.inputs.tables.upload import open_upload
from factify.review.access import AccessError
from factify.review.importing import import_rows
from factify.review.queue import ORDERS
from factify.studio import Studio
from factify.ui.batch_tab import ENCODINGS, ENDINGS
from factify.ui.downloads import Downloads
from factify.ui.handlers import IN_BULK, UNLISTED, reviewer_of
from factify.ui.review_screen import ReviewRequest, Screen
from factify.ui.views import notice, render

SHOW_NEXT = "() => { factify.review.enter(); }"


class ReviewTab:
    def __init__(self, studio: Studio, downloads: Downloads, tab: gr.Tab) -> None:
        self.studio, self.downloads = studio, downloads
        gr.HTML(render("review", orders=ORDERS), apply_default_css=False, js_on_load=None)
        with gr.Accordion("Import items", open=False, elem_id="review-import"), gr.Row():
            with gr.Column():
                file = gr.File(label="A table, or a zip of one with its pictures", file_types=ENDINGS, height=130)
                text_only = gr.Checkbox(label="Judge the text alone", info="Ignore the table's picture columns.")
            with gr.Column():
                encoding = gr.Dropdown(list(ENCODINGS.items()), value="", label="Encoding of a CSV")
                start = gr.Button("Import", variant="primary")
                status = gr.HTML(apply_default_css=False, js_on_load=None)
        importing = start.click(self.import_table, [file, text_only, encoding], status, **UNLISTED, **IN_BULK)
        importing.then(None, js=SHOW_NEXT)
        tab.select(None, js=SHOW_NEXT)
        message = gr.Textbox(visible=False)
        endpoint = gr.Button(visible=False)
        endpoint.click(
            self.review,
            message,
            message,
            api_name="review",
            queue=False,
            concurrency_limit=None,
            api_visibility="undocumented",
        )

    def review(self, message: str, request: gr.Request, profile: gr.OAuthProfile | None) -> str:
        try:
            reviewer = reviewer_of(self.studio, request, profile)
            reply = Screen(self.studio, reviewer, ReviewRequest.read(message), self.downloads.offer).act()
        except FactifyError as error:
            reply = {"error": str(error), "refused": isinstance(error, AccessError)}
        return json.dumps(reply)

    def import_table(
        self,
        path: str | None,
        text_only: bool,
        encoding: str | None,
        request: gr.Request,
        profile: gr.OAuthProfile | None,
    ) -> Iterator[str]:
        try:
            reviewer_of(self.studio, request, profile)
            store = self.studio.store()
            if not path:
                raise InputError("No table is chosen; add one first.")
            with tempfile.TemporaryDirectory(prefix="factify-import-") as folder:
                command, layout = "factify review import TABLE", Layout(encoding or None)
                upload = open_upload(Path(path), Path(folder), text_only, limits.UPLOAD_ROWS, command, layout)
                for report in import_rows(store, upload.rows(), upload.locator, self.studio.checker):
                    yield render("progress", done=report.rows, total=upload.count)
            yield notice(" ".join([str(report), *upload.table.notes]), "error" if report.needs_attention else "info")
        except FactifyError as error:
            yield notice(error, "error")
