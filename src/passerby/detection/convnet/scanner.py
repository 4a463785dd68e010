"""The search with a network: sheets, one pass over each, and boxes from its answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from passerby.arrays import Array, Boxes, Floats, Regions
from passerby.boxes import HEIGHT_SLACK, Detections
from passerby.classifiers.linear import Linear
from passerby.detection.adaptable import site_fields
from passerby.detection.convnet.graph import build_graph
from passerby.detection.convnet.layers import OFFSET, PERSON, REACH, RIM, SCORE, SIZE, STRIDE, network_input
from passerby.detection.convnet.octaves import Octaves, Sheet, cost, octaves
from passerby.detection.convnet.recipe import NetworkRecipe
from passerby.detection.convnet.weights import LayerWeights, Weights
from passerby.detection.detector import check_enlargement
from passerby.detection.fixtures import Fixtures
from passerby.detection.pyramid import Pyramid
from passerby.detection.runtime import Session
from passerby.detection.site import Site
from passerby.detection.suppression import Candidates
from passerby.detection.trained import TrainedDetector
from passerby.jit import small_kernel, subkernel
from passerby.stored import under

LEAST_SCORE = -2.5
"""In log-odds. A place below this is no candidate, even at a threshold of 0."""
TAUGHT_REACH = 1, 1
"""The blocks of context around a region that are enough for a network that knows the background."""


class Places(NamedTuple):
    """Places of the network's answers, and what each says."""

    boxes: Boxes
    scores: Floats
    spots: Floats
    """(n, 3): the x and y of each in its octave's pixels, and that octave's step."""


