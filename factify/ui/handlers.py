"""What every tab's handlers share."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr
from pydantic import ValidationError, validate_call

from factify.errors import FactifyError
from factify.review.access import AccessError, Visitor, reviewer_name
from factify.studio import Studio

# Two at once, so that one check decodes its pictures while another runs the model.
ON_THE_MODEL: dict[str, Any] = {"concurrency_id": "model", "concurrency_limit": 2}
IN_BULK: dict[str, Any] = {"concurrency_id": "bulk", "concurrency_limit": 1}
# Reading a visitor's files must not wait for the model.
ON_FILES: dict[str, Any] = {"concurrency_id": "files", "concurrency_limit": 3}
# Even hidden progress runs a timer at every frame, which slows the model and never stops if its component goes away.
UNLISTED: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden", "show_progress_on": []}


def reviewer_of(studio: Studio, request: gr.Request, profile: gr.OAuthProfile | None) -> str:
    sent: Any = request.request
    address = sent.client.host if sent and sent.client else ""
    visitor = Visitor(address, sent.headers if sent else {}, request.username, profile.username if profile else None)
    return reviewer_name(visitor, studio.local_only)


def may_review(reviewer: Callable[[], str]) -> bool:
    try:
        return bool(reviewer())
    except AccessError:
        return False


def serve_script(name: str, handler: Callable[..., str], **options: Any) -> None:
    """Lets a tab's script call `handler` with `factify.ask`."""
    message = gr.Textbox(visible=False)
    gr.Button(visible=False).click(handler, message, message, api_name=name, api_visibility="undocumented", **options)


def run_action(message: str, actions: Sequence[Callable[..., dict[str, Any]]]) -> str:
    """Answers `factify.ask`. What the script sent is checked against the action's signature."""
    malformed = {"error": "The request is malformed; reload the page."}
    try:
        sent = json.loads(message)
        action, values = {one.__name__: one for one in actions}[sent["action"]], dict(sent["values"])
    except (KeyError, TypeError, ValueError):
        return json.dumps(malformed)
    try:
        return json.dumps(validate_call(action)(**values))
    except ValidationError:
        return json.dumps(malformed)
    except FactifyError as error:
        return json.dumps({"error": str(error)})
