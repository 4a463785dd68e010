"""One pass of one or two models over what is open."""

import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import reduce
from itertools import chain, starmap
from typing import Any, NamedTuple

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
from passerby.video.intervals import Gaps
from passerby.video.observing import Observation
from passerby.video.settings import Settings
from passerby.video.streaming import DetectedFrame, stream_sources


class Look(NamedTuple):
    """One model's view of one frame, before tracking. So a new threshold needs no new pass."""

    model: str
    observation: Observation
    """Without its colours."""
    colours: bytes
    """The boxes' histograms, compressed."""
    foreground: bytes | None
    """A PNG."""
    scanned: Array | None

    @classmethod
    def at(cls, model: str, frame: DetectedFrame) -> "Look":
        seen = frame.observation or Observation(frame.result)
        colours = b"" if seen.colours is None else seen.colours.tobytes()
        foreground = None if frame.foreground is None else as_png(frame.foreground)
        scanned = (
            None if frame.regions is None else frame.regions[:, :4].clip(0, frame.size * 2).astype(np.int32)
        )
        return cls(model, seen._replace(colours=None), zlib.compress(colours, 1), foreground, scanned)


class Search(NamedTuple):
    models: Sequence[tuple[str, Detector]]
    settings: Settings


class Analysis:
    def __init__(self, media: Media, search: Search, live: bool) -> None:
        self.media, self.search = media, search
        """Setting another applies from the next frame on."""
        self.source, self.reel = media.source(live), media.reel
        self.looks: list[list[Look]] = []
        """For each frame so far, each model's."""
        self.outages: list[tuple[float, float]] = []
        self.changed_at: float | None = None
        """The time of the last frame that had an earlier search."""
        self._ending = threading.Lock()
        """So that no frame is added once the task counts as cancelled."""
        self.task = Task(self._run)

    @property
    def is_live(self) -> bool:
        return self.source.is_endless and self.task.state == "running"

    def look(self, position: int, model: int) -> Look:
        """Before a second model joined a stream, the first stands in for it."""
        return self.looks[position][: model + 1][-1]

    def as_dict(self) -> dict[str, Any]:
        kept = len(self.reel.kept)
        return self.task.as_dict() | {
            "live": self.source.is_live,
            "kept": kept,
            "dropped": self.reel.kept[kept - 1].number + 1 - kept
            if kept and self.media.kind == "stream"
            else 0,
            "outages": self.outages,
            "changed_at": self.changed_at,
        }

    def cancel(self) -> None:
        with self._ending:
            self.task.cancel()
        if isinstance(self.source, Live):
            self.source.hang_up()

    def _run(self, task: Task) -> None:
        total, gaps = self.source.length() or 0, Gaps()
        with closing(self.source.read()) as read:
            kept = starmap(self.reel.keep, enumerate(read))
            with closing(read_ahead(kept, 1 if self.source.is_live else None)) as frames:
                last = None
                for first in frames:
                    self.changed_at = last
                    for now, looks in self._searched(chain([first], frames), self.search):
                        with self._ending:
                            task.report("Finding people", len(self.looks) + 1, total)
                            self.looks.append(looks)
                        if last is not None and gaps.missing(now - last):
                            self.outages.append((last, now))
                        last = now

    def _searched(self, frames: Iterable[Frame], search: Search) -> Iterator[tuple[float, list[Look]]]:
        """Until the search changes. Each model's stream feeds the next, so that they keep in step."""
        settings, pending = replace(search.settings, threshold=0, threads=1), list[Look]()
        relay = RelayedPhoto if self.media.kind == "photo" else Relay

        def looked_at(frames: Iterable[Frame], model: tuple[str, Detector]) -> Iterable[Frame]:
            for frame in stream_sources(
                [relay.of(self.media.name, frames)], model[1], settings, tracks_later=True
            ):
                pending.append(Look.at(model[0], frame))
                yield frame

        for frame in reduce(looked_at, search.models, frames):
            yield frame.seconds, pending[:]
            pending.clear()
            if self.search is not search:
                return


class Tracks:
    """An analysis at one threshold: what the command would report. It is worked out as it is asked for."""

    def __init__(self, analysis: Analysis, threshold: float) -> None:
        self.analysis, self.threshold = analysis, threshold
        settings, looks_ahead = (
            replace(analysis.search.settings, threshold=threshold),
            analysis.media.kind == "video",
        )
        self.models = len(analysis.search.models)
        self._followers = [Follower(settings, looks_ahead) for _ in range(self.models)]
        self._results: list[list[Result]] = [[] for _ in range(self.models)]
        self._given, self._lock = [0] * self.models, threading.Lock()

    def results(self, start: int = 0, stop: int | None = None) -> list[tuple[Result, ...]]:
        """For these frames, as far as they are settled, each model's."""
        with self._lock:
            ended, looks = self.analysis.task.state != "running", self.analysis.looks
            for model, (follower, own) in enumerate(zip(self._followers, self._results, strict=True)):
                while (stop is None or len(own) < stop) and self._given[model] < len(looks):
                    own += self._followed(follower, self.analysis.look(self._given[model], model))
                    self._given[model] += 1
                if ended and self._given[model] == len(looks):
                    own += map(_saved, follower.flush())
            return list(zip(*(own[start:stop] for own in self._results), strict=False))

    def shown(self, position: int) -> tuple[Result, ...]:
        """Until the tracker has read far enough ahead, the page shows what was detected."""
        settled = self.results(position, position + 1)
        return (
            settled[0]
            if settled
            else tuple(self._untracked(self.analysis.look(position, n)) for n in range(self.models))
        )

    def _untracked(self, look: Look) -> Result:
        found = look.observation.result
        return _saved(replace(found, people=found.people[found.people.confidence >= self.threshold]))

    def _followed(self, follower: Follower, look: Look) -> Iterable[Result]:
        if self.analysis.media.kind == "photo":
            return [self._untracked(look)]
        colours = np.frombuffer(zlib.decompress(look.colours), np.uint8).reshape(-1, appearance.SIZE)
        return map(_saved, follower.push(look.observation._replace(colours=colours)))


def _saved(result: Result) -> Result:
    return replace(result, people=as_saved(result.people))
