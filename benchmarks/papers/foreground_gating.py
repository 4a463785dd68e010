"""Vu and Chen (2016): Haar and HOG detectors on the PETS video, with and without gating."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

import passerby
from benchmarks.common import MIN_HEIGHTS, table
from benchmarks.papers.lab import Headline, Lab
from passerby.arrays import Pixels
from passerby.boxes import areas, intersections
from passerby.detection.pyramid import Pyramid
from passerby.evaluation import Curve, curve
from passerby.labels import Sample, read_pixels
from passerby.video.background import Background
from passerby.video.blobs import blobs

SETS = ("pets-s2l1",)
HEIGHT, RATE, FDR = MIN_HEIGHTS["pets-s2l1"], 10, 0.0266
EVERY = 8
"""Whole frames are slow, so they are timed and scored on every so many."""
HIDDEN = 0.35
"""Somebody is hidden if a nearer person's box covers this much of theirs. MOT16 draws the line there too."""


@cache
def frames_of(lab: Lab) -> list[Pixels]:
    return list(read_pixels(lab.data("pets-s2l1").samples))


@cache
def run(lab: Lab, model: str, motion: str) -> tuple[Sequence[Sample], list[passerby.Detections], float]:
    """The frames that were searched, their boxes down to a low threshold, and the frames a second."""
    step, camera = (
        EVERY if motion == "off" else 1,
        passerby.VideoDetector(model, HEIGHT, threshold=0.02, motion=motion),
    )
    passerby.load(model).detect(frames_of(lab)[0], HEIGHT)
    with threadpool_limits(1):
        started = time.process_time()
        found = [camera.update(pixels, step * i / RATE) for i, pixels in enumerate(frames_of(lab)[::step])]
    return lab.data("pets-s2l1").samples[::step], found, len(found) / (time.process_time() - started)


def rate_at_the_papers_fdr(scored: Curve) -> float:
    hits, alarms = scored.recall * scored.people, scored.fppi * scored.frames
    return float(100 * scored.recall[alarms <= FDR * (hits + alarms)].max())


def without_the_hidden(sample: Sample) -> Sample:
    boxes = sample.people
    covered = intersections(boxes, boxes) * (boxes[:, 3] > boxes[:, 3, None])
    is_hidden = covered.max(axis=1, initial=0) > HIDDEN * areas(boxes)
    return replace(sample, people=boxes[~is_hidden], ignore=np.vstack([sample.ignore, boxes[is_hidden]]))


def rates(lab: Lab, model: str, motion: str) -> tuple[float, float]:
    """Of everybody, and with hidden people ignored."""
    samples, found, _ = run(lab, model, motion)
    every, in_view = (curve(own, found) for own in (samples, list(map(without_the_hidden, samples))))
    return rate_at_the_papers_fdr(every), rate_at_the_papers_fdr(in_view)


def headlines(lab: Lab) -> Iterator[Headline]:
    for whom, rate in zip(("", ", hidden people ignored"), rates(lab, "haar-cascade", "blobs"), strict=True):
        yield Headline(f"pets-s2l1 DR at an FDR of 2.66{whom}", "97.76", rate, rate >= 97.76)
    gain = run(lab, "haar-cascade", "blobs")[2] / run(lab, "haar-cascade", "off")[2]
    yield Headline("speed-up by gating", "4.5 or more", gain, gain >= 4.5)


def subtraction(lab: Lab) -> list[object]:
    """A person counts as found if one blob's box covers half of theirs."""
    frames = frames_of(lab)
    background, started = Background(Pyramid(frames[0]).halving(2)), time.process_time()
    found = [4 * blobs(background.update(Pyramid(own).halving(2), 1 / RATE)[0], HEIGHT / 4) for own in frames]
    rate = len(found) / (time.process_time() - started)
    covered = [
        intersections(sample.people, boxes).max(axis=1, initial=0) >= areas(sample.people) / 2
        for sample, boxes in zip(lab.data("pets-s2l1").samples, found, strict=True)
    ]
    return ["subtraction alone, at any FDR", "", 100 * np.concatenate(covered).mean(), "", rate]


def experiments(lab: Lab) -> None:
    rows = [
        [f"`{model}`", f"`{motion}`", *rates(lab, model, motion), run(lab, model, motion)[2]]
        for model in ("haar-cascade", "hog-svm")
        for motion in ("off", "auto", "blobs")
    ]
    table(
        ["model", "`--motion`", "DR at an FDR of 2.66", "hidden people ignored", "frames a second"],
        [*rows, subtraction(lab)],
    )
