"""What every tab's handlers share."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.utils import get_upload_folder, is_in_or_equal

from factify.errors import FactifyError, InputError
from factify.review.access import Visitor, reviewer_name
from factify.studio import Studio

# Two at once, so that one check decodes its pictures while another runs the model.
ON_THE_MODEL: dict[str, Any] = {"concurrency_id": "model", "concurrency_limit": 2}
IN_BULK: dict[str, Any] = {"concurrency_id": "bulk", "concurrency_limit": 1}
# Gradio's own decoding misreads some pictures and has no size limit.
AS_SENT: dict[str, Any] = {"preprocess": False, **ON_THE_MODEL}
# Even hidden progress runs a timer at every frame, which slows the model and never stops if its component goes away.
UNLISTED: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden", "show_progress_on": []}


def sent_picture(payload: dict[str, Any] | None, field: str) -> Path | bytes | None:
    """The file as it was sent, for a handler wired with AS_SENT."""
    if payload is None:
        return None
    if (url := payload.get("url") or "").startswith("data:"):
        try:
            return base64.b64decode(url.partition(",")[2])
        except ValueError:
            raise InputError(f"The {field}'s data: URL is not valid base64; encode it again.") from None
    path = payload.get("path")
    if not path or not is_in_or_equal(path, get_upload_folder()) or not Path(path).is_file():
        raise InputError(f"The {field} was not uploaded, or has expired; add it again.")
    return Path(path)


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
