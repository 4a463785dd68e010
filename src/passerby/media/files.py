"""Checks that photos and videos share."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from passerby.errors import InputError, OutputError

MAX_PIXELS = 120_000_000
"""The largest photo or frame that is read. It admits a phone's 108 megapixels."""


def open_file(path: Path) -> BinaryIO:
    """The file, open for reading; InputError if it is missing, empty or not a plain file."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path}: is a folder. Name a file in it.")
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path}: is a pipe or a device. Save its content to a file first.")
        if status.st_size == 0:
            raise InputError(f"{path}: the file is empty.")
        return path.open("rb")
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file or folder.") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error


def too_large(name: object, size: str) -> InputError:
    return InputError(f"{name}: {size} is over the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down.")


def check_size(name: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise too_large(name, f"{width}x{height}")


@contextmanager
def reporting_failure(path: Path, library_error: type[Exception] = OSError) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, library_error) as error:
        cause = getattr(error, "strerror", None) or error
        raise OutputError(f"{path}: cannot be written ({cause}).") from error
