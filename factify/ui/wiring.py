"""What every tab's handlers share."""

import base64
import binascii
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.utils import get_upload_folder, is_in_or_equal

from factify.inputs.errors import FactifyError
from factify.review.access import Visitor, reviewer_name
from factify.studio import Studio

# Two at once, so that one check decodes its pictures while another runs the model.
ON_THE_MODEL: dict[str, Any] = {"concurrency_id": "model", "concurrency_limit": 2}
IN_BULK: dict[str, Any] = {"concurrency_id": "bulk", "concurrency_limit": 1}
UNLISTED: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}


class Picture(gr.Image):
    """Hands over the file as it was sent. Gradio's own decoding misreads some pictures and has no size limit."""

    is_template = True

    def __init__(self, **options: Any) -> None:
        defaults = {"type": "filepath", "image_mode": None, "sources": ["upload", "clipboard"], "buttons": []}
        super().__init__(**defaults | options)  # type: ignore[arg-type]

    def preprocess(self, payload: Any) -> Any:
        if payload is None:
            return None
        if payload.url and payload.url.startswith("data:"):
            try:
                return base64.b64decode(payload.url.partition(",")[2])
            except (binascii.Error, ValueError):
                raise gr.Error(
                    "A picture's data: URL is not valid base64; encode it again.", print_exception=False
                ) from None
        if not payload.path or not is_in_or_equal(payload.path, get_upload_folder()):
            raise gr.Error("A picture must be uploaded, or sent as a data: URL.", print_exception=False)
        return Path(payload.path)


@contextmanager
def plain_errors() -> Iterator[None]:
    """For handlers with no place on the page for a message. A toast shows HTML, so none may be in it."""
    try:
        yield
    except FactifyError as error:
        raise gr.Error(str(error).replace("<", "‹").replace(">", "›"), print_exception=False) from None


def reviewer_of(studio: Studio, request: gr.Request, profile: gr.OAuthProfile | None) -> str:
    sent: Any = request.request
    address = sent.client.host if sent and sent.client else ""
    visitor = Visitor(address, sent.headers if sent else {}, request.username, profile.username if profile else None)
    return reviewer_name(visitor, studio.local_only)
