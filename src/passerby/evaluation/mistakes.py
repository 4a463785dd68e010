"""A contact sheet of a detector's worst misses and false alarms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from passerby.arrays import Array, Pixels
from passerby.boxes import Detections, heights
from passerby.evaluation.matching import Protocol, match
from passerby.labels.dataset import Sample, read_pixels
from passerby.media.contact_sheet import COLUMNS, RED, YELLOW, save_sheet, section, tile

ROWS = 2
FRAMES_APART = 15
"""Of a video's mistakes that are nearer in time than this, only the worst is shown."""


@dataclass(frozen=True, eq=False)
class Mistake:
    sample: Sample
    box: Array
    confidence: float
    """For a miss, that of the candidate which found the person below the threshold, or 0."""
    found: Detections


def worst_mistakes(
    samples: Sequence[Sample], detections: Sequence[Detections], threshold: float, protocol: Protocol
) -> tuple[list[Mistake], list[Mistake]]:
    """All misses, the least confident and then the tallest first; and all false alarms, the surest first."""
    misses, alarms = [], []
    for sample, found in zip(samples, detections, strict=True):
        matches, shown = match(sample, found, protocol), found.confidence >= threshold
        best = np.full(len(sample.people), -np.inf)
        best[matches.person[matches.hit]] = found.confidence[matches.hit]
        for row in np.flatnonzero(matches.counted & (best < threshold)):
            misses.append(Mistake(sample, sample.people[row], max(best[row], 0), found[shown]))
        for row in np.flatnonzero(matches.false_alarm & shown):
            alarms.append(Mistake(sample, found.xyxy[row], found.confidence[row], found[shown]))
    misses.sort(key=lambda miss: (miss.confidence, -heights(miss.box[None])[0]))
    return misses, sorted(alarms, key=lambda alarm: -alarm.confidence)


def save_contact_sheet(
    path: Path,
    samples: Sequence[Sample],
    found: Mapping[str, Sequence[Detections]],
    threshold: float,
    protocol: Protocol,
) -> None:
    """Two sections for each detector."""
    sections = []
    for name, detections in found.items():
        misses, alarms = worst_mistakes(samples, detections, threshold, protocol)
        sections.append(_section(f"{name}: {len(misses):,} missed (yellow; blue is found)", misses, YELLOW))
        sections.append(_section(f"{name}: {len(alarms):,} false (red)", alarms, RED))
    save_sheet(path, sections)


def _varied(mistakes: Sequence[Mistake]) -> list[Mistake]:
    chosen: list[Mistake] = []
    for mistake in mistakes:
        own = mistake.sample
        near = (c.sample for c in chosen if own.sequence and c.sample.sequence == own.sequence)
        if all(not 0 < abs(other.frame - own.frame) < FRAMES_APART for other in near):
            chosen.append(mistake)
        if len(chosen) == COLUMNS * ROWS:
            break
    return chosen


def _section(title: str, mistakes: Sequence[Mistake], colour: str) -> Pixels:
    shown, tiles = _varied(mistakes), {}
    places = sorted(range(len(shown)), key=lambda i: (shown[i].sample.path, shown[i].sample.frame))
    for place, pixels in zip(places, read_pixels([shown[i].sample for i in places]), strict=True):
        mistake = shown[place]
        where = f"frame {mistake.sample.frame}" if mistake.sample.sequence else mistake.sample.path.stem
        tiles[place] = tile(
            pixels, mistake.box, colour, [where, f"{mistake.confidence:.2f}"], mistake.found.xyxy
        )
    return section(title, [tiles[place] for place in sorted(tiles)])
