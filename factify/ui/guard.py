"""Closes the doors that Gradio opens before any handler runs."""

import re
from typing import Any

import gradio as gr
from gradio_client.utils import is_file_obj, is_http_url_like, traverse
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from factify.inputs import limits

NO_URLS = "This server fetches no URL; upload the file itself, or send a picture as a data: URL."
# Routes that fetch an address, or that keep or process what visitors send, and that the app does not use.
_UNUSED = re.compile(r"/gradio_api/(proxy=|file[=/]\s*[a-z][\w+.-]+:|process_recording|deep_link)", re.IGNORECASE)
_OWN_ORIGIN_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
BUSY = "The server is busy; try again in a moment."
_HELD = "factify.bytes_held"


class GuardedBlocks(gr.Blocks):
    async def preprocess_data(self, block_fn: Any, inputs: list[Any], state: Any, *rest: Any, **options: Any) -> Any:
        # Gradio downloads any input that has the shape of a file with a URL, whichever component it is sent to.
        traverse(inputs, _refuse_url, is_file_obj)
        if not block_fn.preprocess:
            # Gradio's own checks of these fail with no message, so the handler makes them.
            return [*inputs, *[None] * len(block_fn.inputs)][: len(block_fn.inputs)]
        try:
            return await super().preprocess_data(block_fn, inputs, state, *rest, **options)
        finally:
            _forget_values(state, block_fn.inputs)

    async def postprocess_data(self, block_fn: Any, predictions: Any, state: Any, *rest: Any, **options: Any) -> Any:
        try:
            return await super().postprocess_data(block_fn, predictions, state, *rest, **options)
        finally:
            _forget_values(state, block_fn.outputs)


def _forget_values(state: Any, components: list[Any]) -> None:
    """Gradio keeps each session's last inputs and outputs, whatever their size, for links that the app has off."""
    for component in components if state else ():
        state.config_values.get(component._id, {}).get("props", {}).pop("value", None)


def _refuse_url(file: dict[str, Any]) -> dict[str, Any]:
    if is_http_url_like(file["path"]):
        raise gr.Error(NO_URLS, print_exception=False)
    return file


class Guard:
    """Caps the size of requests, words a full queue as "busy", and keeps the page from loading third parties."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.arriving = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        is_upload = scope["path"].endswith("/gradio_api/upload")
        most = limits.UPLOAD_BYTES if is_upload else limits.REQUEST_BYTES
        too_large = f"The request is over {most // limits.MEGABYTE} MB; send less, or upload pictures as files."
        if _UNUSED.search(scope["path"]):
            return await _refusal(403, NO_URLS)(scope, receive, send)
        if int(Headers(scope=scope).get("content-length") or 0) > most:
            return await _refusal(413, too_large)(scope, receive, send)
        received, full = 0, False

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > most:
                raise HTTPException(413, too_large)
            # An upload goes to disk.
            if not is_upload:
                self._hold(scope, received)
            return message

        async def marked(message: Message) -> None:
            nonlocal full
            if message["type"] == "http.response.start":
                full = message["status"] == 503
                headers = MutableHeaders(scope=message)
                if full:
                    return await _refusal(503, BUSY)(scope, receive, send)
                if headers.get("content-type", "").startswith("text/html"):
                    headers.append("content-security-policy", _OWN_ORIGIN_ONLY)
            if not full:
                await send(message)

        try:
            await self.app(scope, counted, marked)
        finally:
            self.arriving -= scope.get(_HELD, 0)

    def _hold(self, scope: Scope, size: int) -> None:
        """A queued request stays in memory long after its sender was told that it is queued."""
        self.arriving += size - scope.get(_HELD, 0)
        scope[_HELD] = size
        if size > limits.SMALL_REQUEST_BYTES:
            queued = scope["app"].get_blocks()._queue.event_ids_to_events.values()
            if self.arriving + sum(event.request.scope.get(_HELD, 0) for event in queued) > limits.QUEUE_BYTES:
                raise HTTPException(503)


def _refusal(status: int, sentence: str) -> JSONResponse:
    return JSONResponse({"detail": sentence, "error": sentence}, status)
