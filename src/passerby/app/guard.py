"""Letting in only the page that the user opened."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # footage must not outlive the app in the browser's cache
}


class Guard:
    """The token is in the address and not in a cookie, which every other port of this host would be sent."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = scope["type"] != "lifespan" and self._refusal(HTTPConnection(scope))
        await (PlainTextResponse(refusal, 403) if refusal else self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> str | None:
        host = request.headers.get("host")
        if host not in self._hosts:  # as after DNS rebinding
            return "This app answers only at 127.0.0.1, on the port that it printed."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "This app answers only its own page."
        is_own_code = request.scope["path"].startswith("/static/")
        if is_own_code or secrets.compare_digest(request.query_params.get("token", "").encode(), self._token):
            return None
        return "Open the whole link that `passerby app` printed. It is new each time the app starts."
