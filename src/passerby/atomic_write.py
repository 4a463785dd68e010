"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import TextIO


def temporary_path(folder: Path) -> Path:
    return folder / f".{secrets.token_hex(8)}.part"


def free_name(path: Path) -> Path:
    """The path, or if that is taken, the same with -1, -2 and so on before its extension."""
    names = chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(1)))
    return next(name for name in names if not os.path.lexists(name))


def flush_to_disk(path: Path) -> None:
    with path.open("ab") as file:
        os.fsync(file.fileno())


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A place to write to, which replaces `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        yield path
        return
    target = Path(os.path.realpath(path))
    temporary = temporary_path(target.parent)
    try:
        yield temporary
        flush_to_disk(temporary)
        temporary.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def atomic_text(path: Path) -> Iterator[TextIO]:
    with (
        atomic_write(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file
