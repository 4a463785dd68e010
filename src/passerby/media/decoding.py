"""Decoding video with PyAV: pixels, and noticing what is missing."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from passerby.arrays import Pixels
from passerby.errors import InputError
from passerby.media.container import DECODER_LIMITS, main_stream, open_container
from passerby.media.files import MAX_PIXELS
from passerby.media.orientation import Orientation, from_display_matrix
from passerby.media.timestamps import frame_interval, timed

_MOST_STRETCH = 4
"""A header that says a pixel is more than so many times as wide as tall, or the reverse, is not believed."""
_STATE_THEIR_LENGTH = {"mov", "matroska", "flv", "asf"}
"""For other formats FFmpeg estimates the duration from what is there."""
_AVI_UNKNOWN_LENGTH = 2**30
"""The number of frames in the header of an AVI that was written to a pipe."""
_TRANSPORT_PACKET_BYTES = (188, 192, 204)
_UNSPECIFIED_MATRIX = 2
_CONVERTIBLE_MATRICES = {0, 1, _UNSPECIFIED_MATRIX, 4, 5, 6, 7, 9}
"""Colour matrices by their H.273 codes. FFmpeg's scaler refuses the others."""


def decode(path: Path) -> Iterator[tuple[Pixels, float, float]]:
    """Each frame's upright pixels, its time, and its pixels' aspect."""
    with open_container(path) as container:
        stream = main_stream(container, path)
        decoder, upright = Decoder(container, stream), Upright(stream)
        for frame, time in timed(decoder.frames(), stream):
            yield upright.pixels(frame), time, upright.pixel_aspect
        if fault := decoder.fault():
            raise InputError(f"{path}: {fault}.")


def decode_from(path: Path, start: float) -> Iterator[tuple[Pixels, float, float]]:
    """As `decode`, from the key frame before `start` seconds. Nothing, if the file cannot be searched."""
    with open_container(path) as container:
        upright = Upright(stream := main_stream(container, path))
        origin = (container.start_time or 0) / av.time_base
        try:
            container.seek(round((origin + max(start, 0)) * av.time_base))
        except av.FFmpegError:
            return
        for frame in Decoder(container, stream).frames():
            if frame.time is None:
                return
            yield upright.pixels(frame), frame.time - origin, upright.pixel_aspect


def stated_interval(path: Path) -> float:
    with open_container(path) as container:
        return frame_interval(main_stream(container, path))


def stated_frames(path: Path) -> int | None:
    with open_container(path) as container:
        stream = main_stream(container, path)
        return (
            stream.frames or round((container.duration or 0) / av.time_base / frame_interval(stream)) or None
        )


class Upright:
    """Turns one stream's frames into upright RGB pixels, on one thread at a time."""

    def __init__(self, stream: VideoStream) -> None:
        stated = float(stream.sample_aspect_ratio or 1)
        self.pixel_aspect = stated if 1 / _MOST_STRETCH <= stated <= _MOST_STRETCH else 1.0
        """That of the upright frames, once `pixels` has been called."""
        self._to_rgb = VideoReformatter()  # one for all frames: setting it up costs more than converting
        self._orientation: Orientation | None = None

    def pixels(self, frame: av.VideoFrame) -> Pixels:
        if self._orientation is None:
            matrix = frame.side_data.get("DISPLAYMATRIX")
            self._orientation = Orientation() if matrix is None else from_display_matrix(bytes(matrix))
            self.pixel_aspect **= -1 if self._orientation.transpose else 1
        if frame.colorspace not in _CONVERTIBLE_MATRICES:  # the colours may be off, but not the brightness
            frame.colorspace = _UNSPECIFIED_MATRIX
        pixels = self._to_rgb.reformat(frame, format="rgb24", threads=1).to_ndarray()
        return self._orientation.apply(pixels)  # type: ignore[arg-type]


class Decoder:
    """Decodes past damage, and keeps what is needed to say afterwards whether the file was whole."""

    def __init__(
        self, container: InputContainer, stream: VideoStream, should_stop: Callable[[], bool] = lambda: False
    ) -> None:
        """`should_stop` is asked at every packet, even while none of them gives a frame."""
        self._container, self._stream, self._should_stop = container, stream, should_stop
        self._is_transport = container.format.name == "mpegts"
        self._count = 0
        self._damaged = False
        self._reached = 0.0
        # Threads are spent on whole frames instead, and threaded decoders drop frames next to damage.
        stream.codec_context.thread_count = 1
        stream.codec_context.options = dict(DECODER_LIMITS)

    def frames(self) -> Iterator[av.VideoFrame]:
        for packet in self._packets():
            try:
                frames = self._stream.codec_context.decode(packet)
            except av.FFmpegError:
                self._damaged |= self._count > 0  # a recording may well start between two key frames
                continue
            for frame in frames:
                self._damaged |= frame.is_corrupt
                self._count += 1
                yield frame

    def fault(self) -> str | None:
        """What was wrong with the file, once `frames` has ended."""
        if self._count == 0:
            limit = f"the limit of {MAX_PIXELS // 10**6} megapixels"  # FFmpeg does not say which it was
            return f"no frame can be decoded; the file is damaged, not a video, or over {limit}"
        stated = self._stated_end()
        if self._reached < stated - max(2.5 * frame_interval(self._stream), 0.25):
            return (
                f"the video is truncated at {self._reached:.1f} of {stated:.1f} s; read {self._count} frames"
            )
        ends_mid_packet = all((self._container.size or 0) % size for size in _TRANSPORT_PACKET_BYTES)
        if self._damaged or (self._is_transport and ends_mid_packet):
            return f"the video is damaged or truncated; read {self._count} frames"
        return None

    def _packets(self) -> Iterator["av.Packet[Any] | None"]:
        """The video's packets, then None, which flushes the decoder."""
        try:
            for packet in self._container.demux():  # of all streams, as the sound may outlast the picture
                if self._should_stop():
                    break
                stamp = packet.dts if packet.pts is None else packet.pts
                if stamp is not None and packet.time_base:
                    end = float((stamp + (packet.duration or 0)) * packet.time_base)
                    self._reached = max(self._reached, end)
                if packet.size and packet.stream.index == self._stream.index:
                    # MPEG-TS also flags the harmless seam where two files were joined.
                    self._damaged |= packet.is_corrupt and not self._is_transport
                    yield packet
        except (av.FFmpegError, OSError):
            self._damaged = True
        except IndexError:  # PyAV trips while flushing a stream that appeared mid-file, after the last packet
            pass
        yield None

    def _stated_end(self) -> float:
        """Where the header says that the file ends, in seconds; 0 if it does not say."""
        container, stream = self._container, self._stream
        name = container.format.name.split(",")[0]
        if name == "avi" and stream.frames < _AVI_UNKNOWN_LENGTH:
            return float(stream.frames * (stream.time_base or 0))
        if name in _STATE_THEIR_LENGTH and container.duration:
            return (container.duration + min(container.start_time or 0, 0)) / av.time_base
        return 0.0
