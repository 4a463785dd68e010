"""One pass of one or two models over what is open."""

import threading
import zlib
from collections.abc import Generator, Iterable, Sequence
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
from passerby.labels.results import Result, as_saved
from passerby.media.drawing import as_png
from passerby.media.live import Live
from passerby.media.sources import Relay, RelayedPhoto
from passerby.media.video import Frame
from passerby.threads import read_ahead
from passerby.video import appearance
from passerby.video.following import Follower
from passerby.video.observing import Observation
from passerby.video.settings import Settings
from passerby.video.streaming import DetectedFrame, stream_sources


class Look(NamedTuple):
    """One model's view of one frame, before tracking. So a new threshold needs no new pass."""

    observation: Observation
    """Without its colours."""
    colours: bytes
    """The boxes' histograms, compressed."""
    foreground: bytes | None
    """A PNG."""
    scanned: Array | None

    @classmethod
    def at(cls, frame: DetectedFrame) -> "Look":
        seen = frame.observation or Observation(frame.result)
        colours = b"" if seen.colours is None else seen.colours.tobytes()
        foreground = None if frame.foreground is None else as_png(frame.foreground)
        scanned = (
            None if frame.regions is None else frame.regions[:, :4].clip(0, frame.size * 2).astype(np.int32)
        )
        return cls(seen._replace(colours=None), zlib.compress(colours, 1), foreground, scanned)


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
        settings = replace(self.settings, threshold=0, threads=1)
        relay = RelayedPhoto if self.media.kind == "photo" else Relay

        def looked_at(
            frames: Generator[Frame, None, None], detector: Detector
        ) -> Generator[Frame, None, None]:
            for frame in stream_sources(
                [relay.of(self.media.name, frames)], detector, settings, tracks_later=True
            ):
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
        settings, looks_ahead = (
            replace(analysis.settings, threshold=threshold),
            analysis.media.kind == "video",
        )
        self._followers = [Follower(settings, looks_ahead) for _ in analysis.detectors]
        self._results: list[list[Result]] = [[] for _ in analysis.detectors]
        self._given, self._lock = [0] * len(analysis.detectors), threading.Lock()

    def results(self, start: int = 0, stop: int | None = None) -> list[tuple[Result, ...]]:
        """For these frames, as far as they are settled, each model's."""
        with self._lock:
            ended, looks = self.analysis.task.state != "running", self.analysis.looks
            for model, (follower, own) in enumerate(zip(self._followers, self._results, strict=True)):
                while (stop is None or len(own) < stop) and self._given[model] < len(looks):
                    own += self._followed(follower, looks[self._given[model]][model])
                    self._given[model] += 1
                if ended and self._given[model] == len(looks):
                    own += map(_saved, follower.flush())
            return list(zip(*(own[start:stop] for own in self._results), strict=False))

    def untracked(self, look: Look) -> Result:
        found = look.observation.result
        return _saved(replace(found, people=found.people[found.people.confidence >= self.threshold]))

    def _followed(self, follower: Follower, look: Look) -> Iterable[Result]:
        if self.analysis.media.kind == "photo":
            return [self.untracked(look)]
        colours = np.frombuffer(zlib.decompress(look.colours), np.uint8).reshape(-1, appearance.SIZE)
        return map(_saved, follower.push(look.observation._replace(colours=colours)))


def _saved(result: Result) -> Result:
    return replace(result, people=as_saved(result.people))
