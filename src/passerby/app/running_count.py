"""The counts of an analysis that may still be running."""

import threading
from typing import Any

from passerby.app.analysis import Tracks
from passerby.errors import InputError
from passerby.video.counting import Counter
from passerby.video.movement import Movement
from passerby.video.scene import Scene

FRAMES_AT_ONCE = 2000
"""So that moving a line in a long video does not hold the page up."""


class RunningCount:
    """For one scene and threshold. It catches up with the analysis whenever it is asked."""

    def __init__(self, tracks: Tracks, scene: Scene) -> None:
        self._tracks, self._analysis, self.scene = tracks, tracks.analysis, scene
        self._counters = [Counter(scene) for _ in range(tracks.models)]
        self.movement = Movement(self._counters[0])
        self._times: list[float] = []
        self._in_view: list[list[int]] = []
        self._final, self._error = False, ""
        self._lock = threading.Lock()

    def as_dict(self, since: int) -> dict[str, Any]:
        """The totals, and the times and the people in view from frame `since` on."""
        with self._lock:
            ended = self._analysis.task.state != "running"  # first, or its last frames could be left out
            self._catch_up()
            if ended and not self._final and len(self._times) == len(self._analysis.looks):
                self._final = True
                self.movement.finish([counter.finish() for counter in self._counters][0])  # noqa: RUF015
            return {
                "since": since,
                "times": self._times[since:],
                "in_view": self._in_view[since:],
                "totals": [counter.totals() for counter in self._counters],
                "crossings": len(self.movement.crossings),
                "final": self._final,
                "error": self._error if self.scene.lines or self.scene.zones else "",
            }

    def _catch_up(self) -> None:
        done = len(self._times)
        for results in self._tracks.results(done, done + FRAMES_AT_ONCE):
            self._times.append(results[0].seconds)
            self._in_view.append([len(result.people) for result in results])
            if not self._error:
                try:
                    events = [own.add(result) for own, result in zip(self._counters, results, strict=True)]
                    self.movement.add(results[0], results[0].seconds, events[0])
                except InputError as error:
                    self._error = f"Counting stopped at {error}"
