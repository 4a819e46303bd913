"""The Check tab, and the /check endpoint."""

import functools
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import Image

from factify.checker import Checker
from factify.errors import FactifyError, InputError
from factify.examples import EXAMPLES, DemoCheck
from factify.explain.explanation import Explanation
from factify.inputs import limits
from factify.inputs.documents.read import READERS, read_source
from factify.inputs.images import image_bytes
from factify.inputs.ocr import claim_or_its_picture_text, read_picture_text
from factify.inputs.pair import Pair
from factify.report.explanation_view import explanation_view
from factify.report.saving import html_report, json_report
from factify.report.verdict_view import verdict_view
from factify.review.importing import import_one
from factify.studio import Studio
from factify.ui.downloads import Downloads, download_on_click
from factify.ui.handlers import AS_SENT, ON_THE_MODEL, UNLISTED, plain_errors, reviewer_of, sent_picture
from factify.ui.views import notice, render
from factify.verdict import Verdict

SentPicture = dict[str, Any] | None
ALL = 0
HEATS = ("Effect on the verdict", "Raw attention")


@dataclass(frozen=True)
class Checked:
    """The check on screen. The boxes may have been edited since."""

    claim: str
    document: str
    images: list[Path | bytes | None]
    verdict: Verdict
    model: str

    def explained(self, checker: Checker, layer: int = ALL, head: int = ALL) -> tuple[Explanation, Pair]:
        pair = Pair.read(self.claim, self.document, *self.images)
        return checker.explain(pair.claim, pair.document, *pair.images, layer=layer or None, head=head or None), pair


