"""Opening the text files of a run, so that none is harmed unless all can be written."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from passerby.atomic_write import free_name
from passerby.errors import UsageError


@contextmanager
def open_outputs(headings: Mapping[Path, str], keep: bool = False) -> Iterator[dict[Path, TextIO]]:
    """Each file, empty. With `keep`, a log that has its heading is added to, and any other is set aside."""
    with ExitStack() as stack:
        files = {}
        with ExitStack() as undo:
            for path in headings:
                if not os.path.lexists(path):
                    undo.callback(_remove, path)
                files[path] = stack.enter_context(_open_unchanged(path))
            undo.pop_all()
        for path in (path for path in headings if path.is_file() and path.stat().st_size):
            if not keep:
                files[path].truncate(0)
            elif not _go_on(files[path], path, headings[path]):
                files[path].close()
                set_aside(path)
                files[path] = stack.enter_context(_open_unchanged(path))
        yield files


def set_aside(path: Path) -> None:
    """A live source cannot be read again, so what was saved of it must not be written over."""
    if path.is_file():
        logging.getLogger("passerby").info(f"The earlier {path} is kept as {path.rename(free_name(path))}.")


def _open_unchanged(path: Path) -> TextIO:
    def opener(name: str, flags: int) -> int:
        return os.open(name, flags & ~os.O_TRUNC, 0o666)

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return open(path, "w", encoding="utf-8", errors="backslashreplace", newline="", opener=opener)
    except OSError as error:
        raise UsageError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from error


def _remove(path: Path) -> None:
    if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for a name that is too long
        path.unlink()


def _go_on(file: TextIO, path: Path, heading: str) -> bool:
    """Move to the end, on a line of its own, if the file starts with this heading."""
    with path.open("rb") as old:
        if not heading or old.readline(1000).rstrip() != heading.encode():
            return False
        old.seek(-1, os.SEEK_END)
        file.seek(0, os.SEEK_END)
        file.write("" if old.read() == b"\n" else "\r\n")
    return True
