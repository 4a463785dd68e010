"""Running the app on loopback, in a folder that goes when it stops."""

import secrets
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import closing

from passerby.app.guard import Guard
from passerby.app.hosting import listening, server_for
from passerby.app.routes import create_app
from passerby.app.workspace import Workspace
from passerby.temporary import private_folder

HOST = "127.0.0.1"


def serve(port: int, model: str, classes: Sequence[str], ready: Callable[[str], None]) -> None:
    """Until Ctrl-C. `ready` is given the link once it can be opened."""
    listener = listening(HOST, port)
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    if hasattr(signal, "SIGHUP"):  # closing the terminal must remove the uploads too
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGINT))
    with (
        listener,
        private_folder() as folder,
        closing(Workspace(folder, model, classes)) as workspace,
    ):
        server = server_for(Guard(create_app(workspace), token, port))
        threading.Thread(target=workspace.warm_up, daemon=True).start()
        threading.Thread(target=ready, args=[f"http://{HOST}:{port}/?token={token}"], daemon=True).start()
        server.run([listener])
