"""Files for one visitor. Gradio would serve them to anyone with the address, for as long as it keeps them."""

import secrets
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gradio.context import LocalContext
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

LIFE_SECONDS = 120


@dataclass(frozen=True)
class _Offer:
    folder: Path
    path: Path
    expires: float
    owner: str | None


class Downloads:
    """Each address works once, for two minutes, and only with the sign-in that asked for it."""

    def __init__(self) -> None:
        self._root = tempfile.TemporaryDirectory(prefix="factify-downloads-")
        self._offers: dict[str, _Offer] = {}
        self.route = Route("/download/{token}", self._serve)

    def offer(self, write: Callable[[Path], Path]) -> str:
        """`write` makes the file in the folder that it is given."""
        self.sweep()
        token = secrets.token_urlsafe(24)
        folder = Path(tempfile.mkdtemp(dir=self._root.name))
        try:
            self._offers[token] = _Offer(folder, write(folder), time.monotonic() + LIFE_SECONDS, _asker())
        except BaseException:
            shutil.rmtree(folder)
            raise
        return f"download/{token}"

    def offer_text(self, name: str, text: str) -> str:
        def write(folder: Path) -> Path:
            (folder / name).write_text(text, encoding="utf-8", errors="replace")
            return folder / name

        return self.offer(write)

    def sweep(self) -> None:
        for token, offer in list(self._offers.items()):
            if offer.expires < time.monotonic() and self._offers.pop(token, None) is not None:
                shutil.rmtree(offer.folder)

    async def _serve(self, request: Request) -> Response:
        self.sweep()
        token = request.path_params["token"]
        offer = self._offers.get(token)
        if offer and offer.owner and offer.owner != (await request.app.get_current_user(request) or _hub_name(request)):
            return PlainTextResponse("This download is for the person who asked for it; sign in first.", 401)
        if not (offer := self._offers.pop(token, None)):
            return PlainTextResponse("This download has been used or has expired; ask for it again.", 404)
        cleanup = BackgroundTask(shutil.rmtree, offer.folder)
        headers = {"cache-control": "no-store"}
        return FileResponse(offer.path, filename=offer.path.name, headers=headers, background=cleanup)


def _asker() -> str | None:
    request = LocalContext.request.get(None)
    return (request.username or _hub_name(request.request)) if request else None


def _hub_name(request: Any) -> str | None:
    session = request.scope.get("session", {})
    return session.get("oauth_info", {}).get("userinfo", {}).get("preferred_username")
