"""From footage to an adapted model: each step, and whether there is enough footage for it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from passerby.adapting.background import check_empties, fixed_background
from passerby.adapting.careful import Careful
from passerby.adapting.excerpts import look_over
from passerby.adapting.footage import Trusting, watch
from passerby.adapting.labels import read_labels
from passerby.adapting.learning import Adaptation, Learner
from passerby.adapting.statics import MAX_FIXTURES, Empty, declared, find_fixtures, held_back
from passerby.adapting.stills import EvenSample, Example, frames_of, where
from passerby.adapting.timing import timed
from passerby.arguments import OneOrMore, listed
from passerby.arrays import Pixels
from passerby.detection.adaptable import Adaptable, AdaptedDetector, adaptable
from passerby.detection.convnet.detector import NetworkDetector
from passerby.detection.detector import Detector
from passerby.detection.fingerprint import fingerprint
from passerby.detection.fixtures import Fixtures
from passerby.detection.models import DetectorLike, as_detector
from passerby.detection.pyramid import Pyramid
from passerby.detection.site import Site
from passerby.detection.trained import TrainedDetector
from passerby.errors import InputError, UsageError
from passerby.media.sources import Source
from passerby.threads import one_blas_thread
from passerby.training.corpus import Report
from passerby.training.trainer import can_train_networks
from passerby.video.settings import Settings
from passerby.video.streaming import as_sources

SECONDS, RATE = 120.0, 10.0
"""How much is watched for the heights alone, and how many frames a second."""
FRAMES, FRAME_COST, LABELLED_RATE = (100, 600), 100_000, 5.0
"""How many frames are labelled: fewer as a frame's area grows, in squares of the least height."""
PLAIN, SELF, TEACHER = Trusting(0.9, 0.5), Trusting(0.6, 0.1), Trusting(0.6, 0.2, is_teacher=True)


def adapt(
    detector: DetectorLike,
    videos: OneOrMore[str | Path | Source],
    *,
    teacher: DetectorLike = None,
    frames: int | None = None,
    empty: OneOrMore[str | Path | Source | Empty] = (),
    labels: str | Path | None = None,
    min_height: float | None = None,
    max_height: float | None = None,
    threads: int | None = None,
    report: Report = lambda step, done, total: None,
) -> Adaptation:
    """A new model for the fixed camera that recorded `videos`. The same inputs give the same model.

    A network is fine-tuned on `frames` frames that the `teacher` labels, or that it labels itself. With 0 it
    is not. `empty` is footage or photos with nobody in them, and `labels` a file of boxes from a person or
    from another detector. An adapted `detector` starts afresh, but keeps its fixtures.
    """
    start, sources, notes = adaptable(as_detector(detector)), recordings(listed(videos)), list[str]()
    if not sources or not all(source.is_sequence for source in sources):
        raise UsageError(
            "Adapting needs video or a MOT sequence: it learns from who moves. Photos do not show that."
        )
    if frames is not None and frames < (0 if teacher is None else 1):
        raise UsageError(f"A teacher needs some frames to label, not {frames}.")
    settings, base = Settings(min_height, max_height, threads=threads), start.unadapted
    tutor = None if teacher is None else adaptable(as_detector(teacher)).unadapted
    overview = look_over(sources, min_height, threads, report, notes)
    background = fixed_background(overview.stills)
    shape, median = (background.shape[0], background.shape[1]), Pyramid(background)
    empties = _empties(listed(empty), background, notes)
    given = read_labels(Path(labels), sources, shape, notes) if labels else []
    bounds = Detector().video_height_range(shape, min_height, max_height)
    view = fingerprint(Pyramid(still.pixels) for still in overview.stills)
    site = Site(size=shape[::-1], view=view, scale_step=base.site_settings(False)["scale_step"])
    known = (
        start.fixtures
        if start.site and start.site.size == site.size and start.fits(median) is not False
        else Fixtures()
    )
    is_taught = frames != 0 and _can_learn(base, tutor, notes)
    with one_blas_thread, threadpool_limits(1):  # BLAS sums in an order that depends on its thread count
        labeller, trusting = base, PLAIN if isinstance(base, TrainedDetector) else SELF
        seconds, rate = SECONDS, RATE
        if tutor or is_taught:
            labeller = AdaptedDetector(Careful(tutor or base, threads)).adapted(site, None, known)
            labeller = labeller.with_fixtures(find_fixtures(labeller, empties, *bounds)[0])
            count = frames or np.clip(FRAME_COST * bounds[0] ** 2 / (shape[0] * shape[1]), *FRAMES)
            trusting, seconds = TEACHER if tutor else SELF, count / LABELLED_RATE
            rate = max(count / overview.seconds, LABELLED_RATE)
        settings = replace(settings, fps=rate)
        excerpts = overview.excerpts(seconds)
        footage = watch(labeller, trusting, excerpts, settings, report, notes)
        if not footage.stills:
            raise InputError(f"{sources[0].name}: the picture is blank or frozen. Give footage of the view.")
        report("Looking for what stands still", 0, 1)
        held = held_back(base, footage.stills, median, bounds, threads)
        for empty_frame in empties:  # a held-back figure is declared too, even if it no longer fires
            held = held[~declared(held.xyxy, empty_frame, median)]
        learner = Learner(base, footage, given, median, held, bounds, threads, report, notes)
        site = learner.site(site)
        learned = learner.fine_tuned(site, tutor, empties, known) if is_taught else None
        result = learned or learner.tuned(site)
        report("Learning fixtures", 0, 1)
        fixtures, new = find_fixtures(result.detector.with_fixtures(known), empties, *bounds)
    if len(fixtures) >= MAX_FIXTURES:
        notes.append(f"Only the first {MAX_FIXTURES} fixtures were kept. Is the empty footage really empty?")
    return replace(
        result,
        detector=(model := result.detector.with_fixtures(fixtures)),
        milliseconds=timed((base, model), excerpts[-1], min_height, max_height),
        fixtures=[Example(each.pixels, each.where, box) for each, box in new],
    )


def recordings(inputs: Sequence[str | Path | Source]) -> list[Source]:
    """The sources that these names lead to, all of which must be there and have an end."""
    sources = as_sources(inputs)
    if any(source.is_live for source in sources):
        raise UsageError(f"{sources[0].name}: adapting needs a recording. Save a minute or two of it first.")
    return sources


def _empties(
    inputs: Sequence[str | Path | Source | Empty], background: Pixels, notes: list[str]
) -> list[Empty]:
    kept: EvenSample[str] = EvenSample(background.shape[:2])
    for source in recordings([each for each in inputs if not isinstance(each, Empty)]):
        for frame in frames_of(source, notes):
            kept.add(frame.squared().pixels, source.name, where(source, frame))
    empties = [*(each for each in inputs if isinstance(each, Empty)), *(Empty(*item) for item in kept.items)]
    check_empties(empties, background)
    return empties


def _can_learn(base: Adaptable, teacher: Detector | None, notes: list[str]) -> bool:
    if not isinstance(base, NetworkDetector):
        notes += [
            "Only the default network can be fine-tuned, so the teacher's boxes served for the rest."
        ] * bool(teacher)
    elif not can_train_networks():
        notes.append(
            "The network was not fine-tuned, which needs the `train` extra. "
            "To add it, run: pip install jax optax"
        )
    else:
        return True
    return False
