"""passerby app"""

import webbrowser
from importlib.util import find_spec
from typing import Annotated

import typer

from passerby.cli.console import say
from passerby.cli.options import Model, ModelClass
from passerby.errors import UsageError


def app(
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The port on 127.0.0.1. 0 picks a free one.")
    ] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the link.")] = False,
    model: Model = "default",
    classes: ModelClass = None,
) -> None:
    """Open a local web page, to watch the people found in a video and count them."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise UsageError("The app needs the `app` extra. To add it, run: pip install fastapi uvicorn")
    from passerby.app.server import serve

    def ready(link: str) -> None:
        print(link, flush=True)
        say("The app is at that link, for this computer only. Ctrl-C stops it and removes what you uploaded.")
        if not no_browser:
            webbrowser.open(link)

    serve(port, model, classes or (), ready)