@dataclass(frozen=True, eq=False, repr=False)
class NetworkScanner(TrainedDetector):
    recipe: NetworkRecipe
    weights: Weights
    tuning: Linear | None = None
    """Added to the score, in a model that is adapted to one camera."""
    taught: Weights | None = None
    """Fine-tuned on that camera. Its own `weights` are then for any other view."""

    file_format = 2

    def search(
        self, pyramid: Pyramid, low: float, high: float, regions: Regions | None = None, threshold: float = 0
    ) -> Detections:
        if low > high or (regions is not None and not len(regions)):
            return Detections()
        boxes, scores = self.recipe.suppression.apply(
            *self.for_shape(pyramid.shape).candidates(pyramid, low, high, regions)
        )
        confidence = self.calibration(scores)
        count = np.count_nonzero(confidence >= threshold)
        return Detections(boxes[:count], confidence[:count])

    def candidates(
        self, pyramid: Pyramid, low: float, high: float, regions: Regions | None = None
    ) -> Candidates:
        scales, reach = self.octaves(pyramid.shape, low, high), TAUGHT_REACH if self.taught else REACH
        sheets = None if regions is None else scales.sheets(scales.covering(regions, reach), reach)
        if sheets is None or cost(sheets) > scales.whole_cost:
            sheets = scales.whole_sheets
        boxes, scores, _ = self.places(pyramid, sheets, LEAST_SCORE, low, high)
        return self.at_site(pyramid, Candidates(boxes, scores))

    def octaves(self, shape: tuple[int, int], low: float, high: float) -> Octaves:
        scan, perspective = self.recipe.scan, self.site.perspective if self.site else None
        check_enlargement(shape, low, PERSON * scan.zoom)
        return octaves(shape, low / (PERSON * scan.zoom), high, scan.per_octave, perspective)

    def places(
        self,
        pyramid: Pyramid,
        sheets: Sequence[Sheet],
        least: float = -np.inf,
        low: float = 0,
        high: float = np.inf,
    ) -> Places:
        """Those that score `least`, and whose box is about within these heights."""
        tables, limits = [], (least, low / HEIGHT_SLACK, high * HEIGHT_SLACK)
        for sheet in sheets:
            answers, table = self._run(self._session, pyramid, sheet), np.empty((sheet.fine_mask.size, 8))
            patches = sheet.corners, sheet.steps, sheet.places, sheet.answered
            tables.append(
                table[: _decode(answers, self._units, *patches, limits, pyramid.shape, table)].copy()
            )
        table = tables[0] if len(tables) == 1 else np.concatenate([np.empty((0, 8)), *tables])
        return Places(table[:, :4], table[:, 4], table[:, 5:])

    @cached_property
    def tuned_weights(self) -> Weights:
        """Those that search. A tuning is folded into the last layer."""
        if not self.tuning:
            return self.taught or self.weights
        *hidden, (kernel, bias, steps) = self.weights.values
        kernel, bias = kernel.astype(np.float32), bias.copy()
        kernel[0, 0, :, SCORE] += self.tuning.weights / 255 / self.weights.input_steps[-1]
        bias[SCORE] += self.tuning.bias
        return Weights(self.weights.layers, [*hidden, LayerWeights(kernel, bias, steps)])

    @cached_property
    def unadapted(self) -> Self:
        return replace(self, tuning=None, taught=None, site=None, fixtures=Fixtures())

    def adapted(self, site: Site, tuning: Linear | None = None, fixtures: Fixtures | None = None) -> Self:
        return replace(self, tuning=tuning, **site_fields(site, tuning, fixtures))

    def height_scores(self, boxes: Boxes) -> Floats:
        """Its false alarms are of the usual height too, so that height says nothing for a box."""
        return super().height_scores(boxes).clip(max=0)

    def site_settings(self, knows_heights: bool) -> dict[str, float]:
        return {"scale_step": 2 ** (1 / self.recipe.scan.per_octave)}

    def describe(self, pyramid: Pyramid, boxes: Boxes, low: float) -> Array:
        vectors = np.zeros((len(boxes), self.weights.layers[-1].inputs), np.uint8)
        if len(boxes):
            scales = self.unadapted.octaves(pyramid.shape, low, max(low, *pyramid.shape))
            octave, place = scales.nearest(boxes)
            for sheet in scales.whole_sheets:
                rows, columns, found = sheet.locate(scales.steps[octave], place)
                vectors[found] = self._run(self._describing, pyramid, sheet)[rows, columns]
        return vectors

    def last_scores(self, vectors: Array) -> Floats:
        return np.asarray(
            vectors
            @ self.tuned_weights.quantised[-1].kernel[0, 0, :, SCORE].astype(float)
            * self._units[0, SCORE]
            + self._units[1, SCORE]
        )

    def arrays(self) -> dict[str, Array]:
        learned = {"tuning": self.tuning, "taught": self.taught}
        return self.weights.arrays() | {
            key: array
            for name, own in learned.items()
            if own
            for key, array in under(name, own.arrays()).items()
        }

    @staticmethod
    def _run(session: Session, pyramid: Pyramid, sheet: Sheet) -> Any:
        maps = network_input(pyramid.cut(sheet.corners, sheet.steps, sheet.places, sheet.shape))
        return session.run({"maps": maps[None], "mask8": sheet.fine_mask, "mask16": sheet.deep_mask})[
            "answers"
        ][0]

    @cached_property
    def _units(self) -> Floats:
        """(2, OUTPUTS): what one of each of the graph's sums is worth, and its bias."""
        weights = self.tuned_weights
        return np.stack([weights.quantised[-1].scales * weights.input_steps[-1], weights.rounded[-1][1]])

    @cached_property
    def _session(self) -> Session:
        return Session(build_graph(self.tuned_weights))

    @cached_property
    def _describing(self) -> Session:
        return Session(build_graph(self.weights, with_last=False))


@small_kernel
def _decode(
    answers: Array,
    units: Array,
    corners: Array,
    steps: Array,
    places: Array,
    answered: Array,
    limits: tuple[float, float, float],
    shape: tuple[int, int],
    out: Array,
) -> int:
    """A row of out (n, 8), as `Places` has it, for each place within the limits. Returns how many."""
    least, low, high = limits
    count, least_sum = 0, (least - units[1, SCORE]) / units[0, SCORE]
    for patch, area in enumerate(answered):
        for row in range(area[1], area[3]):
            for column in range(area[0], area[2]):
                sums = answers[row, column]
                if sums[SCORE] < least_sum:
                    continue
                found = out[count]
                for axis, place in enumerate((column, row)):
                    own = (place + 0.5) * STRIDE + RIM - places[patch, axis] + corners[patch, axis]
                    centre = own + STRIDE * _real(sums, units, OFFSET + axis)
                    half = PERSON * math.exp(min(_real(sums, units, SIZE + axis), 2.0)) / 2
                    found[axis] = max((centre - half) * steps[patch], 0.0)
                    found[axis + 2] = min((centre + half) * steps[patch], shape[1 - axis])
                    found[5 + axis] = own
                found[4], found[7] = _real(sums, units, SCORE), steps[patch]
                width, height = found[2] - found[0], found[3] - found[1]
                count += not low or (min(width, height) > 0 and max(width, height) >= low and height <= high)
    return count


@subkernel
def _real(sums: Array, units: Array, output: int) -> float:
    return float(sums[output] * units[0, output] + units[1, output])
