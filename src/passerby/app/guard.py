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

    def __init__(
        self, app: ASGIApp, token: str, local_port: int | None = None, open_path: str | None = None
    ) -> None:
        """With `local_port` it answers only at this computer's own names. `open_path` needs no token."""
        self._app, self._token, self._open_path = app, token.encode(), open_path
        self._hosts = local_port and {
            f"{name}:{local_port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = scope["type"] != "lifespan" and self._refusal(HTTPConnection(scope))
        await (PlainTextResponse(refusal, 403) if refusal else self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> str | None:
        host, path = request.headers.get("host"), request.scope["path"]
        if self._hosts and host not in self._hosts:  # as after DNS rebinding
            return "This app answers only at 127.0.0.1, on the port that it printed."
        if self._hosts and request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "This app answers only its own page."
        given = request.query_params.get("token") or request.headers.get("authorization", "").removeprefix(
            "Bearer "
        )
        if (
            path.startswith("/static/")
            or path == self._open_path
            or secrets.compare_digest(given.encode(), self._token)
        ):
            return None
        return "Open the whole link that passerby printed, with its token."
