"""Finding the background that a half-trained detector takes for people."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PIL import Image

from passerby.arrays import Array, Boxes, Mask, Pixels
from passerby.boxes import PERSON_ASPECT, areas, from_centres, intersections, iou, with_aspect
from passerby.classifiers import Scorer
from passerby.detection.pyramid import Pyramid
from passerby.detection.sliding_window.descriptor import Descriptor
from passerby.detection.sliding_window.detector import WindowDetector
from passerby.detection.sliding_window.recipe import Scan, StageRecipe
from passerby.detection.sliding_window.stage import Stage
from passerby.detection.suppression import Suppression
from passerby.errors import InputError
from passerby.labels.dataset import Sample
from passerby.training.augment import SMALLEST_PERSON, relight, spread
from passerby.training.corpus import Corpus

MAX_PERSON_IOU = 0.3
"""A window that overlaps a person more than this is not background."""
MAX_IGNORED_SHARE = 0.25
IMAGES_PER_SWEEP = 400
MAX_SWEEPS = 10
MIN_YIELD = 0.06
"""A sweep that finds less than this share of what is wanted is the last."""
MAX_PASSES = 3
"""Each visit shows an image differently, so another one still finds new mistakes."""
SCALE_STEP = 1.19
"""From a random start. A finer step, or a stride under a cell, mostly finds the same mistakes again."""
UPTURNED_SHARE = 0.4
"""An empty scene upside down is new background for free."""
MAX_VIEW_PIXELS = 1_000_000
"""Of the largest scale scanned in one visit."""

_NEAR_COPIES = Suppression(max_iou=0.5, max_cover=1, vote_iou=1)


def is_background(boxes: Boxes, sample: Sample) -> Mask:
    """Which boxes are neither on a person nor in an ignore region."""
    on_person = iou(with_aspect(boxes), with_aspect(sample.people)) > MAX_PERSON_IOU
    ignored = intersections(boxes, sample.ignore) > MAX_IGNORED_SHARE * areas(boxes)[:, None]
    return np.asarray(~np.hstack([on_person, ignored]).any(axis=1))


@dataclass(frozen=True, eq=False)
class Miner:
    """The `Negatives` of one stage: windows that pass all the stages before it."""

    corpus: Corpus
    earlier: WindowDetector
    recipe: StageRecipe
    descriptor: Descriptor
    rng: np.random.Generator

    def __call__(self, count: int, fooling: Scorer | None = None, above: float = 0.0) -> Array:
        if fooling is not None:
            return self._mine(count, self._with_trial(fooling, above))
        vectors = self._mine(count, self.earlier)
        if not len(vectors) and self.earlier.stages:  # the earlier stages make no mistakes on this data
            vectors = self._mine(count, replace(self.earlier, stages=()))
        if not len(vectors):
            raise InputError("The data has no background to learn from. Add images with nobody in them.")
        return vectors

    def _with_trial(self, scorer: Scorer, above: float) -> WindowDetector:
        alone = self.recipe.classifiers[0].model_copy(update={"weight": 1.0})
        recipe = self.recipe.model_copy(update={"classifiers": (alone,), "cut": above})
        return replace(self.earlier, stages=(*self.earlier.stages, Stage(recipe, self.descriptor, (scorer,))))

    def _mine(self, count: int, detector: WindowDetector) -> Array:
        """Sweep random batches of images until there are enough, or the data has no more to give."""
        scenes = [sample for sample in self.corpus.samples if not sample.is_crop]
        order = np.concatenate([self.rng.permutation(len(scenes)) for _ in range(MAX_PASSES)])
        size = max(min(IMAGES_PER_SWEEP, len(scenes)), 1)
        stride = max(detector.recipe.scan.stride, detector.recipe.stages[0].features.cell)
        coarse = Scan(stride=stride, scale_step=SCALE_STEP)
        detector = replace(detector, recipe=detector.recipe.model_copy(update={"scan": coarse}))
        work = partial(self._mine_image, detector, math.ceil(count / size / 2))
        found = [self.descriptor.describe(Pyramid(np.zeros((1, 1, 3), np.uint8)), np.empty((0, 4)))]
        total = 0
        for start in range(0, min(len(order), size * MAX_SWEEPS), size):
            sweep = [scenes[i] for i in np.sort(order[start : start + size])]
            before = total
            for vectors in self.corpus.visit(sweep, work, self.rng):
                found.append(vectors)
                total += len(vectors)
                self.corpus.report("Mining negatives", min(total, count), count)
            if total >= count or total - before < MIN_YIELD * count:
                break
        return np.concatenate(found)[self.rng.permutation(total)[:count]]

    def _mine_image(
        self, detector: WindowDetector, limit: int, sample: Sample, pixels: Pixels, rng: np.random.Generator
    ) -> Array:
        augment, person = self.recipe.augment, self.recipe.window.person_height
        height, width, _ = pixels.shape
        scanned_person = detector.recipe.stages[0].window.person_height
        smallest = max(
            self.corpus.smallest_labelled if len(sample.people) else SMALLEST_PERSON * 1.5,
            scanned_person * math.sqrt(height * width / MAX_VIEW_PIXELS),
        ) * spread(rng, 1, SCALE_STEP)
        is_small = rng.random() < augment.small_share and person > SMALLEST_PERSON
        scale = min(spread(rng, SMALLEST_PERSON, person) / smallest, 1) if is_small else 1
        size = math.ceil(width * scale), math.ceil(height * scale)
        view = np.asarray(
            relight(Image.fromarray(pixels).resize(size, Image.Resampling.HAMMING), augment, rng)
        )
        mirrored, upturned = rng.random(2) < [0.5, 0.0 if len(sample.people) else UPTURNED_SHARE]
        pyramid = Pyramid(view[:: -1 if upturned else 1, :: -1 if mirrored else 1])
        low, high = detector.height_range(pyramid.shape, smallest * scale)
        if detector.stages:
            boxes, _ = _NEAR_COPIES.apply(*detector.candidates(pyramid, low, high))
        else:
            boxes = random_boxes(size, low, high, 4 * limit, rng)
        original = boxes.copy()
        for axis in np.flatnonzero([mirrored, upturned]):
            original[:, [axis, axis + 2]] = size[axis] - boxes[:, [axis + 2, axis]]
        return self.descriptor.describe(pyramid, boxes[is_background(original / scale, sample)][:limit])


def random_boxes(
    size: tuple[int, int], low: float, high: float, count: int, rng: np.random.Generator
) -> Boxes:
    """Mostly small ones, as in a scan."""
    tall = np.minimum(low / np.sqrt(1 - rng.random((count if low <= high else 0, 1))), high)
    sizes = tall * [PERSON_ASPECT, 1]
    return from_centres(sizes / 2 + rng.random(sizes.shape) * (size - sizes), sizes)
