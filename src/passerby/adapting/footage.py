"""One pass over excerpts of a camera's footage: who walked where, and frames to learn from."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from passerby.adapting.excerpts import Excerpt, read
from passerby.adapting.stills import MAX_STILLS, EvenSample, Still, where
from passerby.arrays import Boxes, Floats
from passerby.boxes import Detections, centres, iou
from passerby.detection.convnet.layers import sizes
from passerby.detection.detector import Detector
from passerby.media.sources import Source
from passerby.training.corpus import Report
from passerby.video.following import Follower
from passerby.video.settings import Settings
from passerby.video.streaming import DetectedFrame, followed, stream_sources

STEADY_SECONDS = 1.0
MIN_TRAVEL = 0.4
"""In the person's own size. A box wobbles by less, on a bush in the wind too."""
SAME_PERSON = 0.5
"""The IoU from which a box is a track's."""

_Key: TypeAlias = tuple[int, int]
"""An excerpt's number, and an id in it."""


class Trusting(NamedTuple):
    """How far a detector's boxes are believed."""

    steady: float
    """The median confidence from which a track that moves is a person."""
    doubtful: float
    """The confidence from which a box may be one."""
    is_teacher: bool = False
    """Whether its other tracks are people too, even if they stand still."""


class Track(NamedTuple):
    times: Floats
    boxes: Boxes
    confidence: Floats

    def is_steady_walker(self, confidence: float) -> bool:
        travel = np.hypot(*np.ptp(np.quantile(centres(self.boxes), [0.02, 0.98], axis=0), axis=0))
        return bool(
            np.ptp(self.times) >= STEADY_SECONDS - 1e-3
            and np.median(self.confidence) >= confidence
            and travel >= MIN_TRAVEL * np.median(sizes(self.boxes))
        )


@dataclass(frozen=True, eq=False)
class Footage:
    stills: Sequence[Still]
    """Evenly spread over what was watched, in order."""
    walkers: Sequence[Track]
    seconds: float


def watch(
    detector: Detector,
    trusting: Trusting,
    excerpts: Sequence[Excerpt],
    settings: Settings,
    report: Report,
    notes: list[str],
) -> Footage:
    """Boxes are smoothed along their tracks, which also give those between two sightings."""
    rows: defaultdict[_Key, list[list[float]]] = defaultdict(list)
    kept = EvenSample[tuple[str, Boxes, list[_Key], Boxes]](most=MAX_STILLS)
    seconds = 0.0
    for number, source in enumerate(read(excerpts, notes)):
        first, excerpt = None, excerpts[number]
        length, time = excerpt.source.length() or np.inf, 0.0
        for frame, found in _tracked(source, detector, settings):
            first, people = frame.seconds if first is None else first, frame.people
            keys, time = (
                [(number, own) for own in np.asarray(people.tracker_id).tolist()],
                frame.seconds - first,
            )
            for key, box, confidence in zip(keys, people.xyxy, people.confidence, strict=True):
                rows[key].append([time, *box, confidence])
            doubts = found.xyxy[found.confidence >= trusting.doubtful]
            doubts = doubts[iou(doubts, people.xyxy).max(axis=1, initial=0) < SAME_PERSON]
            if frame.result.fault in (None, "time-lapse"):
                kept.add(frame.pixels, source.name, (where(source, frame), people.xyxy, keys, doubts))
            done = number + min(max(time / excerpt.seconds, (frame.index - excerpt.start) / length), 1)
            report("Following people", round(100 * done / len(excerpts)), 100)
        seconds += time
    tables = {key: np.array(own) for key, own in rows.items()}
    tracks = {key: Track(table[:, 0], table[:, 1:5], table[:, 5]) for key, table in tables.items()}
    walkers = {key: track for key, track in tracks.items() if track.is_steady_walker(trusting.steady)}
    stills = []
    for pixels, (place, boxes, keys, doubts) in kept.items:
        sure = np.array([trusting.is_teacher or key in walkers for key in keys], bool)
        stills.append(Still(pixels, place, boxes[sure], np.vstack([boxes[~sure], doubts])))
    return Footage(stills, list(walkers.values()), seconds)


def _tracked(
    source: Source, detector: Detector, settings: Settings
) -> Iterator[tuple[DetectedFrame, Detections]]:
    """Each frame with its tracks, and what was detected in it."""
    found = deque[Detections]()
    frames = stream_sources(
        [source], detector, settings, on_worker=lambda frame: found.append(frame.people), tracks_later=True
    )
    with closing(frames):
        for frame in followed(frames, Follower(settings, looks_ahead=True, checks=False)):
            yield frame, found.popleft()
