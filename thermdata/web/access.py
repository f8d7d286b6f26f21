"""Who may reach the app.

On loopback that is whoever sits at this computer, but not another web site through their browser. On any other
address, or behind a proxy, it is those with a personal link.
"""

import getpass
import os
from collections.abc import Mapping
from html import escape
from urllib.parse import urlsplit

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from thermdata.browse.guard import from_elsewhere
from thermdata.store import Member
from thermdata.web.served import own_project
from thermdata.workflows.labelling.sharing import is_loopback

_YEAR = 365 * 24 * 3600
_REFUSAL_PAGE = """<!doctype html><title>thermdata</title>
<body style="margin: 30vh 2rem; background: #111317; color: #e8eaee; font: 17px system-ui; text-align: center">
<h1 style="color: #e8681f">thermdata</h1><p>{}</p>"""


def public_url() -> str | None:
    return os.environ.get("THERMDATA_PUBLIC_URL")


def own_url() -> str:
    """The app's address, as seen from the page that is being drawn."""
    address = urlsplit(public_url() or st.context.url or "")
    return f"{address.scheme}://{address.netloc}"


def needs_sign_in() -> bool:
    return bool(public_url()) or not is_loopback(st.get_option("server.address"))


def visitor(cookies: Mapping[str, str]) -> Member | None:
    if needs_sign_in():
        return own_project().members.with_token(cookies.get(_cookie(), ""))
    return Member(getpass.getuser(), owner=True)


class Guard:
    """Pure ASGI middleware, so that it sees the websocket too."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan" and (answer := _answer(HTTPConnection(scope))):
            app = answer if scope["type"] == "http" else WebSocketClose(1008)
        await app(scope, receive, send)


MIDDLEWARE = [Middleware(Guard)]


def _answer(request: HTTPConnection) -> Response | None:
    """The response to give in the app's place, if any."""
    host = request.headers.get("host", "")
    hosts = {host, urlsplit(public_url() or "//" + host).netloc}
    if not needs_sign_in() and not is_loopback(request.url.hostname):
        return _refusal(
            request, 403, "This app answers on localhost only. To share it, start it with --host or --public-url."
        )
    # A proxy passes on either the public name or the address that it reaches the app at.
    names = urlsplit(public_url() or "").hostname, st.get_option("server.address")
    if public_url() and request.url.hostname not in names and not is_loopback(request.url.hostname):
        return _refusal(request, 403, f"This app answers at {public_url()} only.")
    if urlsplit(request.headers.get("origin", "//" + host)).netloc not in hosts or _embedded_elsewhere(request):
        return _refusal(request, 403, "This request came from another web site, so it was refused.")
    if request.url.path == "/join":
        return _join(request)
    if visitor(request.cookies) is None:
        return _refusal(request, 401, "Open your personal link to sign in. The project's owner can give you one.")
    return None


def _embedded_elsewhere(request: HTTPConnection) -> bool:
    """Images and frames carry no Origin. Another site may link to a page, but not show a part of it."""
    return from_elsewhere(request) and request.headers.get("sec-fetch-dest") != "document"


def _join(request: HTTPConnection) -> Response:
    token = request.query_params.get("token", "")
    if own_project().members.with_token(token) is None:
        return _refusal(request, 401, "This link is no longer valid. Ask the project's owner for a new one.")
    response = RedirectResponse("/", 303)
    secure = (public_url() or "").startswith("https:")
    response.set_cookie(_cookie(), token, max_age=_YEAR, httponly=True, samesite="lax", secure=secure)
    return response


def _cookie() -> str:
    """Browsers share cookies between the ports of a host, so each project has a name of its own."""
    return f"thermdata-{own_project().id[:8]}"


def _refusal(request: HTTPConnection, status: int, reason: str) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        return HTMLResponse(_REFUSAL_PAGE.format(escape(reason)), status)
    return PlainTextResponse(reason, status)
