"""Whether a count can be trusted: checks on the frames as they are tracked, and warnings from their sums."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from passerby.boxes import HEIGHT_SLACK, Detections, widened
from passerby.detection.adaptable import OTHER_VIEW
from passerby.detection.detector import SMALLEST_DEFAULT_HEIGHT
from passerby.labels.results import Result
from passerby.video.observing import Observation
from passerby.video.pace import Pacer
from passerby.video.probing import SECONDS
from passerby.video.settings import Settings
from passerby.video.tracking import LONGEST_STEP

AT_LIMIT = 1.1
"""Somebody under this many times the least height is at the limit."""
FAST, SLOW = 2.5, 0.2
"""Heights a second. People walk at about 0.8."""
LEAST_CHECKS = 8
"""No warning rests on fewer."""
MOST_MISSED, MOST_AT_LIMIT, MOST_ODD_PACES = 0.3, 0.25, 0.6
LEAST_OF_UNEXPLAINED = 0.2
"""If a smaller share of the unexplained motion looks like people, it is traffic and the odd false alarm."""

_TURNS = {f"turned {degrees}": degrees for degrees in (90, 180, 270)}


class Checker:
    """Gives the `checks` of one camera's results."""

    def __init__(self, settings: Settings) -> None:
        self._threshold, self._low = settings.threshold, settings.min_height or SMALLEST_DEFAULT_HEIGHT
        self._pacer, self._due = Pacer(), 0.0

    def check(self, observation: Observation, tracked: Detections, time: float) -> dict[str, float]:
        result, sums = observation.result, Counter[str]()
        if result.fault or observation.is_repeat:
            return {}
        for confidence, verdict in observation.probes:
            is_seen = confidence > 0 and confidence >= self._threshold
            sums["seen" if is_seen else "missed" if verdict == "seen" else verdict] += 1
        strong = result.people.xyxy[result.people.confidence >= self._threshold]
        for pace in self._pacer.paces(widened(strong - result.shift * 2, result.pixel_aspect), time).tolist():
            sums["fast" if pace > FAST else "slow" if pace < SLOW else "walking"] += 1
        if time >= self._due:
            self._due = time + SECONDS - 1e-3
            for size in tracked.widened(result.pixel_aspect).xywh[:, 2:].max(axis=1).tolist():
                sums["short" if self._low / HEIGHT_SLACK <= size < AT_LIMIT * self._low else "tall"] += 1
        return dict(sums)


class Trust:
    """Sums over the results of a count."""

    def __init__(self) -> None:
        self._sums: dict[str, float] = defaultdict(float)
        self._last: Result | None = None

    def add(self, result: Result) -> None:
        sums, last, self._last = self._sums, self._last, result
        for name, number in result.checks.items():
            sums[name] += number
        sums[f"{result.fault or 'good'} frames"] += 1
        if last and last.source == result.source:
            sums[f"{last.fault or 'good'} seconds"] += max(result.seconds - last.seconds, 0)
            sums["good steps"] += not last.fault and result.fault != "time-lapse"

    def observed(self, kind: str) -> bool:
        """Whether there is a count for a "line" or a "zone". With no frames at all, there is: 0."""
        sums = self._sums
        usable = sums["good steps"] if kind == "line" else sums["good frames"] + sums["time-lapse frames"]
        return bool(usable) or not any(sums[f"{fault} frames"] for fault in ("blank", "frozen", "time-lapse"))

    def warnings(self) -> Iterator[str]:
        sums = self._sums
        for fault in ("blank", "frozen"):
            if (seconds := sums[f"{fault} seconds"]) >= 1 or (
                sums[f"{fault} frames"] and not self.observed("zone")
            ):
                yield f"The picture was {fault} for {seconds:,.0f} s, which are not counted."
        if sums["time-lapse frames"] > (2 if self.observed("line") else 0):
            yield (
                f"Frames that are over {LONGEST_STEP:g} s apart, as in a time-lapse, show no crossings "
                "or dwell times, and a walker in two of them makes two visits. "
                "Record at least 2 frames a second."
            )
        if sums["other view"]:
            yield OTHER_VIEW
        yield from self._about_pace()
        yield from self._about_misses()
        if (share := self._share(["short"], ["tall"])) > MOST_AT_LIMIT:
            yield (
                f"About {_per_cent(share)} of the people are at the least height searched, so shorter ones "
                "are probably missed. Lower --min-height, or move the camera closer."
            )

    def _about_pace(self) -> Iterator[str]:
        for odd, other, how in (("fast", "slow", "fast"), ("slow", "fast", "slowly")):
            if self._share([odd], ["walking", other]) > MOST_ODD_PACES:
                yield (
                    f"People move too {how} for walking, so the video's frame rate is probably wrong, "
                    "and the counts and times with it. Give the true rate with --source-fps."
                )

    def _about_misses(self) -> Iterator[str]:
        sums, missed = self._sums, ["missed", "small", *_TURNS]
        share, total = self._share(missed, ["seen"]), sum(sums[name] for name in missed)
        if share <= MOST_MISSED or self._share(missed, ["other"]) < LEAST_OF_UNEXPLAINED:
            return
        turn = max(_TURNS, key=lambda name: sums[name])
        if sums[turn] > 0.7 * total:
            advice = f"The picture seems to be turned: give --rotate {_TURNS[turn]}."
        elif sums["small"] > 0.5 * total:
            advice = "They are shorter than the least height searched: lower --min-height."
        else:
            advice = "Use the default model if you do not yet, lower --threshold, or move the camera."
        yield (
            f"No detection accounts for about {_per_cent(share)} of the people who move, "
            f"so the count is too low. {advice}"
        )

    def _share(self, names: list[str], others: list[str]) -> float:
        own, rest = (sum(self._sums[name] for name in group) for group in (names, others))
        return own / (own + rest) if own >= LEAST_CHECKS else 0.0


def _per_cent(share: float) -> str:
    return f"{round(10 * share) * 10} %"
