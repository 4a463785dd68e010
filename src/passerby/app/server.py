"""Running the app on loopback, in a folder that goes when it stops."""

import secrets
import signal
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import closing

import uvicorn

from passerby.app.guard import Guard
from passerby.app.routes import create_app
from passerby.app.workspace import Workspace
from passerby.errors import UsageError
from passerby.temporary import private_folder

HOST = "127.0.0.1"


def serve(port: int, model: str, classes: Sequence[str], ready: Callable[[str], None]) -> None:
    """Until Ctrl-C. `ready` is given the link once it can be opened."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise UsageError(f"Port {port} cannot be used ({error.strerror}). Try --port 0.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    if hasattr(signal, "SIGHUP"):  # closing the terminal must remove the uploads too
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGINT))
    with (
        listener,
        private_folder() as folder,
        closing(Workspace(folder, model, classes)) as workspace,
    ):
        app = Guard(create_app(workspace), port, token)
        # No access log: every address in it would hold the token.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, proxy_headers=False, timeout_graceful_shutdown=1
        )
        threading.Thread(target=workspace.warm_up, daemon=True).start()
        threading.Thread(target=ready, args=[f"http://{HOST}:{port}/?token={token}"], daemon=True).start()
        uvicorn.Server(config).run([listener])
