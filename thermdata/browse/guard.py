"""Access control for the FiftyOne App, which has no sign-in and serves any file that it is asked for."""

from pathlib import Path
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_LOOPBACK = ("127.0.0.1", "localhost")
_OWN_FILES_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:"  # The App asks Google for fonts.


class Guard:
    """Serves one data set, and the images in one folder, to the App's own page on this computer.

    Only thermdata's app, at `app_url`, may show that page within its own.
    """

    def __init__(self, app: ASGIApp, dataset: str, images: Path, app_url: str) -> None:
        self._app, self._dataset, self._images = app, dataset, images
        parts = urlsplit(app_url)
        hosts = [f"{name}:{parts.port or 80}" for name in _LOOPBACK] if parts.hostname in _LOOPBACK else [parts.netloc]
        self._policy = f"{_OWN_FILES_ONLY}; frame-ancestors {' '.join(f'{parts.scheme}://{host}' for host in hosts)}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"content-security-policy", self._policy.encode())]
            await send(message)

        app = self._app
        if scope["type"] != "lifespan" and (answer := self._answer(HTTPConnection(scope))):
            app = answer if scope["type"] == "http" else WebSocketClose(1008)
        await app(scope, receive, send_with_policy)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """The response to give in the App's place, if any."""
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "")
        if host.partition(":")[0] not in _LOOPBACK:
            return PlainTextResponse("FiftyOne answers on localhost only.", 403)
        # Images carry no Origin. Another site may link to a page; the policy says which may frame one.
        embedded = from_elsewhere(request) and headers.get("sec-fetch-dest") not in ("document", "iframe")
        if embedded or urlsplit(headers.get("origin", "//" + host)).netloc != host:
            return PlainTextResponse("This request came from another web site, so it was refused.", 403)
        if path.startswith("/media") and not self._is_image(Path(request.query_params.get("filepath", ""))):
            return PlainTextResponse("Only this project's frames are served here.", 403)
        if request.scope.get("method") == "PATCH":
            return PlainTextResponse("A change made here would be lost. Open the frame in thermdata's editor.", 403)
        return RedirectResponse(f"/datasets/{self._dataset}") if path == "/" else None

    def _is_image(self, file: Path) -> bool:
        return file.is_relative_to(self._images) and ".." not in file.parts


def from_elsewhere(request: HTTPConnection) -> bool:
    """Whether the browser says that a page of another origin led to the request."""
    return request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
