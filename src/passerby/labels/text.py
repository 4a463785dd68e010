"""Text as editors and label tools save it: any common encoding, any line ending, either slash."""

import codecs
import json
import math
import unicodedata
from pathlib import Path
from typing import Any

from passerby.errors import InputError


def read_text(path: Path, limit: int = -1) -> str:
    """The file's text, or that of its first `limit` bytes."""
    try:
        with path.open("rb") as file:
            data = file.read(limit)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # PowerShell's `>` writes these
        return data.decode("utf-16", errors="replace")
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped, each with its number counted from 1."""
    numbered = enumerate(read_text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n"), start=1)
    return [(number, line.strip()) for number, line in numbered if line.strip()]


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}: not valid JSON ({error.msg}, line {error.lineno}). Repair it or export it again."
        ) from error


def number(value: Any) -> float:
    """The value as a float, or NaN if it is not a number."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan


def path_parts(name: str | Path) -> tuple[str, ...]:
    """The folder and file names in a path written on any system, without `.` and `..`."""
    # macOS spells accents as two characters where other systems use one.
    parts = unicodedata.normalize("NFC", str(name)).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))
