"""seqinfo.ini, which says where a MOT sequence's frames are, how many, and how fast they go."""

import configparser
import math
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from passerby.errors import InputError
from passerby.text import limits
from passerby.text.numbers import number
from passerby.text.reading import file_named, split_lines


class SequenceInfo(NamedTuple):
    frame_folder: str = "img1"
    frame_rate: float | None = None
    length: int | None = None


def frame_indices(images: Sequence[Path], info: SequenceInfo | None) -> Sequence[int]:
    """Each image's frame, from 0. It goes by the file's number, so a missing file shifts no other.

    `info` is None for a bare folder of frames, which has no labels to agree with and starts at its first.
    """
    names = [image.stem.removeprefix("frame_") for image in images]
    numbers = sorted({int(name) for name in names if name.isdecimal()})
    if len(numbers) < len(images) or numbers[-1] > limits.FRAMES:
        return range(len(images))
    is_whole = info is None or info.length == len(images) == numbers[-1] - numbers[0] + 1
    first = numbers[0] if is_whole else min(numbers[0], 1)
    return [number - first for number in numbers]


def read_seqinfo(folder: Path) -> SequenceInfo | None:
    """None if the folder has no such file."""
    if (path := file_named(folder, "seqinfo.ini")) is None:
        return None
    # configparser would join an indented line to the one above.
    lines = [line.strip() for line in split_lines(path, limits.SEQINFO_BYTES)]
    settings = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=";#")
    try:
        settings.read_file(list(dropwhile(lambda line: not line.startswith("["), lines)) or lines)
    except configparser.Error as error:
        raise InputError(
            f"{path}: not a valid settings file. Write [Sequence], then lines such as frameRate=25."
        ) from error
    sections = [settings[name] for name in settings if name.strip().casefold() == "sequence"]
    values = {key: value.strip("\"'") for section in sections for key, value in section.items()}
    if settings.sections() and not sections:
        raise InputError(f"{path}: has no section [Sequence]. Add that line above the settings.")
    frames = values.get("imdir", "").replace("\\", "/") or SequenceInfo().frame_folder
    length = values.get("seqlength", "")[:12]
    return SequenceInfo(
        frames, _rate(path, values.get("framerate", "")), int(length) if length.isdecimal() else None
    )


def _rate(path: Path, text: str) -> float | None:
    frames, _, seconds = text.casefold().removesuffix("fps").partition("/")
    # No camera makes 29,970 frames a second, so a comma is a decimal mark.
    rate = number(frames.replace(",", ".") or 0) / (number(seconds or 1) or math.nan)
    if math.isnan(rate):
        raise InputError(f"{path}: frameRate {text[:40]!r} is not a number. Write it as 25 or 29.97.")
    return rate if 0 < rate < math.inf else None
