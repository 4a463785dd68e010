"""What a survey keeps of one file: enough to track its people again without its pixels."""

import gzip
import json
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import Image

from passerby.arrays import Array, Pixels
from passerby.batch.jobs import Check, Findings
from passerby.boxes import Detections, as_boxes
from passerby.detection.detector import Detector
from passerby.detection.pyramid import Pyramid
from passerby.errors import InputError
from passerby.media.sources import Relay, Source
from passerby.media.video import UNTIMED_RATE, Frame
from passerby.video import appearance
from passerby.video.settings import Settings
from passerby.video.streaming import DetectedFrame, stream_sources
from passerby.video.tracking import WEAK

GLIMPSE = 24, 18
"""Of the first frame, in grey: enough to tell two cameras apart, and too little to show a person."""
_RECENT_STEPS = 50


class Sighting(NamedTuple):
    frame: int
    time: float
    people: Detections
    colours: Array
    """Their `appearance.histograms`."""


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
        frames = stream_sources(
            [Relay.of(source.name, reader.frames())], detector, replace(own, threshold=WEAK)
        )
        with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed, closing(frames):
            try:
                for frame in frames:
                    check()
                    packed.write(_line(frame))
                    found.frames, found.people = found.frames + 1, found.people + len(frame.people)
            except InputError as error:
                found.failure = str(error)
        found.facts = reader.facts(own.fps)._asdict() if found.frames else {}
        return found


def read_sightings(path: Path) -> Iterator[Sighting]:
    with gzip.open(path) as lines:
        for frame, time, boxes, confidence, colours in map(json.loads, lines):
            counts = np.frombuffer(bytes.fromhex(colours), np.uint8).reshape(-1, appearance.SIZE)
            people = Detections(as_boxes(boxes), np.array(confidence, np.float64))
            yield Sighting(frame, time, people, counts)


def _line(frame: DetectedFrame) -> bytes:
    people = frame.people
    colours = appearance.histograms(Pyramid(frame.pixels), people.xyxy).tobytes().hex() if len(people) else ""
    row = frame.index, frame.seconds, people.xyxy.tolist(), people.confidence.tolist(), colours
    return json.dumps(row).encode() + b"\n"


class _Reader:
    """Notes the facts of the frames as they pass, the skipped ones too."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._times: deque[float] = deque(maxlen=_RECENT_STEPS)

    def frames(self) -> Iterator[Frame]:
        for frame in self._source.read():
            if not self._times:
                self._shape, self._glimpse = frame.pixels.shape, _glimpse(frame.pixels)
            if frame.pixels.shape != self._shape:
                raise InputError(f"{self._source.name}: the frames change size at {frame.seconds:.1f} s.")
            self._times.append(frame.seconds)
            yield frame

    def facts(self, fps: float | None) -> FileFacts:
        steps = np.diff(self._times)
        step = median(steps[steps > 0].tolist()) if steps.any() else 1 / UNTIMED_RATE
        seconds, size = round(self._times[-1] + step, 4), [self._shape[1], self._shape[0]]
        return FileFacts(size, seconds, round(max(step, 1 / fps if fps else 0), 6), self._glimpse)


def _glimpse(pixels: Pixels) -> list[int]:
    return list(Image.fromarray(pixels).convert("L").resize(GLIMPSE, Image.Resampling.BOX).tobytes())
