"""One trained stage: it scores windows and passes the best on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from passerby.arrays import Array, Boxes, Floats, Integers
from passerby.boxes import as_boxes
from passerby.classifiers import Scorer
from passerby.classifiers.linear import Linear
from passerby.classifiers.regressor import Refiner
from passerby.detection.perspective import Perspective
from passerby.detection.pyramid import Pyramid
from passerby.detection.sliding_window.descriptor import Descriptor
from passerby.detection.sliding_window.recipe import StageRecipe
from passerby.detection.sliding_window.scan_plan import Sheet
from passerby.detection.suppression import Candidates, Suppression
from passerby.reduction.projection import Projected, Projection
from passerby.stored import Stored, under
from passerby.windows import View, Windows

MIN_SURVIVORS = 64
"""However small the image, a stage may pass on this many."""
MAX_REMEMBERED = 20_000_000
"""Up to this many windows, sheets keep where theirs are for the next frame, at ten bytes each."""


@dataclass(frozen=True, eq=False)
class Stage:
    recipe: StageRecipe
    descriptor: Descriptor
    scorers: tuple[Scorer, ...]
    refiner: Refiner | None = None
    tuning: Linear | None = None
    """Added to the survivors' scores, in a model that is adapted to one camera."""
    perspective: Perspective | None = None
    """Pulls the survivors' boxes towards the usual height, likewise."""

    @classmethod
    def restore(cls, recipe: StageRecipe, stored: Stored) -> Stage:
        reducer = (
            recipe.reduction.restore(recipe.shape(), stored.under("reduction")) if recipe.reduction else None
        )
        descriptor = recipe.descriptor(reducer)
        scorers = (
            c.restore(stored.under(i), descriptor.reducer.size) for i, c in enumerate(recipe.classifiers)
        )
        regressor = recipe.regressor
        refiner = regressor.restore(stored.under("regressor"), descriptor.reducer.size) if regressor else None
        return cls(recipe, descriptor, tuple(scorers), refiner)

    def arrays(self) -> dict[str, Array]:
        arrays = under("reduction", self.descriptor.reducer.arrays())
        for i, scorer in enumerate(self.scorers):
            arrays |= under(i, scorer.arrays())
        for name, part in (("regressor", self.refiner), ("tuning", self.tuning)):
            arrays |= under(name, part.arrays() if part else {})
        return arrays

    @cached_property
    def thinning(self) -> Suppression | None:
        overlap = self.recipe.thin
        return None if overlap is None else Suppression(max_iou=overlap, max_cover=1, vote_iou=overlap)

    def thinned(self, overlap: float | None) -> Stage:
        """The same stage with another `thin`."""
        return replace(self, recipe=self.recipe.model_copy(update={"thin": overlap}))

    def unmoving(self) -> Stage:
        """The same stage, passing on the very windows that it scored."""
        return replace(self.thinned(None), refiner=None, perspective=None)

    def score(self, windows: View) -> Floats:
        """The weighted sum of the classifiers' scores."""
        total = None
        for part, scorer in zip(self.recipe.classifiers, self.scorers, strict=True):
            own = scorer.score(windows) * np.float32(part.weight)
            total = own if total is None else total + own
        assert total is not None  # a recipe's stage has a classifier
        return total

    def scan(self, pyramid: Pyramid, sheets: Sequence[Sheet], scanned: int) -> Candidates:
        """As the first stage: score all `scanned` windows of the sheets."""
        boxes, scores = list[Boxes](), list[Floats]()
        is_lazy = all(scorer.reads_in_stages for scorer in self.scorers)
        for planned in sheets:
            sheet = planned if scanned <= MAX_REMEMBERED else replace(planned)
            planes = pyramid.cut(sheet.corners, sheet.steps, sheet.places, sheet.shape)
            starts = sheet.starts
            windows = self.descriptor.windows(planes, starts, is_lazy)
            own = self.score(windows)
            kept = self._survivors(own, scanned)
            boxes.append(self._refined(sheet.boxes(starts[kept]), windows, kept))
            scores.append(self._tuned(own[kept], windows, kept))
        return self._pass_on(boxes, scores, scanned)

    def rescore(self, pyramid: Pyramid, candidates: Candidates, scanned: int) -> Candidates:
        """As a later stage: add to the scores of the survivors so far."""
        boxes, scores, done = [], [], 0
        for vectors in self.descriptor.batches(pyramid, candidates.boxes):
            windows = Windows.of(vectors)
            total = candidates.scores[done : done + len(windows)] + self.score(windows)
            kept = self._survivors(total, scanned)
            boxes.append(self._refined(candidates.boxes[done:].take(kept, axis=0), windows, kept))
            scores.append(self._tuned(total[kept], windows, kept))
            done += len(windows)
        return self._pass_on(boxes, scores, scanned)

    def _refined(self, boxes: Boxes, windows: View, rows: Integers) -> Boxes:
        if self.refiner and isinstance(windows, Projected) and isinstance(windows.projection, Projection):
            boxes = self._folded_refiner.refine(boxes, windows.windows.take(rows))
        elif self.refiner:
            boxes = self.refiner.refine(boxes, windows.take(rows))
        return self.perspective.settled(boxes) if self.perspective else boxes

    @cached_property
    def _folded_refiner(self) -> Refiner:
        """The same offsets from the unreduced vector, which spares projecting it."""
        reducer = self.descriptor.reducer
        assert self.refiner
        assert isinstance(reducer, Projection)
        weights = np.column_stack([reducer.pull_back(own) for own in self.refiner.weights.T])
        return Refiner(
            weights.astype(np.float32), (self.refiner.biases - reducer.mean @ weights).astype(np.float32)
        )

    def _tuned(self, scores: Floats, windows: View, rows: Integers) -> Floats:
        if not self.tuning or not len(rows):
            return scores
        return scores + self.tuning.score(Windows.of(windows.take(rows)))

    def _pass_on(self, boxes: Sequence[Boxes], scores: Sequence[Floats], scanned: int) -> Candidates:
        if len(scores) == 1 and not self.tuning:  # they have been sifted already
            found = Candidates(boxes[0], scores[0])
        else:
            every = np.concatenate([np.empty(0, np.float32), *scores])
            kept = self._survivors(every, scanned)
            found = Candidates(np.concatenate([as_boxes(), *boxes])[kept], every[kept])
        return Candidates(*self.thinning.apply(*found)) if self.thinning else found

    def _survivors(self, scores: Floats, scanned: int) -> Integers:
        passed = (scores > self.recipe.cut).nonzero()[0]
        cap = max(int(self.recipe.max_share * scanned), MIN_SURVIVORS)
        return passed if len(passed) <= cap else np.sort(passed[np.argpartition(-scores[passed], cap)[:cap]])
