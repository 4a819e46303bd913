"""The Batch tab: a table in, its results out. Its script asks for the state of a job that runs in the background."""

import functools

import gradio as gr

from factify.batch.jobs import Jobs
from factify.inputs.tables.rows import SUFFIXES
from factify.studio import Studio
from factify.ui.batch_actions import BatchActions
from factify.ui.downloads import Downloads
from factify.ui.handlers import reviewer_of, run_action, serve_script
from factify.ui.views import render

ENDINGS = [*SUFFIXES, ".zip"]
ENCODINGS = {
    "Unicode, or else Western European": "",
    "Central European (cp1250)": "cp1250",
    "Cyrillic (cp1251)": "cp1251",
    "Western European (cp1252)": "cp1252",
    "Greek (cp1253)": "cp1253",
    "Turkish (cp1254)": "cp1254",
    "Hebrew (cp1255)": "cp1255",
    "Arabic (cp1256)": "cp1256",
    "Baltic (cp1257)": "cp1257",
    "Vietnamese (cp1258)": "cp1258",
    "Thai (cp874)": "cp874",
    "Japanese (cp932)": "cp932",
    "Korean (cp949)": "cp949",
    "Simplified Chinese (gb18030)": "gb18030",
    "Traditional Chinese (cp950)": "cp950",
    "Old Mac (mac-roman)": "mac-roman",
}


class BatchTab:
    def __init__(self, studio: Studio, downloads: Downloads) -> None:
        self.studio, self.downloads = studio, downloads
        self.jobs = Jobs(studio.checker)
        studio.at_close(self.jobs.close)
        gr.HTML(render("batch", endings=ENDINGS, encodings=ENCODINGS), apply_default_css=False, js_on_load=None)
        # Apart, so that Cancel never waits behind someone's large file.
        serve_script("batch_state", self.answer_state, concurrency_limit=4)
        serve_script("batch_files", self.answer_files, concurrency_limit=2)

    def answer_state(self, message: str, request: gr.Request, profile: gr.OAuthProfile | None) -> str:
        actions = self._actions(request, profile)
        return run_action(message, (actions.look, actions.cancel, actions.resume, actions.forget))

    def answer_files(self, message: str, request: gr.Request, profile: gr.OAuthProfile | None) -> str:
        actions = self._actions(request, profile)
        return run_action(message, (actions.start, actions.save, actions.open, actions.send))

    def _actions(self, request: gr.Request, profile: gr.OAuthProfile | None) -> BatchActions:
        reviewer = functools.partial(reviewer_of, self.studio, request, profile)
        return BatchActions(self.studio, self.jobs, self.downloads.offer, reviewer)
