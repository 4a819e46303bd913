"""The sign-in page of an app that has passwords."""

from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from factify.report import rendering
from factify.ui.views import render


class SignInPage:
    """Stands in for Gradio's own page, which cannot carry the app's name. Gradio still checks the password."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        asks_for_page = scope["type"] == "http" and scope["method"] == "GET" and scope["path"] == "/"
        if asks_for_page and not await scope["app"].is_authenticated(Request(scope)):
            page = render("sign_in", css=rendering.static("base.css"))
            return await HTMLResponse(page, headers={"cache-control": "no-store"})(scope, receive, send)
        await self.app(scope, receive, send)
