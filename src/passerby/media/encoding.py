"""Encoding H.264 with PyAV."""

from collections import deque
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from passerby.arrays import Pixels
from passerby.media.files import reporting_failure
from passerby.threads import thread_count

_TICK = Fraction(1, 90_000)
"""MPEG's clock, in which all the common frame rates are whole numbers."""
_BT709 = 1
# No B-frames: packets then leave in the order that frames came, and each can be given its duration.
_X264 = {"preset": "veryfast", "crf": "20", "bf": "0"}


class Encoder:
    def __init__(self, path: Path, shape: tuple[int, ...], interval: float, threads: int | None) -> None:
        """`shape` is the height and width, and `interval` the usual seconds between frames."""
        self._path = path
        self._to_yuv = VideoReformatter()
        self._durations: deque[int] = deque()
        self._last_tick = -1
        with reporting_failure(path, av.FFmpegError):
            path.parent.mkdir(parents=True, exist_ok=True)
            # The index goes first, so that a browser can start before it has the whole file.
            options = {} if path.suffix.lower() == ".mkv" else {"movflags": "+faststart"}
            # An absolute path, because FFmpeg takes what precedes a colon for a protocol.
            self._container = av.open(str(path.absolute()), "w", container_options=options)
            rate = Fraction(min(max(1 / interval, 1), 240)).limit_denominator(1001)
            self._stream = self._container.add_stream("libx264", rate, options=dict(_X264))
        self._stream.height, self._stream.width = (side + side % 2 for side in shape)
        self._stream.pix_fmt = "yuv420p"
        codec = self._stream.codec_context
        self._stream.time_base = codec.time_base = _TICK
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = ColorRange.MPEG
        codec.thread_count = thread_count(threads)

    def encode(self, pixels: Pixels, time: float, duration: float) -> None:
        """A frame of another size than the first is scaled to it."""
        height, width = pixels.shape[:2]
        if height % 2 or width % 2:  # 4:2:0 colour, the only kind that all browsers play, needs even sides
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        with reporting_failure(self._path, av.FFmpegError):
            frame = self._to_yuv.reformat(
                av.VideoFrame.from_ndarray(pixels, format="rgb24"),
                self._stream.width,
                self._stream.height,
                "yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            self._last_tick = max(round(time / _TICK), self._last_tick + 1)
            frame.pts, frame.time_base = self._last_tick, _TICK
            self._durations.append(max(round(duration / _TICK), 1))
            self._store(frame)

    def close(self) -> None:
        with reporting_failure(self._path, av.FFmpegError), closing(self._container):
            self._store(None)

    def _store(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._durations.popleft()
            self._container.mux(packet)
