"""From a stream's timestamps, which may be missing, offset, out of order or wrong, to seconds from 0."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import TypeAlias, TypeVar

import av
from av.video.stream import VideoStream

Item = TypeVar("Item")
Stamped: TypeAlias = tuple[Item, float | None]

_FALLBACK_RATE = 25
_RESTART_SECONDS = 0.5
"""A longer step back in time is a new clock, as where two recordings were joined."""
_SPIKE_SECONDS, _SPIKE_FRAMES = 2.0, 4
"""Timestamps that leave by this much and come back within so many frames are wrong."""
_LAST_STEP_SECONDS = 60
"""So is that of a last frame, if it alone is this late."""


def frame_interval(stream: VideoStream) -> float:
    """The usual seconds from one frame to the next."""
    return float(1 / (stream.guessed_rate or stream.average_rate or _FALLBACK_RATE))


def timed(
    frames: Iterable[av.VideoFrame], stream: VideoStream, may_wait: bool = True
) -> Iterator[tuple[av.VideoFrame, float]]:
    """Each frame with its time, which never decreases. With `may_wait`, later frames can correct it."""
    unit, interval = float(stream.time_base or 0), frame_interval(stream)
    # AVI stores only the order of decoding, so FFmpeg's presentation times are shuffled by B-frames.
    by_decoding = stream.container.format.name == "avi"

    def with_stamp(frame: av.VideoFrame) -> Stamped[av.VideoFrame]:
        stamp = frame.dts if by_decoding or frame.pts is None else frame.pts
        return frame, None if stamp is None else stamp * unit

    stamped: Iterable[Stamped[av.VideoFrame]] = map(with_stamp, frames)
    origin, last = None, None
    for frame, stamp in without_spikes(stamped, interval) if may_wait else stamped:
        time = 0.0 if last is None else last + interval
        if stamp is not None:
            if origin is None or stamp - origin < (last or 0.0) - _RESTART_SECONDS:
                origin = stamp - time
            time = max(stamp - origin, last or 0.0)
        last = time
        yield frame, round(time, 6)


def without_spikes(stamped: Iterable[Stamped[Item]], interval: float) -> Iterator[Stamped[Item]]:
    """A real gap stays, since the stamps after it do not come back."""
    held: deque[Stamped[Item]] = deque()
    last: float | None = None

    def follows(stamp: float | None, frames: int) -> bool:
        return (
            stamp is None or last is None or abs(stamp - last - frames * interval) < _SPIKE_SECONDS + interval
        )

    for item, stamp in stamped:
        if held and stamp is not None and last is not None and stamp > last and follows(stamp, len(held) + 1):
            step = (stamp - last) / (len(held) + 1)
            held = deque((own, last + number * step) for number, (own, _) in enumerate(held, 1))
            yield from held
            last = held[-1][1]
            held.clear()
        held.append((item, stamp))
        while held and (len(held) > _SPIKE_FRAMES or follows(held[0][1], 1)):
            last = held[0][1]
            yield held.popleft()
    if len(held) == 1 and (held[0][1] or 0) - (last or 0) > _LAST_STEP_SECONDS + 2 * interval:
        held[0] = held[0][0], None
    yield from held
