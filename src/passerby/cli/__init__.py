"""The command line. Commands import NumPy and the like only when they run, which keeps --help quick."""

import atexit
import gc
import logging
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from typing import Annotated, NoReturn, TextIO, cast

import typer

import passerby
from passerby.cli import (
    adapt,
    clean,
    count,
    demo,
    detect,
    evaluate,
    explain,
    models,
    report,
    train,
    watch,
    web,
)
from passerby.cli.console import say
from passerby.errors import PasserbyError, UsageError
from passerby.media.addresses import Censor

# Without Rich's markup, help appears sooner and a file name with brackets in it is printed as it is.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    demo.demo,
    detect.detect,
    count.count,
    watch.watch,
    report.report,
    clean.clean,
    train.train,
    evaluate.evaluate,
    explain.explain,
    adapt.adapt,
    models.models,
    web.app,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"passerby {passerby.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Find pedestrians in photos and video on an ordinary CPU. Start with: passerby demo"""


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


_MESSAGES = _Messages()
_STARTING_SECONDS = 1


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with 0 if all was done, 1 if something failed, 2 for a wrong call."""
    if arguments is None:  # the process is ours
        _start_quickly()
    logger = logging.getLogger("passerby")
    logger.setLevel(logging.INFO)
    logger.addHandler(_MESSAGES)
    # Pillow remarks on files that it then reads well, or that get a line of our own.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    logging.getLogger("PIL").setLevel(logging.CRITICAL)
    # An address in the wrong place is quoted by messages that know nothing of passwords, such as Typer's.
    censor = Censor(sys.stderr, sys.argv[1:] if arguments is None else arguments)
    with redirect_stderr(cast(TextIO, censor) if censor.secrets else sys.stderr), _sigterm_as_ctrl_c():
        _run(arguments)


def _start_quickly() -> None:
    """Importing makes many objects that stay. Searching them for garbage slows the start and the exit."""
    gc.disable()
    timer = threading.Timer(_STARTING_SECONDS, gc.enable)
    timer.daemon = True
    timer.start()
    atexit.register(gc.freeze)


@contextmanager
def _sigterm_as_ctrl_c() -> Iterator[None]:
    """Service managers stop a process with SIGTERM, which would otherwise leave its files unfinished."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _run(arguments: Sequence[str] | None) -> None:
    try:
        app(arguments, prog_name="passerby")  # Typer itself ends quietly on Ctrl-C and on a closed pipe
    except PasserbyError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        _fail(f"{error.filename or 'Cannot read or write'}: {error.strerror or error}.", 1)
    except MemoryError:
        _fail("Out of memory. Close other programs, or use fewer --threads.", 1)
    except KeyboardInterrupt:
        sys.exit(130)


def _fail(message: str, status: int) -> NoReturn:
    say(message)
    sys.exit(status)
