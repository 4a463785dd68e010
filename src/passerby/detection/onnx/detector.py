"""A network from an .onnx file, as a detector."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from passerby.arrays import Boxes, Floats, Integers, Regions
from passerby.boxes import Detections
from passerby.detection.detector import Detector, check_enlargement, within_heights
from passerby.detection.onnx.canvases import Canvas, Planner
from passerby.detection.onnx.layouts import Layout
from passerby.detection.onnx.network import Network, of_one_image
from passerby.detection.pyramid import Pyramid
from passerby.detection.runtime import GraphError
from passerby.detection.suppression import Suppression
from passerby.errors import InputError

if TYPE_CHECKING:
    from passerby.detection.onnx.graph import Graph

LEAST_SCORE = 0.01
"""A network scores thousands of boxes. Those below this are no candidates, even at a threshold of 0."""
MAX_CANDIDATES = 10_000
"""Of one canvas. Suppression compares every two."""
_SUPPRESSION = Suppression(max_iou=0.5, max_cover=1, vote_iou=1)


@dataclass(frozen=True, eq=False, repr=False)
class OnnxDetector(Detector):
    """Its confidences are the network's own scores."""

    path: Path
    graph: "Graph"
    network: Network
    layout: Layout
    planner: Planner
    people: Integers
    """The numbers of the classes that mean a person."""

    @property
    def description(self) -> str:
        return f"{self.path.name} ({self.layout.family})"

    @cached_property
    def identity(self) -> str:
        """A digest of the weights, wherever they were stored, and of how they are used."""
        digest = hashlib.sha256(self.network.session.content)
        digest.update(f"{self.layout} {self.planner} {self.people.tolist()}".encode())
        return digest.hexdigest()

    def search(
        self, pyramid: Pyramid, low: float, high: float, regions: Regions | None = None, threshold: float = 0
    ) -> Detections:
        if low > high or (regions is not None and not len(regions)):
            return Detections()
        check_enlargement(pyramid.shape, low, self.planner.person_height)
        boxes, scores, patches, seen = list[Boxes](), list[Floats](), list[Integers](), 0
        for canvas in self.planner.canvases(pyramid.shape, low, high, regions):
            found, confidence = self._decoded(pyramid, canvas, max(threshold, LEAST_SCORE))
            rows, found, patch = canvas.in_image(found, pyramid.shape)
            boxes.append(found)
            scores.append(confidence[rows])
            patches.append(seen + patch)
            seen += len(canvas.steps)
        if not seen:
            return Detections()
        # Within one patch nobody is left twice, but patches overlap.
        people = _SUPPRESSION.apply(np.concatenate(boxes), np.concatenate(scores), np.concatenate(patches))
        return within_heights(Detections(*people), low, high)

    def _decoded(self, pyramid: Pyramid, canvas: Canvas, least: float) -> tuple[Boxes, Floats]:
        layout = self.layout
        planes = pyramid.cut(canvas.corners, canvas.steps, canvas.places, canvas.shape, layout.fill)
        try:
            outputs = of_one_image(self.network.run(layout.values(planes)))
            with np.errstate(all="ignore"):
                # A little under the threshold, which float32 would round.
                boxes, scores = layout.decode(outputs, canvas.shape, self.people, least * (1 - 1e-6))
        except (GraphError, IndexError, ValueError) as error:
            height, width = canvas.shape
            raise InputError(f"{self.path} fails on an input of {width}x{height} pixels ({error}).") from None
        scores = scores.astype(np.float64).clip(0, 1)
        best = np.flatnonzero(np.isfinite(boxes).all(axis=1) & (scores >= least))
        best = best[(-scores[best]).argsort(kind="stable")[:MAX_CANDIDATES]]
        return (
            _SUPPRESSION.apply(boxes[best], scores[best])
            if layout.needs_suppression
            else (boxes[best], scores[best])
        )
