"""From a camera's observations to tracked results. Every front tracks through this."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from passerby.boxes import Detections
from passerby.labels.results import Result
from passerby.labels.results.result import Fault
from passerby.video.intervals import GAP, SLACK, Gaps
from passerby.video.observing import Observation
from passerby.video.settings import Settings
from passerby.video.smoothing import History
from passerby.video.tracking import LONGEST_STEP, SHORT_STEP, TRIAL_SECONDS, Stopwatch, Tracker
from passerby.video.trust import Checker

AHEAD_SECONDS, AHEAD_BYTES = 2.0, 320_000_000
"""How far a recording is read ahead, and the most that those frames may take."""
LONG_TRIAL_SECONDS = 0.45
"""A longer trial costs nothing there, as a track is then reported from its first box."""


@dataclass
class _Waiting:
    result: Result
    observation: Observation
    clock: float
    is_apart: bool
    """Whether it is too long after the frame before, and the one after, to follow anybody."""


class Follower:
    """With `looks_ahead` a result comes about `seconds` late, and is the better for it.

    Tracks then start at their first box, run through the moments when they are hidden, and are smoothed.
    """

    def __init__(
        self, settings: Settings, looks_ahead: bool, checks: bool = True, seconds: float = AHEAD_SECONDS
    ) -> None:
        self._ahead = seconds
        self._threshold, self._history = settings.threshold, History() if looks_ahead else None
        self._tracker = Tracker(
            self._threshold, trial_seconds=LONG_TRIAL_SECONDS if looks_ahead else TRIAL_SECONDS
        )
        self._pictures = 0
        self._checker = Checker(settings) if checks else None
        self._stopwatch, self._gaps, self._waiting = Stopwatch(), Gaps(settings.fps), deque[_Waiting]()
        self._clock, self._unsearched, self._step, self._blank_since = 0.0, 0.0, math.inf, math.inf
        self._searched, self._had_fault, self._people = 0, False, Detections(tracker_id=())

    def push(self, observation: Observation, time: float | None = None) -> list[Result]:
        """Take the next frame, and return the results that are now settled. `time` replaces its own."""
        seconds = self._stopwatch.tick(observation.result.seconds if time is None else time)
        self._clock, self._unsearched = self._clock + seconds, self._unsearched + seconds
        result, ready = self._past_flashes(observation.result), []
        if self._searched and (self._gaps.missing(seconds) or (self._had_fault and not result.fault)):
            ready = self.flush()
        step = seconds if self._searched else math.inf
        is_apart = self._note_step(step)
        observation = observation if self._searched else observation._replace(is_repeat=False)
        if not observation.is_repeat:
            # Repeats make no time-lapse: anybody who moved would have changed the picture.
            self._track(
                observation, max(step, min(self._unsearched, LONGEST_STEP)) if self._searched else SHORT_STEP
            )
        elif not self._history and self._pictures == 1 and self._unsearched >= TRIAL_SECONDS:
            self._tracker.confirm(0.0, 1)  # one still picture is all that there is to go by
        if result.fault and not self._had_fault:
            self._backdate(result.fault)
        self._waiting.append(_Waiting(result, observation, self._clock, is_apart))
        self._had_fault = bool(result.fault)
        most = max(AHEAD_BYTES // (3 * math.prod(result.size or (1, 1))), 2) if self._history else 0
        while len(self._waiting) > most or (
            most and self._waiting[0].clock <= self._clock - self._ahead + 1e-6
        ):
            ready.append(self._settled(self._waiting.popleft()))
        return ready

    def flush(self) -> list[Result]:
        """The rest of the results, at the end of the footage or at a gap in it. Every track ends."""
        if self._waiting:
            self._confirm(is_alone=self._waiting[-1].is_apart or self._searched == 1)
        ready = [self._settled(self._waiting.popleft()) for _ in range(len(self._waiting))]
        self._tracker.forget()
        self._history, self._searched, self._pictures = self._history and History(), 0, 0
        return ready

    def follow(self, observations: Iterable[Observation]) -> Iterator[Result]:
        for observation in observations:
            yield from self.push(observation)
        yield from self.flush()

    def _past_flashes(self, result: Result) -> Result:
        """A picture that is blank for only a moment, as when headlights pass, must not end every track."""
        if result.fault != "blank":
            self._blank_since = math.inf
            return result
        self._blank_since = min(self._blank_since, self._clock)
        return result if self._clock - self._blank_since >= GAP - SLACK else replace(result, fault=None)

    def _note_step(self, step: float) -> bool:
        """Whether the new frame stands apart, as far as is known. A live one is judged by two steps."""
        before, self._step = self._step, step
        if self._waiting and step <= LONGEST_STEP:
            self._waiting[-1].is_apart = False
        elif self._waiting and self._waiting[-1].is_apart:
            self._confirm(is_alone=True)
        return step > LONGEST_STEP and (bool(self._history) or (before > LONGEST_STEP and self._searched > 0))

    def _confirm(self, is_alone: bool) -> None:
        """Cut the trials short, as no more evidence will come. A picture that stands alone is believed."""
        if self._history:
            self._tracker.confirm(*((0.0, 1) if is_alone else (TRIAL_SECONDS, 2)))
            self._history.add(self._tracker.table, np.empty(0), self._clock)

    def _track(self, observation: Observation, seconds: float) -> None:
        result, self._unsearched, self._searched = observation.result, 0.0, self._searched + 1
        self._pictures += result.fault != "blank"
        people, size, (across, down), aspect = result.people, result.size, result.shift, result.pixel_aspect
        size = size and (round(size[0] * aspect), size[1])
        self._tracker.step(
            people.widened(aspect), seconds, size, observation.colours, (across * aspect, down)
        )
        if self._history:
            self._history.add(self._tracker.table, people.confidence, self._clock)

    def _backdate(self, fault: Fault) -> None:
        """A fault is known only after a while."""
        for each in reversed(self._waiting):
            if not (each.observation.is_repeat if fault == "frozen" else each.observation.result.fault):
                break
            each.result = replace(each.result, fault=fault)

    def _settled(self, frame: _Waiting) -> Result:
        result = frame.result
        if not (self._history and frame.observation.is_repeat):
            found = (
                self._history.people(frame.clock, self._threshold)
                if self._history
                else self._tracker.in_view()
            )
            self._people = (
                _in_frame(found, result)
                if self._history or any(result.shift) or result.pixel_aspect != 1
                else found
            )
        checks = self._checker.check(frame.observation, self._people, frame.clock) if self._checker else {}
        fault = result.fault or ("time-lapse" if frame.is_apart else None)
        return replace(result, people=self._people, fault=fault, checks=checks)


def _in_frame(people: Detections, result: Result) -> Detections:
    """From the steady ground and square pixels to the frame's own."""
    boxes = people.widened(1 / result.pixel_aspect).xyxy + result.shift * 2
    boxes = boxes.clip(0, result.size * 2) if result.size else boxes
    return Detections(boxes, people.confidence, people.tracker_id)
