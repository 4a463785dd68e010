"""Handing one file, and no other, to FFmpeg."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from passerby.errors import InputError
from passerby.media.files import MAX_PIXELS, check_size, open_file

DECODER_LIMITS = {"max_pixels": str(MAX_PIXELS)}
"""For opening too, which decodes a frame to learn its format."""
_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")
"""FFmpeg renders text files as video."""
_ODD_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
"""PyAV 18, the last for Python 3.11, would refuse a file whose tags are not UTF-8."""


def open_input(
    target: str | BinaryIO, demuxer: str | None, options: dict[str, str], **own: Any
) -> InputContainer:
    container: InputContainer = av.open(
        target, "r", demuxer, dict(DECODER_LIMITS), options, **own, **_ODD_TAGS
    )
    return container


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    """FFmpeg gets an open file and no protocols, so a playlist in disguise cannot make it open anything."""
    with open_file(path) as file, _as_input_error(path):
        try:
            container = open_input(file, None, {"protocol_whitelist": "none"})
        except (av.FFmpegError, OSError) as error:
            raise InputError(
                f"{path}: not a video or photo, or damaged or cut short ({error.strerror})."
            ) from error
        with container:
            if container.format.name in _TEXT_FORMATS:
                raise InputError(f"{path}: not a video or photo.")
            yield container


@contextmanager
def _as_input_error(path: Path) -> Iterator[None]:
    """Whatever one odd file makes the decoder raise must not stop the files after it."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path}: cannot be decoded ({error!r}). Convert it to H.264.") from error


def main_stream(container: InputContainer, path: Path | str) -> VideoStream:
    """The first video stream that is not cover art."""
    for stream in container.streams.video:
        if stream.disposition & Disposition.attached_pic:
            continue
        if stream.codec_context is None:
            raise InputError(f"{path}: FFmpeg has no decoder for this video. Convert it to H.264.")
        check_size(path, stream.codec_context.width, stream.codec_context.height)
        return stream
    raise InputError(f"{path}: has no video in it.")
