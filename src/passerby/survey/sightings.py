"""What a survey keeps of one file: enough to track its people again without its pixels."""

import gzip
import json
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import BinaryIO, NamedTuple, cast

import numpy as np

from passerby.batch.jobs import Check, Findings
from passerby.boxes import Detections, as_boxes
from passerby.detection.detector import Detector
from passerby.errors import InputError
from passerby.labels.results import Result
from passerby.media.sources import Relay, Source
from passerby.media.video import UNTIMED_RATE, Frame
from passerby.survey.views import glimpse
from passerby.video import appearance
from passerby.video.observing import Observation
from passerby.video.probing import Probe
from passerby.video.settings import Settings
from passerby.video.streaming import stream_sources

_RECENT_STEPS = 50
_USUAL = 1, (0, 0), None, False, ()
"""The end of a line, which is left out if it is this."""


class FileFacts(NamedTuple):
    """The facts of one file."""

    size: list[int]
    seconds: float
    """To the end of its last frame."""
    step: float
    """The usual seconds between the frames that were looked at."""
    glimpse: list[int]


@dataclass(frozen=True)
class Watching:
    """Detection is nearly all of a count's time, and needs no other file. Tracking comes after, in order."""

    settings: Settings
    suffix: str = ".sightings.gz"

    def write(self, detector: Detector, source: Source, name: str, file: BinaryIO, check: Check) -> Findings:
        own, found, reader = self.settings, Findings(), _Reader(source)
        frames = stream_sources([Relay.of(source.name, reader.frames())], detector, own, tracks_later=True)
        with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed, closing(frames):
            try:
                for frame in frames:
                    check()
                    packed.write(_line(cast(Observation, frame.observation)))
                    found.frames, found.people = found.frames + 1, found.people + len(frame.people)
            except InputError as error:
                found.failure = str(error)
        found.facts = reader.facts(own.fps)._asdict() if found.frames else {}
        return found


def read_sightings(path: Path, source: str, size: tuple[int, int]) -> Iterator[Observation]:
    with gzip.open(path) as lines:
        for frame, time, boxes, confidence, colours, *more in map(json.loads, lines):
            aspect, shift, fault, is_repeat, probes = more or _USUAL
            counts = np.frombuffer(bytes.fromhex(colours), np.uint8).reshape(-1, appearance.SIZE)
            result = Result(
                source,
                frame,
                time,
                Detections(as_boxes(boxes), confidence),
                None,
                size,
                aspect,
                (shift[0], shift[1]),
                fault,
            )
            yield Observation(result, counts, is_repeat, [Probe(*probe) for probe in probes])


def _line(observation: Observation) -> bytes:
    result, colours, is_repeat, probes = observation
    boxes = (
        result.people.xyxy.tolist(),
        result.people.confidence.tolist(),
        np.asarray(colours).tobytes().hex(),
    )
    more = result.pixel_aspect, result.shift, result.fault, is_repeat, tuple(probes)
    return (
        json.dumps([result.frame, result.seconds, *boxes, *(more if more != _USUAL else ())]).encode() + b"\n"
    )


class _Reader:
    """Notes the facts of the frames as they pass, the skipped ones too."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._times: deque[float] = deque(maxlen=_RECENT_STEPS)

    def frames(self) -> Iterator[Frame]:
        for frame in self._source.read():
            if not self._times:
                self._shape, self._glimpse = frame.pixels.shape, glimpse(frame.pixels)
            if frame.pixels.shape != self._shape:
                raise InputError(f"{self._source.name}: the frames change size at {frame.seconds:.1f} s.")
            self._times.append(frame.seconds)
            yield frame

    def facts(self, fps: float | None) -> FileFacts:
        steps = np.diff(self._times)
        step = median(steps[steps > 0].tolist()) if steps.any() else 1 / UNTIMED_RATE
        seconds, size = round(self._times[-1] + step, 4), [self._shape[1], self._shape[0]]
        return FileFacts(size, seconds, round(max(step, 1 / fps if fps else 0), 6), self._glimpse)
