"""The Check tab, and the /check endpoint.

The tab is a form with a script of its own. With Gradio's events a result cannot be tied to the inputs that made it,
and a dropped connection reloads the page.
"""

import functools
from typing import Any

import gradio as gr

from factify.errors import FactifyError
from factify.inputs import limits
from factify.inputs.documents.read import READERS
from factify.inputs.ocr import claim_or_its_picture_text
from factify.inputs.pair import Pair
from factify.studio import Studio
from factify.ui.check_answers import CheckAnswers
from factify.ui.check_inputs import EXAMPLE_TITLES, CheckInputs
from factify.ui.downloads import Downloads
from factify.ui.handlers import ON_FILES, ON_THE_MODEL, reviewer_of, run_action, serve_script
from factify.ui.kept import Kept
from factify.ui.uploads import sent_picture
from factify.ui.views import render

KEPT_BYTES = 200 * limits.MEGABYTE


class CheckTab:
    def __init__(self, studio: Studio, downloads: Downloads) -> None:
        self.studio, self.downloads = studio, downloads
        self.kept: Kept[Any] = Kept(KEPT_BYTES)
        gr.HTML(render("check", examples=EXAMPLE_TITLES, endings=READERS), apply_default_css=False, js_on_load=None)
        serve_script("check_inputs", self.answer_form, **ON_FILES)
        serve_script("check_answers", self.answer_result, **ON_THE_MODEL)
        texts = [gr.Textbox(label=name, visible=False) for name in ("Claim", "Document")]
        pictures = [gr.Image(label=name, visible=False) for name in ("Claim picture", "Document picture")]
        # Gradio's own decoding misreads some pictures and has no size limit.
        gr.Button(visible=False).click(
            self.check, texts + pictures, gr.JSON(visible=False), api_name="check", preprocess=False, **ON_THE_MODEL
        )

    def answer_form(self, message: str, request: gr.Request, profile: gr.OAuthProfile | None) -> str:
        reviewer = functools.partial(reviewer_of, self.studio, request, profile)
        return run_action(message, CheckInputs(reviewer).actions)

    def answer_result(self, message: str, request: gr.Request, profile: gr.OAuthProfile | None) -> str:
        reviewer = functools.partial(reviewer_of, self.studio, request, profile)
        return run_action(message, CheckAnswers(self.studio, self.kept, self.downloads.offer_text, reviewer).actions)

    def check(self, claim: str, document: str, claim_image: Any = None, document_image: Any = None) -> dict[str, Any]:
        """Checks a claim against a document, each with an optional picture."""
        try:
            images = sent_picture(claim_image, "claim image"), sent_picture(document_image, "document image")
            # Bad input is refused at once, even while the model loads.
            pair = Pair.read(claim_or_its_picture_text(claim, images[0]), document, *images)
            return self.studio.checker().judge([pair])[0].to_dict()
        except FactifyError as error:
            raise gr.Error(str(error), print_exception=False) from None
