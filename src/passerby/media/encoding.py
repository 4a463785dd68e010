"""Encoding H.264 with PyAV."""

from collections import deque
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from passerby.arrays import Pixels
from passerby.atomic_write import atomic_write, free_name
from passerby.media.files import reporting_failure
from passerby.threads import thread_count

_TICK = Fraction(1, 90_000)
"""MPEG's clock, in which all the common frame rates are whole numbers."""
_BT709 = 1
# No B-frames: packets then leave in the order that frames came, and each can be given its duration.
_X264 = {"preset": "veryfast", "crf": "20", "bf": "0"}
_FRAGMENTED = {"movflags": "+empty_moov", "frag_duration": "1000000", "flush_packets": "1"}
_FORMATS = {".mkv": "matroska", ".mov": "mov"}


class Encoder:
    """It writes beside `path`, to a file that plays at any moment, and replaces `path` when it is closed."""

    def __init__(
        self, path: Path, shape: tuple[int, ...], pixel_aspect: float, interval: float, threads: int | None
    ) -> None:
        """`shape` is the height and width, and `interval` the usual seconds between frames."""
        self._path, self._partial = path, free_name(path.with_name(f"{path.stem[:60]}.partial.mp4"))
        self._to_yuv = VideoReformatter()
        self._durations: deque[int] = deque()
        self._last_tick = -1
        with reporting_failure(path, av.FFmpegError):
            path.parent.mkdir(parents=True, exist_ok=True)
            # An absolute path, because FFmpeg takes what precedes a colon for a protocol.
            self._container = av.open(str(self._partial.absolute()), "w", container_options=dict(_FRAGMENTED))
            rate = Fraction(min(max(1 / interval, 1), 240)).limit_denominator(1001)
            self._stream = self._container.add_stream("libx264", rate, options=dict(_X264))
        codec = self._stream.codec_context
        codec.height, codec.width = (side + side % 2 for side in shape)
        codec.pix_fmt = "yuv420p"
        self._stream.time_base = codec.time_base = _TICK
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(1000)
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
                self._stream.codec_context.width,
                self._stream.codec_context.height,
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
        with reporting_failure(self._path, av.FFmpegError):
            with closing(self._container):
                self._store(None)
            with atomic_write(self._path) as temporary:
                _remux(self._partial, temporary, _FORMATS.get(self._path.suffix.lower(), "mp4"))
            self._partial.unlink()

    def _store(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._durations.popleft()
            self._container.mux(packet)


def _remux(source: Path, target: Path, form: str) -> None:
    """The index goes first, so that a browser can start before it has the whole file."""
    options = {} if form == "matroska" else {"movflags": "+faststart"}
    with (
        av.open(str(source.absolute())) as read,
        av.open(str(target.absolute()), "w", form, container_options=options) as written,
    ):
        stream = written.add_stream_from_template(read.streams.video[0])
        for packet in read.demux():
            if packet.size:
                packet.stream = stream
                written.mux(packet)
