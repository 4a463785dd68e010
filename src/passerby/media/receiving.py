"""The thread behind a live source: it decodes, keeps time and reconnects."""

import logging
from collections.abc import Callable
from functools import partial
from http.client import HTTPException
from time import monotonic
from typing import TypeAlias

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from passerby.arrays import Pixels
from passerby.errors import InputError
from passerby.media.addresses import scheme_of
from passerby.media.connection import cause, connect, download_mp4, is_recording
from passerby.media.container import main_stream
from passerby.media.decoding import Decoder, Upright
from passerby.media.frame_buffer import FrameBuffer
from passerby.media.timestamps import timed

Received: TypeAlias = tuple[Callable[[], Pixels], float, Upright]
"""A frame's pixels, converted only if they are wanted, its time, and what converts them."""

_FIRST_DELAY, _LONGEST_DELAY = 0.5, 30.0
_STEADY_SECONDS = 10
"""A connection that gave frames for this long starts the back-off afresh."""
_KEY_FRAME_PATIENCE = 3
"""How many time-outs data may arrive for without a picture, as it does until the first key frame."""
_JUMP_SECONDS = 5
_UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe", "png_pipe", "h264", "hevc")
"""These have no timestamps, and FFmpeg makes some up at 25 a second."""

_log = logging.getLogger("passerby")


class Timeline:
    """One clock over all connections: the camera's where it can be believed, and else our own."""

    def __init__(self) -> None:
        self.time = 0.0
        self._last: tuple[float | None, float] | None = None

    def advance(self, stamp: float | None, arrival: float) -> float:
        """The time of a frame that has this timestamp, if any, and arrived at this moment."""
        if self._last:
            last_stamp, last_arrival = self._last
            waited = arrival - last_arrival
            step = 0 if stamp is None or last_stamp is None else stamp - last_stamp
            self.time += step if 0 < step < waited + _JUMP_SECONDS else waited
        self._last = stamp, arrival
        return round(self.time, 6)

    def interrupt(self) -> None:
        """The next timestamp is from another connection, and cannot be compared with the last."""
        self._last = self._last and (None, self._last[1])


class Receiver:
    def __init__(
        self, address: str, name: str, timeout: float, buffer: FrameBuffer[Received], reconnects: bool = True
    ) -> None:
        self._reconnects = reconnects
        self._address, self._name, self._timeout, self._buffer = address, name, timeout, buffer
        self._timeline = Timeline()
        self._worked = self._lost = self.is_recording = self._is_mp4 = False
        self._last_picture = 0.0

    def run(self) -> None:
        """Fill the buffer until it is closed or a recording ends. Failures are passed on through it."""
        try:
            self._receive()
        except Exception as error:
            self._buffer.close(error)
        else:
            self._buffer.close()

    def _receive(self) -> None:
        fault = self._attempt()
        if self.is_recording and self._is_mp4 and not self._worked:
            fault = self._attempt(download=True)
        if fault and (self.is_recording or not (self._worked and self._reconnects)):
            raise InputError(f"{self._name}: {fault}.")  # outside any `except`: no password in the chain
        if not self.is_recording:
            self._keep_reconnecting(fault)

    def _keep_reconnecting(self, fault: str | None) -> None:
        delay, reported = _FIRST_DELAY, None
        while not self._buffer.closed:
            if not self._lost:
                _log.warning("%s: the stream stopped; reconnecting.", self._name)
            elif fault != reported:
                _log.warning("%s: still reconnecting: %s.", self._name, fault)
            self._lost, reported = True, fault
            self._timeline.interrupt()
            self._buffer.pause(delay)
            if not self._buffer.closed:
                start = monotonic()
                fault = self._attempt()
                steady = not self._lost and self._last_picture - start > _STEADY_SECONDS
                delay = _FIRST_DELAY if steady else min(2 * delay, _LONGEST_DELAY)

    def _attempt(self, download: bool = False) -> str | None:
        """Read one connection to its end. Returns what was wrong, unless a whole recording was read."""
        try:
            with (
                download_mp4(self._address, self._timeout, self._should_stop)
                if download
                else connect(self._address, self._timeout)
            ) as container:
                stream = main_stream(container, self._name)
                if not self._worked:
                    self.is_recording = is_recording(container, stream)
                    self._is_mp4 = container.format.name.startswith("mov")
                return self._read(container, stream)
        except InputError as error:
            return str(error).removeprefix(f"{self._name}: ").removesuffix(".")
        except (av.FFmpegError, OSError, ValueError, HTTPException) as error:
            return cause(error, self._address, self._timeout)

    def _read(self, container: InputContainer, stream: VideoStream) -> str | None:
        decoder, upright = Decoder(container, stream, self._should_stop), Upright(stream)
        is_timed = container.format.name not in _UNTIMED_FORMATS
        is_webcam = scheme_of(self._address) is None
        start = self._last_picture = monotonic()
        for frame, time in timed(decoder.frames(), stream, may_wait=self.is_recording):
            if not self.is_recording:
                if container.format.name == "hls":  # seconds of it arrive at once, and would be dropped
                    self._buffer.pause(min(start + time - monotonic(), _JUMP_SECONDS))
                time = self._timeline.advance(time if is_timed else None, monotonic())
            if self._lost:
                _log.info("%s: the stream is back, at %.1f s.", self._name, time)
            self._worked, self._lost = True, False
            # A webcam's frame lies in the driver's own buffer, which must not outlive the connection.
            pixels = upright.pixels(frame).copy().view if is_webcam else partial(upright.pixels, frame)
            self._buffer.put((pixels, time, upright), replace=not self.is_recording)
            self._last_picture = monotonic()
        if self.is_recording:
            return decoder.fault()
        return (
            "the stream stopped" if self._last_picture > start else "it sends no pictures. Check the camera"
        )

    def _should_stop(self) -> bool:
        starved = monotonic() - self._last_picture > _KEY_FRAME_PATIENCE * self._timeout
        return self._buffer.closed or (starved and not self.is_recording)