class CheckTab:
    def __init__(self, studio: Studio, downloads: Downloads) -> None:
        self.studio, self.downloads = studio, downloads
        self.checked = gr.State(None, time_to_live=limits.UPLOAD_LIFE_SECONDS)
        with gr.Row(elem_id="check-row"):
            with gr.Column(scale=7, min_width=300, elem_id="inputs"):
                self._lay_out_inputs()
            with gr.Column(scale=5, min_width=300, elem_id="answer"):
                self.verdict = gr.HTML(render("welcome"), elem_id="verdict", apply_default_css=False, js_on_load=None)
                with gr.Row(visible=False, elem_id="keep") as self.keep:
                    self.report, self.json, self.send = (
                        gr.Button(name, size="sm", min_width=90)
                        for name in ("Save report", "Save JSON", "Send to review")
                    )
        self.explanation = gr.HTML(elem_id="explanation", apply_default_css=False, js_on_load=None)
        with gr.Accordion("Attention by layer and head", open=False, visible=False) as self.views, gr.Row():
            self.heat = gr.Radio(HEATS, value=HEATS[0], label="Heat shows")
            self.layer, self.head = (gr.Dropdown([("All", ALL)], value=ALL, label=name) for name in ("Layer", "Head"))
        self._wire()

    def _lay_out_inputs(self) -> None:
        box: dict[str, Any] = {"lines": 8, "max_lines": 8, "autoscroll": False}
        picture: dict[str, Any] = {"height": 170, "placeholder": "Drop, paste or click to add a picture"}
        picture |= {"sources": ["upload"], "buttons": [], "format": "png"}
        small: dict[str, Any] = {"size": "sm", "min_width": 120}
        with gr.Row():
            with gr.Column(min_width=260, elem_classes="side"):
                self.claim = gr.Textbox(
                    label="Claim", placeholder="A post, a headline or a quote", elem_id="claim", **box
                )
                self.claim_image = gr.Image(label="Claim picture", elem_id="claim-image", **picture)
                self.read_claim = gr.Button("Read text from picture", elem_id="read-claim", **small)
            with gr.Column(min_width=260, elem_classes="side"):
                hint = "The source that you trust: paste it, or drop a PDF, web page, Word or text file here"
                self.document = gr.Textbox(label="Document", placeholder=hint, elem_id="document", **box)
                self.document_image = gr.Image(label="Document picture", elem_id="document-image", **picture)
                with gr.Row():
                    self.read_document = gr.Button("Read text from picture", **small)
                    self.source = gr.UploadButton("Open a file", file_types=list(READERS), elem_id="source", **small)
        self.run = gr.Button("Check", variant="primary", elem_id="check")
        with gr.Row(elem_id="examples"):
            gr.HTML("Examples", js_on_load=None, min_width=0, scale=0, elem_id="examples-title")
            self.examples = [gr.Button(example.title, size="sm", min_width=0, scale=0) for example in EXAMPLES]
        self.inputs = [self.claim, self.document, self.claim_image, self.document_image]

    def _wire(self) -> None:
        self.check_after(self.run.click)
        for button, example in zip(self.examples, EXAMPLES, strict=True):
            loaded = button.click(functools.partial(_example_values, example), None, self.inputs, **UNLISTED)
            self.check_after(loaded.success)
        for button, picture, box, side in (
            (self.read_claim, self.claim_image, self.claim, "claim"),
            (self.read_document, self.document_image, self.document, "document"),
        ):
            read = functools.partial(_with_picture_text, side)
            button.click(read, [picture, box], box, api_visibility="private", **AS_SENT)
        self.source.upload(_source_text, self.source, self.document, api_visibility="private")
        view = [self.checked, self.heat, self.layer, self.head]
        self.heat.input(self.explain_again, view, self.explanation, **UNLISTED, **ON_THE_MODEL)
        picked = gr.on([self.layer.input, self.head.input], None, None, self.heat, js=f"() => '{HEATS[1]}'")
        picked.then(self.explain_again, view, self.explanation, **UNLISTED, **ON_THE_MODEL)
        download_on_click(self.report, functools.partial(self.offer_report, html_report, "html"), [self.checked])
        download_on_click(self.json, functools.partial(self.offer_report, json_report, "json"), [self.checked])
        self.send.click(self.send_to_review, self.checked, **UNLISTED)
        endpoint = gr.Button(visible=False)
        endpoint.click(self.check, self.inputs, gr.JSON(visible=False), api_name="check", **AS_SENT)

    def check_after(self, trigger: Callable[..., Any]) -> None:
        """The verdict is sent first, and the explanation follows it."""
        outputs = [self.verdict, self.checked, self.claim, self.keep, self.explanation, self.views]
        trigger(None, js="() => { factify.awaitVerdict(); }")
        shown = trigger(self.show_verdict, self.inputs, outputs, **UNLISTED, **AS_SENT)
        shown.then(None, js="() => { factify.showVerdict(); }")
        explained = [self.explanation, self.views, self.heat, self.layer, self.head]
        shown.success(self.explain, self.checked, explained, trigger_mode="always_last", **UNLISTED, **ON_THE_MODEL)

    def check(
        self, claim: str, document: str, claim_image: SentPicture = None, document_image: SentPicture = None
    ) -> dict[str, Any]:
        """Checks a claim against a document, each with an optional picture."""
        with plain_errors():
            return self._check(claim, document, claim_image, document_image).verdict.to_dict()

    def show_verdict(
        self, claim: str, document: str, claim_image: SentPicture, document_image: SentPicture
    ) -> tuple[Any, ...]:
        hidden = gr.update(visible=False)
        try:
            checked = self._check(claim, document, claim_image, document_image)
        except FactifyError as error:
            return notice(error, "error"), None, gr.skip(), hidden, "", hidden
        typed = gr.skip() if checked.claim == claim else checked.claim
        waiting = notice("Working out the explanation…")
        return verdict_view(checked.verdict, document), checked, typed, gr.update(visible=True), waiting, hidden

    def explain(self, checked: Checked | None) -> Any:
        if not checked:
            return gr.skip()
        with plain_errors():
            explanation, pair = checked.explained(self.studio.checker())
        choices = (
            [("All", ALL), *((str(n), n) for n in range(1, most + 1))]
            for most in (explanation.layers, explanation.heads)
        )
        pickers = (gr.update(choices=options, value=ALL) for options in choices)
        return explanation_view(explanation, pair), gr.update(visible=explanation.layers > 0), HEATS[0], *pickers

    def explain_again(self, checked: Checked | None, heat: str, layer: int, head: int) -> str:
        with plain_errors():
            return explanation_view(*_present(checked).explained(self.studio.checker(), layer, head), heat == HEATS[1])

    def offer_report(self, write: Callable[[Explanation, Pair, str], str], suffix: str, checked: Checked | None) -> str:
        with plain_errors():
            checker = self.studio.checker()
            report = write(*_present(checked).explained(checker), checker.name)
        return self.downloads.offer_text(f"factify-report.{suffix}", report)

    def send_to_review(self, checked: Checked | None, request: gr.Request, profile: gr.OAuthProfile | None) -> None:
        with plain_errors():
            reviewer_of(self.studio, request, profile)
            checked = _present(checked)
            images = [image_bytes(image, "picture") if image else None for image in checked.images]
            added = import_one(
                self.studio.store(), checked.claim, checked.document, images, checked.verdict, checked.model
            )
        gr.Info("Sent to review." if added else "This pair is already in review.")

    def _check(self, claim: str, document: str, claim_image: SentPicture, document_image: SentPicture) -> Checked:
        images = [sent_picture(claim_image, "claim image"), sent_picture(document_image, "document image")]
        claim = claim_or_its_picture_text(claim, images[0])
        # Bad input is refused at once, even while the model loads.
        pair = Pair.read(claim, document, *images)
        checker = self.studio.checker()
        return Checked(pair.claim, pair.document, images, checker.judge([pair])[0], checker.name)


def _present(checked: Checked | None) -> Checked:
    if not checked:
        raise InputError("That check is no longer kept; press Check again.")
    return checked


def _example_values(example: DemoCheck) -> tuple[Any, ...]:
    return example.claim, example.document, *(Image.open(io.BytesIO(data)) for data in example.images())


def _with_picture_text(side: str, picture: SentPicture, typed: str | None) -> str:
    with plain_errors():
        if not (image := sent_picture(picture, f"{side} image")):
            raise InputError(f"There is no {side} picture; add one first.")
        found = read_picture_text(image, f"{side} image")
    typed = (typed or "").strip()
    return typed if found in typed else f"{typed}\n{found}".strip()


def _source_text(path: str) -> str:
    with plain_errors():
        return read_source(path)
