"""What stands above the tabs: the name, signing in and out, and how far the model has loaded."""

import gradio as gr

from factify import settings
from factify.errors import FactifyError
from factify.hub import progress
from factify.review.access import has_passwords
from factify.studio import Studio
from factify.ui.views import notice, render


def lay_out_header(studio: Studio) -> None:
    with gr.Row(elem_id="header-row"):
        masthead = render("header", has_passwords=has_passwords())
        gr.HTML(masthead, elem_id="header", apply_default_css=False, js_on_load=None, scale=1)
        if settings.has_sign_in():
            gr.LoginButton(size="sm", icon=None, logout_value="Sign out ({})", scale=0, min_width=200)
    gr.HTML('<div id="banner"></div>', elem_id="banner-block", apply_default_css=False, js_on_load=None)

    def loading() -> tuple[str, bool]:
        """The banner, and whether to ask again."""
        if not studio.model_is_ready:
            return render("loading", downloaded=progress.progress()), True
        try:
            studio.checker()
        except FactifyError as error:
            return notice(error, "error"), False
        return "", False

    outputs = [gr.Textbox(visible=False), gr.Checkbox(visible=False)]
    gr.Button(visible=False).click(loading, None, outputs, queue=False, api_visibility="undocumented")
