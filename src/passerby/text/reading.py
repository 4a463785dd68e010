"""Text as editors and label tools save it: any common encoding, any line ending, either slash."""

import os
import unicodedata
from pathlib import Path

from passerby.errors import InputError
from passerby.text import limits

_ENCODINGS = ("utf-8", "windows-1252", "latin-1")


def read_text(path: Path, limit: int = -1) -> str:
    """The file's text, or that of its first `limit` bytes. A byte-order mark overrides the encodings."""
    from bs4.dammit import UnicodeDammit  # slow to import, and detection reads no text

    try:
        with path.open("rb") as file:
            data = file.read(limit)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error
    return str(UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup) if data else ""


def read_whole(path: Path, most_bytes: int = limits.DATA_BYTES) -> str:
    """The text of a file of at most this size, with every line ending as a newline."""
    # Reading sets aside all the memory that is asked for. A pipe has no size until it is read.
    size = path.stat().st_size if os.path.isfile(path) else most_bytes  # noqa: PTH113 (never raises)
    if size > most_bytes or len(text := read_text(path, size + 1)) > most_bytes:
        raise InputError(
            f"{path}: is over {most_bytes / 1e6:g} MB, the limit for such a file. Is it the right one?"
        )
    if "\0" in text[:1024] or text.startswith("PK\3\4"):
        raise InputError(f"{path}: is not plain text. Save it as text, or from a spreadsheet as CSV UTF-8.")
    # Joining files leaves byte-order marks inside, and Windows's `copy` adds a Ctrl-Z.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n").removesuffix("\x1a")


def split_lines(path: Path, most_bytes: int = limits.DATA_BYTES, most_lines: int = limits.ROWS) -> list[str]:
    """Every line, blank or not, of a file that has a record a line."""
    text = read_whole(path, most_bytes)
    limits.check_limit(path, text.count("\n"), most_lines, "lines", "Split it.")
    lines = text.split("\n")
    longest = max(lines, key=len)
    what = f"characters in line {lines.index(longest) + 1}"
    limits.check_limit(path, len(longest), limits.LINE_CHARACTERS, what, "Give each record its own line.")
    return lines


def read_lines(
    path: Path, most_bytes: int = limits.DATA_BYTES, most_lines: int = limits.ROWS
) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped, each with its number counted from 1."""
    numbered = enumerate(map(str.strip, split_lines(path, most_bytes, most_lines)), start=1)
    return [(number, line) for number, line in numbered if line]


def file_named(folder: Path, name: str) -> Path | None:
    """The folder's file of this name, in any letter case."""
    pattern = "".join(f"[{letter.lower()}{letter.upper()}]" for letter in name)
    return max(filter(Path.is_file, folder.glob(pattern)), default=None)


def path_parts(name: str | Path) -> tuple[str, ...]:
    """The folder and file names in a path written on any system, without `.` and `..`."""
    # macOS spells accents as two characters where other systems use one.
    parts = unicodedata.normalize("NFC", str(name)).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))
