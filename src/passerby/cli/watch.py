"""passerby watch"""

import signal
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from passerby.cli.console import counted, say
from passerby.cli.options import Threads
from passerby.errors import UsageError


def watch(
    site: Annotated[
        Path | None, typer.Argument(metavar="[SITE.toml]", help="The file that names the cameras.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Try every source once, and name each fault.")
    ] = False,
    demo: Annotated[bool, typer.Option("--demo", help="Loop the sample clip as two cameras.")] = False,
    threads: Threads = None,
) -> None:
    """Count on many cameras until stopped, into a database, MQTT and a dashboard."""
    if (site is None) != demo or (demo and check):
        raise UsageError("Name a site's file, or give --demo alone.")
    if not all(map(find_spec, ("fastapi", "uvicorn", "paho", "prometheus_client"))):
        raise UsageError(
            "Watching needs the `watch` extra. "
            "To add it, run: pip install fastapi uvicorn paho-mqtt prometheus-client"
        )
    if site and check:
        _check(site)
    else:
        _serve(site, threads)


def _check(site: Path) -> None:
    from passerby.watch.check import check

    faults = 0
    for works, text in check(site):
        say(text)
        faults += not works
    raise typer.Exit(min(faults, 1))


def _serve(site: Path | None, threads: int | None) -> None:
    from passerby.temporary import private_folder
    from passerby.watch import demo
    from passerby.watch.service import Service

    with ExitStack() as stack:
        if site is None:
            service = Service(demo.write_site(stack.enter_context(private_folder())), threads, demo.looped)
        else:
            service = Service(site, threads)
        stack.enter_context(service)
        # Flags and not exceptions, so that no signal comes between counting something and storing it.
        for name, flag in (("SIGINT", "wants_stop"), ("SIGTERM", "wants_stop"), ("SIGHUP", "wants_reload")):
            if number := getattr(signal, name, None):
                signal.signal(number, partial(_raise_flag, service, flag))
        if settings := service.site.dashboard:
            from passerby.watch.dashboard import serving

            print(stack.enter_context(serving(service, settings)), flush=True)
        cameras = counted(len(service.site.cameras), "camera")
        say(f"Watching {cameras}, into {service.site.database}. Ctrl-C stops it.")
        service.run()


def _raise_flag(service: object, flag: str, *_: object) -> None:
    setattr(service, flag, True)
