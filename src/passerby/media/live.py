"""Cameras and streams as a source: always the newest frame, and an account of those that were dropped."""

import logging
import re
import threading
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, Self
from weakref import WeakSet

from passerby.media.addresses import SCHEMES, scheme_of, without_secrets
from passerby.media.frame_buffer import FrameBuffer
from passerby.media.sources import LoadFrame, Source
from passerby.media.video import Frame

TIMEOUT = 10.0
"""Seconds to wait for a connection, and for more data on one."""

_WEBCAM = re.compile(r"webcam:[^/@]+|/dev/video\d+|/dev/v4l/by-(?:id|path)/[^/]+")
_REPORT_SECONDS = 60
_CLOSING_SECONDS = 1
_LONGEST_STEM = 100

_log = logging.getLogger("passerby")


def is_live_address(text: str) -> bool:
    return scheme_of(text) in SCHEMES or bool(_WEBCAM.fullmatch(text))


@dataclass(frozen=True, eq=False)
class Live(Source):
    """A stream or a webcam. A recording at a stream's address drops nothing, and ends."""

    address: str = field(repr=False)
    """With its password. `name` is the one to show."""
    timeout: float = TIMEOUT
    label: str | None = field(default=None, kw_only=True)
    """Its name, for a caller that looks after it: that reconnects when it fails, and reports the drops."""
    backlog: int = field(default=1, kw_only=True)
    """How many frames may wait before the oldest is dropped."""
    _readers: WeakSet[FrameBuffer[Any]] = field(default_factory=WeakSet, init=False, repr=False)
    _facts: dict[str, bool] = field(default_factory=dict, init=False, repr=False)

    is_live = True

    @classmethod
    def at(cls, address: str, timeout: float = TIMEOUT) -> Self:
        name = without_secrets(address)
        place = name.split("://")[-1].partition("?")[0].removesuffix(".mp4")
        stem = "-".join(re.findall(r"[A-Za-z0-9]+", place))[:_LONGEST_STEM] or "stream"
        return cls(Path(name), Path(f"{stem}.mp4"), address, timeout)

    @property
    def name(self) -> str:
        return self.label or without_secrets(self.address)

    @property
    def is_endless(self) -> bool:
        return not self._facts.get("is_recording")

    def files(self) -> Sequence[Path]:
        return []

    def length(self) -> None:
        return None

    def hang_up(self) -> None:
        """From another thread: end `frames`, even while it waits for a camera that is down."""
        for buffer in list(self._readers):
            buffer.close()

    def _stored_frames(self) -> Generator[LoadFrame, None, None]:
        """Frames until the generator is closed. InputError if the source gives none at the first try."""
        from passerby.media.receiving import Received, Receiver  # PyAV is slow to import

        buffer: FrameBuffer[Received] = FrameBuffer(self.backlog)
        self._readers.add(buffer)
        receiver = Receiver(self.address, self.name, self.timeout, buffer, reconnects=not self.label)
        # A daemon, because a read that hangs cannot be interrupted and must not hold up Ctrl-C.
        thread = threading.Thread(target=receiver.run, name="passerby-receiver", daemon=True)
        drops = _Drops(self.name)
        thread.start()
        try:
            for index, (pixels, time, upright) in buffer:
                if not self.label:
                    drops.count(index)
                self._facts["is_recording"] = receiver.is_recording
                yield partial(Frame, pixels(), index, time, pixel_aspect=upright.pixel_aspect)
        finally:
            buffer.close()
            drops.report()
            thread.join(_CLOSING_SECONDS)


class _Drops:
    def __init__(self, name: str) -> None:
        self._name = name
        self._received = self._used = self._reported = 0
        self._due = monotonic() + _REPORT_SECONDS

    def count(self, index: int) -> None:
        """Note a frame that is used; those skipped since the last one were dropped."""
        self._received, self._used = index + 1, self._used + 1
        if self._received - self._used > self._reported and monotonic() >= self._due:
            self.report(" so far. Raise --min-height to keep up")

    def report(self, ending: str = "") -> None:
        self._reported, self._due = self._received - self._used, monotonic() + _REPORT_SECONDS
        if self._received:
            _log.info(f"{self._name}: dropped {self._reported:,} of {self._received:,} frames{ending}.")
