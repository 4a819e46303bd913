"""The Model tab: which model is loaded, and its card."""

import re

import gradio as gr
from markdown_it import MarkdownIt
from markupsafe import Markup

from factify import __version__
from factify.errors import FactifyError
from factify.hub.download import CARD_FILE
from factify.studio import Studio
from factify.ui.handlers import UNLISTED
from factify.ui.views import notice, render


class ModelTab:
    def __init__(self, studio: Studio, tab: gr.Tab) -> None:
        self.studio = studio
        tab.select(self.show, None, gr.HTML(notice("Loading the model…"), elem_id="model", js_on_load=None), **UNLISTED)

    def show(self) -> str:
        try:
            checker = self.studio.checker()
        except FactifyError as error:
            return notice(error, "error")
        path = checker.folder / CARD_FILE
        text = path.read_text(encoding="utf-8") if path.exists() else "This model has no card."
        # A card from the Hub is a stranger's text: no HTML, and no picture from another site.
        card = MarkdownIt("js-default").disable("image").render(re.sub(r"(?s)\A---\n.*?\n---\n", "", text))
        device, precision = checker.hardware
        return render(
            "model",
            name=checker.name,
            device=device,
            precision=precision,
            version=__version__,
            card=Markup(card),
        )
