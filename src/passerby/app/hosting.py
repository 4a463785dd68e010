"""What the app and the dashboard share: the socket, the server, the static files and the errors."""

import mimetypes
import socket
from pathlib import Path

import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from passerby.app.tasks import message_of
from passerby.errors import PasserbyError, UsageError

STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
"""Python takes these from Windows's registry, where an editor may have made a script plain text."""


def listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(f"Port {port} of {host} cannot be used ({error.strerror}). Try port 0.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
    return listener


def server_for(app: ASGIApp) -> uvicorn.Server:
    """With no access log, since every address in it would hold the token."""
    return uvicorn.Server(
        uvicorn.Config(
            app, log_level="warning", access_log=False, proxy_headers=False, timeout_graceful_shutdown=1
        )
    )


def page_app(page: str, api: APIRouter) -> FastAPI:
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = FastAPI(openapi_url=None)  # its pages of documentation would load scripts from the internet
    app.include_router(api)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.get("/")(lambda: FileResponse(STATIC / page))
    for kind in (PasserbyError, OSError, MemoryError, ClientDisconnect, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(Exception, lambda _, error: JSONResponse({"detail": message_of(error)}, 500))
    return app


def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):  # FastAPI's own answer quotes the input, password and all
        text = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()) + "."
    else:
        text = message_of(error)
    return JSONResponse({"detail": text}, 400)
