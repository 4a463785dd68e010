"""One pass of one or two models over what is open."""

import threading
import zlib
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import reduce
from itertools import starmap
from typing import NamedTuple

import numpy as np

from passerby.app.media import Media
from passerby.app.tasks import Task
from passerby.arrays import Array
from passerby.detection.detector import Detector
from passerby.detection.pyramid import Pyramid
from passerby.labels.results import Result, as_saved
from passerby.media.drawing import as_png
from passerby.media.live import Live
from passerby.media.sources import Relay
from passerby.media.video import Frame
from passerby.threads import read_ahead
from passerby.video import appearance
from passerby.video.settings import Settings
from passerby.video.streaming import DetectedFrame, stream_sources
from passerby.video.tracking import WEAK, Tracker


class Look(NamedTuple):
    """One model's view of one frame, before tracking. So a new threshold needs no new pass."""

    result: Result
    colours: bytes
    """The boxes' histograms, compressed."""
    foreground: bytes | None
    """A PNG."""
    scanned: Array | None

    @classmethod
    def at(cls, frame: DetectedFrame) -> "Look":
        colours = appearance.histograms(Pyramid(frame.pixels), frame.people.xyxy)
        foreground = None if frame.foreground is None else as_png(frame.foreground)
        scanned = (
            None if frame.regions is None else frame.regions[:, :4].clip(0, frame.size * 2).astype(np.int32)
        )
        return cls(frame.result, zlib.compress(colours.tobytes(), 1), foreground, scanned)


class Analysis:
    def __init__(self, media: Media, detectors: Sequence[Detector], settings: Settings, live: bool) -> None:
        self.media, self.detectors, self.settings = media, detectors, settings
        self.source, self.reel = media.source(live), media.reel
        self.looks: list[list[Look]] = []
        """For each frame so far, each model's."""
        self._ending = threading.Lock()
        """So that no frame is added once the task counts as cancelled."""
        self.task = Task(self._run)

    def cancel(self) -> None:
        with self._ending:
            self.task.cancel()
        if isinstance(self.source, Live):
            self.source.hang_up()

    def _run(self, task: Task) -> None:
        """Each model's stream feeds the next, on one thread, so they keep in step."""
        total, pending = self.source.length() or 0, list[Look]()
        settings = replace(self.settings, threshold=0 if self.media.kind == "photo" else WEAK, threads=1)

        def looked_at(
            frames: Generator[Frame, None, None], detector: Detector
        ) -> Generator[Frame, None, None]:
            for frame in stream_sources([Relay.of(self.media.name, frames)], detector, settings):
                pending.append(Look.at(frame))
                yield frame

        with closing(self.source.read()) as read:
            kept = starmap(self.reel.keep, enumerate(read))
            with closing(read_ahead(kept, 1 if self.source.is_live else None)) as frames:
                for _ in reduce(looked_at, self.detectors, frames):
                    with self._ending:
                        task.report("Finding people", len(self.looks) + 1, total)
                        self.looks.append(pending[:])
                    pending.clear()


class Tracks:
    """An analysis at one threshold: what the command would report. It is worked out as it is asked for."""

    def __init__(self, analysis: Analysis, threshold: float) -> None:
        self.analysis, self.threshold = analysis, threshold
        self._trackers = [Tracker(threshold) for _ in analysis.detectors]
        self._results: list[list[Result]] = []
        self._lock = threading.Lock()

    def results(self, start: int = 0, stop: int | None = None) -> list[list[Result]]:
        """For these frames, as far as they are done, each model's."""
        with self._lock:
            for looks in self.analysis.looks[len(self._results) : stop]:
                self._results.append(list(starmap(self._result, zip(self._trackers, looks, strict=True))))
            return self._results[start:stop]

    def _result(self, tracker: Tracker, look: Look) -> Result:
        found = look.result
        if self.analysis.media.kind == "photo":
            people = found.people[found.people.confidence >= self.threshold]
        else:
            colours = np.frombuffer(zlib.decompress(look.colours), np.uint8).reshape(-1, appearance.SIZE)
            people = tracker.follow(found.people, found.seconds, found.size, colours)
        return replace(found, people=as_saved(people))
