"""The Model tab: what the loaded model is good and bad at, then the rest of its card."""

import gradio as gr

from factify import __version__
from factify.errors import FactifyError
from factify.hub.model_files import CARD_FILE
from factify.studio import Studio
from factify.ui.handlers import UNLISTED
from factify.ui.model_card import read_card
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
        device, precision = checker.hardware
        card = read_card(checker.folder / CARD_FILE)
        return render("model", name=checker.name, device=device, precision=precision, version=__version__, card=card)
