"""Files for one visitor. Gradio would serve them to anyone with the address, for as long as it keeps them."""

import secrets
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import gradio as gr
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

LIFE_SECONDS = 120
START_DOWNLOAD = "(address) => { factify.download(address); }"


class Downloads:
    """Each address works once, and for two minutes."""

    def __init__(self) -> None:
        self._root = tempfile.TemporaryDirectory(prefix="factify-downloads-")
        self._offers: dict[str, tuple[Path, Path, float]] = {}
        self.route = Route("/download/{token}", self._serve)

    def offer(self, write: Callable[[Path], Path]) -> str:
        """`write` makes the file in the folder that it is given."""
        self.sweep()
        token = secrets.token_urlsafe(24)
        folder = Path(tempfile.mkdtemp(dir=self._root.name))
        try:
            self._offers[token] = folder, write(folder), time.monotonic() + LIFE_SECONDS
        except BaseException:
            shutil.rmtree(folder)
            raise
        return f"download/{token}"

    def offer_text(self, name: str, text: str) -> str:
        def write(folder: Path) -> Path:
            (folder / name).write_text(text, encoding="utf-8")
            return folder / name

        return self.offer(write)

    def sweep(self) -> None:
        for token, (folder, _, expires) in list(self._offers.items()):
            if expires < time.monotonic() and self._offers.pop(token, None) is not None:
                shutil.rmtree(folder)

    def _serve(self, request: Request) -> Response:
        self.sweep()
        if not (offer := self._offers.pop(request.path_params["token"], None)):
            return PlainTextResponse("This download has been used or has expired; ask for it again.", 404)
        folder, path, _ = offer
        cleanup = BackgroundTask(shutil.rmtree, folder)
        return FileResponse(path, filename=path.name, headers={"cache-control": "no-store"}, background=cleanup)


def download_on_click(button: gr.Button, offer: Callable[..., str], inputs: list[gr.State]) -> None:
    address = gr.Textbox(visible=False)
    button.click(offer, inputs, address, api_visibility="private").success(None, address, js=START_DOWNLOAD)
