"""The Sources tab: search the library and, for reviewers, add to it and remove from it."""

import gradio as gr

from factify.review.access import AccessError
from factify.sources.job import AddingJob
from factify.studio import Studio
from factify.ui.batch_tab import ENCODINGS
from factify.ui.handlers import reviewer_of, run_action, serve_script
from factify.ui.sources_actions import SourcesActions
from factify.ui.views import render


class SourcesTab:
    def __init__(self, studio: Studio, tab: gr.Tab) -> None:
        self.studio, self.job = studio, AddingJob()
        studio.at_close(self.job.stop)
        gr.HTML(render("sources", encodings=ENCODINGS), apply_default_css=False, js_on_load=None)
        serve_script("sources", self.answer, concurrency_limit=4)
        tab.select(None, js="() => { factify.enterSources(); }")

    def answer(self, message: str, request: gr.Request, profile: gr.OAuthProfile | None) -> str:
        refusal = None
        try:
            reviewer_of(self.studio, request, profile)
        except AccessError as error:
            refusal = error
        return run_action(message, SourcesActions(self.studio.shelf, self.job, refusal).actions)
