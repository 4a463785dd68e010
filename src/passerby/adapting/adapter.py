"""From footage to an adapted model: each step, and whether there is enough footage for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from passerby.adapting.background import MIN_SHARE, fixed_background, shares_in_place
from passerby.adapting.examples import Example, TrainingExamples, gather
from passerby.adapting.footage import EvenSample, Footage, Still, check_shape, frames_of, watch
from passerby.adapting.heights import NoPerspectiveError, fit_perspective
from passerby.adapting.labels import read_labels
from passerby.adapting.statics import (
    FAINT,
    MAX_FIXTURES,
    Empty,
    doubtful,
    find_fixtures,
    is_background,
)
from passerby.adapting.tuning import fit_tuning
from passerby.arguments import OneOrMore, listed
from passerby.arrays import Array, Boxes, Pixels
from passerby.boxes import Detections, as_boxes, heights, iou
from passerby.detection.fixtures import Fixtures
from passerby.detection.models import DetectorLike, own_model
from passerby.detection.perspective import MAX_SPARED, feet
from passerby.detection.pyramid import Pyramid
from passerby.detection.site import Site
from passerby.detection.trained import TrainedDetector
from passerby.errors import InputError, UsageError
from passerby.media.sources import Source
from passerby.threads import one_blas_thread, ordered_map
from passerby.training.corpus import Report
from passerby.video.streaming import as_sources

STANDING = 0.9
"""A still figure this confident stays detectable even where its height does not fit the ground."""
GIVEN_FOR_HEIGHTS = 40
"""Given boxes have no ids, so many are one person. They count as no more people than this."""
MIN_TRACKS, MIN_GIVEN, MIN_BACKGROUND = 4, 20, 50
"""The tuning needs that many tracks or given boxes, and that many windows of background."""


@dataclass(frozen=True, eq=False)
class Adaptation:
    """An adapted model, and all that it learned from."""

    detector: TrainedDetector
    background: Pixels
    held_back: Detections
    """Still figures that may be people. Nothing was learned from them."""
    people: Sequence[Example] = ()
    negatives: Sequence[Example] = ()
    fixtures: Sequence[Example] = ()
    notes: list[str] = field(default_factory=list)
    """What was not learned or not used, and why."""


def adapt(
    detector: DetectorLike,
    videos: OneOrMore[str | Path | Source],
    *,
    empty: OneOrMore[str | Path | Source | Empty] = (),
    labels: str | Path | None = None,
    min_height: float | None = None,
    max_height: float | None = None,
    threads: int | None = None,
    report: Report = lambda step, done, total: None,
) -> Adaptation:
    """A new model for the fixed camera that recorded `videos`. The same inputs give the same model.

    `empty` is footage or photos with nobody in them, and `labels` a file of boxes from a person or from
    another detector. An adapted `detector` starts afresh, but keeps its fixtures.
    """
    detector = own_model(detector, "adapted")
    sources, base = recordings(listed(videos)), detector.unadapted
    if not sources or not all(source.is_sequence for source in sources):
        raise UsageError(
            "Adapting needs video or a MOT sequence: it learns from who moves. Photos do not show that."
        )
    footage = watch(base, sources, (min_height, max_height), threads, report)
    notes, background = list(footage.notes), fixed_background(footage.stills)
    empties = _empties(listed(empty), background, notes)
    given = read_labels(Path(labels), sources, footage.shape, notes) if labels else []
    bounds = base.video_height_range(footage.shape, min_height, max_height)
    with one_blas_thread, threadpool_limits(1):  # BLAS sums in an order that depends on its thread count
        report("Looking for what stands still", 0, 1)
        held = _held_back(base, footage, Pyramid(background), bounds, threads)
        site = _site(base, footage, given, held, notes)
        report("Learning people and background", 0, 1)
        training = gather(base.adapted(site), footage.stills, given, background, held.xyxy, bounds, threads)
        tuning = fit_tuning(base, *training.examples) if _supports_tuning(site, training, notes) else None
        report("Learning fixtures", 0, 1)
        known = detector.fixtures if detector.site and detector.site.size == site.size else Fixtures()
        fixtures, new = find_fixtures(base.adapted(site, tuning, known), empties, *bounds)
        for empty_frame in empties:  # a held-back figure is declared too, even if it no longer fires
            held = held[~_declared(held.xyxy, empty_frame, background)]
    if len(fixtures) >= MAX_FIXTURES:
        notes.append(f"Only the first {MAX_FIXTURES} fixtures were kept. Is the empty footage really empty?")
    people, negatives = training.shown if tuning else ([], [])
    declared = [Example(each.pixels, each.where, box) for each, box in new]
    return Adaptation(
        base.adapted(site, tuning, fixtures), background, held, people, negatives, declared, notes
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
            where = f"{source.path.name} frame {frame.index}" if source.is_sequence else source.path.name
            kept.add(frame.squared().pixels, source.name, where)
    empties = [*(each for each in inputs if isinstance(each, Empty)), *(Empty(*item) for item in kept.items)]
    for each in empties:
        check_shape(each.where, each.pixels, background.shape[:2])
    if empties and shares_in_place([each.pixels for each in empties], background).max() < MIN_SHARE / 2:
        raise InputError(f"{empties[0].where}: shows another view than the footage. Give one of this camera.")
    return empties


def _declared(boxes: Boxes, empty: Empty, background: Pixels) -> Array:
    same = is_background(boxes, Pyramid(empty.pixels), Pyramid(background))
    return same if empty.box is None else same & (iou(boxes, empty.box[None])[:, 0] > 0.5)


def _held_back(
    base: TrainedDetector,
    footage: Footage,
    background: Pyramid,
    bounds: tuple[float, float],
    threads: int | None,
) -> Detections:
    def unmoved(still: Still) -> Detections:
        pyramid = Pyramid(still.pixels)
        found = base.search(pyramid, *bounds)
        found = found[found.confidence >= FAINT]
        return found[is_background(found.xyxy, pyramid, background)]

    return doubtful(base.search(background, *bounds), list(ordered_map(unmoved, footage.stills, threads)))


def _site(
    base: TrainedDetector, footage: Footage, given: Sequence[Still], held: Detections, notes: list[str]
) -> Site:
    boxes = np.vstack([as_boxes(), *(still.people for still in given)])
    site = Site(
        size=footage.shape[::-1],
        scale_step=base.site_settings(False)["scale_step"],
        seconds=round(footage.seconds, 1),
        tracks=len(footage.walkers),
        given_boxes=len(boxes),
    )
    people = [
        *(track.boxes for track in footage.walkers),
        *boxes[:: len(boxes) // GIVEN_FOR_HEIGHTS + 1, None],
    ]
    try:
        perspective = fit_perspective(people, footage.shape)
    except NoPerspectiveError as error:
        notes.append(f"People's heights were not learned, so every size is still scanned: {error}.")
        return site
    standing = held.xyxy[held.confidence >= STANDING]
    standing = standing[perspective.log_odds(standing) < 0][:MAX_SPARED]
    spared = tuple(map(tuple, np.column_stack([*feet(standing), heights(standing)]).tolist()))
    perspective = perspective.model_copy(update={"spared": spared})
    return site.model_copy(update={"perspective": perspective, **base.site_settings(True)})


def _supports_tuning(site: Site, training: TrainingExamples, notes: list[str]) -> bool:
    people, negatives = map(len, training.shown)
    if not people or (site.tracks < MIN_TRACKS and site.given_boxes < MIN_GIVEN):
        reason = f"it takes {MIN_TRACKS} steady, moving tracks, and there were {site.tracks}"
    elif negatives < MIN_BACKGROUND:
        reason = "too little of the background is free of figures that may be people"
    else:
        return True
    notes.append(f"The look of people and background was not learned: {reason}.")
    return False
