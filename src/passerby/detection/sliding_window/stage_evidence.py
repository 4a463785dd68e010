"""One stage's score for one window, handed back through classifiers, reduction and features to pixels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from passerby.arrays import Array, Boxes, Integers
from passerby.boxes import centres, from_centres, heights
from passerby.classifiers import Scorer
from passerby.detection.evidence.leanings import Leanings
from passerby.detection.evidence.result import StageEvidence
from passerby.detection.pyramid import Pyramid
from passerby.detection.sliding_window.descriptor import Descriptor
from passerby.detection.sliding_window.scan_plan import ROW_MULTIPLE
from passerby.detection.sliding_window.stage import Stage
from passerby.features import Crops

BLANK = 128
"""Contributions are measured from a window of this grey."""


def stage_evidence(
    stage: Stage, window: Boxes, vector: Array, earlier: Sequence[StageEvidence] = ()
) -> StageEvidence:
    """From the window's vector before its reduction."""
    descriptor, reducer, blank = (
        stage.descriptor,
        stage.descriptor.reducer,
        blank_vector(stage.descriptor),
    )
    reduced = reducer.apply(np.stack([vector, blank]))
    weights, scorers = zip(*weighted_scorers(stage), strict=True)
    parts = [scorer.attribute(*reduced) for scorer in scorers]
    dropped = next((part.dropped for part in parts if part.dropped), None)
    if stage.tuning:  # only the survivors get it
        untuned = sum(each.score for each in earlier) + np.dot(weights[:-1], [p.total for p in parts[:-1]])
        weights = (*weights[:-1], float(untuned > stage.recipe.cut and not dropped))
    contributions = reducer.attribute(np.dot(weights, [part.contributions for part in parts]), vector, blank)

    layout, size = layout_read(descriptor), descriptor.window.size
    step = heights(window[None])[0] / descriptor.window.person_height
    extent = from_centres(centres(window[None]), size[None] * step)[0]
    footprints = descriptor.feature.footprints(layout).clip(0, np.tile(size, 2))
    names = np.array(descriptor.feature.families)[layout[:, 0]]
    return StageEvidence(
        stage_name(stage),
        window,
        extent,
        contributions,
        footprints * step + np.tile(extent[:2], 2),
        {name: float(contributions[names == name].sum()) for name in dict.fromkeys(names.tolist())},
        float(np.dot(weights, [part.constant for part in parts])),
        stage.recipe.cut,
        dropped,
    )


def weighted_scorers(stage: Stage) -> list[tuple[float, Scorer]]:
    """The terms of a stage's score. An adapted model's tuning comes last."""
    pairs = [
        (part.weight, scorer) for part, scorer in zip(stage.recipe.classifiers, stage.scorers, strict=True)
    ]
    return [*pairs, (1.0, stage.tuning)] if stage.tuning else pairs


def stage_name(stage: Stage) -> str:
    return f"{' + '.join(map(str, stage.recipe.classifiers))} on {stage.recipe.features}"


def layout_read(descriptor: Descriptor) -> Integers:
    """The layout of the vector that goes into the reduction."""
    return descriptor.reducer.shape.layout[descriptor.reducer.reads]


def crop_vectors(descriptor: Descriptor, crops: Crops) -> Array:
    """Before their reduction, and as a later stage computes them."""
    return descriptor.feature.vectors(crops, _layout_in_crop(descriptor))


def scan_vector(descriptor: Descriptor, pyramid: Pyramid, window: Boxes) -> Array:
    """Before its reduction, and as a scan computes it: from dense maps, on rows with no remainder.

    Any other way may differ in the last bit, which is enough to turn a tree's split.
    """
    crop = descriptor.crops(pyramid, window[None]).sheet
    sheet = np.pad(
        crop, ((0, 0), (0, 0), (0, -crop.shape[2] % np.lcm(ROW_MULTIPLE, descriptor.feature.cell)))
    )
    return np.asarray(descriptor.feature.checked_maps(sheet)[tuple(_layout_in_crop(descriptor).T)])


def blank_vector(descriptor: Descriptor) -> Array:
    width, height = (descriptor.window.size + 2 * descriptor.margin).tolist()
    crops = Crops(np.full((3, height, width), BLANK, np.uint8), height, width, 1)
    return np.asarray(crop_vectors(descriptor, crops)[0])


def _layout_in_crop(descriptor: Descriptor) -> Integers:
    return np.asarray(
        layout_read(descriptor) + np.array([0, 1, 1]) * (descriptor.margin // descriptor.feature.cell)
    )


def stage_leanings(stage: Stage, number: int) -> Leanings:
    descriptor, window = stage.descriptor, stage.descriptor.window
    blank = descriptor.reducer.apply(blank_vector(descriptor)[None])[0]
    slopes = np.sum([weight * scorer.leanings(blank) for weight, scorer in weighted_scorers(stage)], axis=0)
    title, size = f"Stage {number}: {stage_name(stage)}", (window.width, window.height)
    values = descriptor.reducer.pull_back(slopes)
    return Leanings(title, descriptor.feature, size, window.person_height, layout_read(descriptor), values)
