"""How each family of networks wants its pixels, and how it writes its boxes."""

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np

from passerby.arrays import Array, Boxes, Floats, Integers, Planes
from passerby.boxes import from_centres
from passerby.detection.onnx.network import Outputs

_IMAGENET_MEAN = np.array([123.675, 116.28, 103.53], np.float32)[:, None, None]
_IMAGENET_DEVIATION = np.array([58.395, 57.12, 57.375], np.float32)[:, None, None]


@dataclass(frozen=True)
class Layout:
    """By default RGB from 0 to 1, as every YOLO but YOLOX takes it."""

    classes: int | None
    """How many there are, if the output's shape tells."""
    strides: tuple[int, ...] = (8, 16, 32)

    family: ClassVar[str]
    needs_suppression: ClassVar[bool] = True
    person_height: ClassVar[float] = 40
    """In the network's pixels: the least height at which it finds people well."""
    fill: ClassVar[int] = 114
    """The grey that it was trained to see around an image."""
    sides: ClassVar[tuple[int, int]] = 64, 2048
    """The least and the greatest side of an input, where the graph leaves that free."""
    coco_person: ClassVar[tuple[int, int]] = 80, 0
    """How many classes a model trained on COCO has, and which of them is the person."""

    def values(self, planes: Planes) -> Floats:
        return np.divide(planes, np.float32(255))

    def decode(
        self, outputs: Outputs, shape: tuple[int, int], people: Integers, least: float
    ) -> tuple[Boxes, Floats]:
        """The boxes of the classes in `people` that score `least` or more, in the pixels of the input."""
        raise NotImplementedError


class YoloV5(Layout):
    """A row for each anchor: centre, size, objectness, and a score for each class."""

    family = "YOLOv5"

    def decode(
        self, outputs: Outputs, shape: tuple[int, int], people: Integers, least: float
    ) -> tuple[Boxes, Floats]:
        (table,) = outputs.values()
        rows, scores = _best_class(table[:, 5:], table[:, 4], people, least)
        return self._boxes(table[rows, :4], rows, shape), scores

    def _boxes(self, numbers: Array, rows: Integers, shape: tuple[int, int]) -> Boxes:
        return from_centres(numbers[:, :2], numbers[:, 2:])


class DecodedYolox(YoloV5):
    """The same columns, with a row for each cell. It takes BGR from 0 to 255."""

    family = "YOLOX"

    def values(self, planes: Planes) -> Floats:
        return planes[::-1].astype(np.float32)


class Yolox(DecodedYolox):
    """As it is exported by default: the centre is counted from its cell, and the size is a logarithm."""

    def _boxes(self, numbers: Array, rows: Integers, shape: tuple[int, int]) -> Boxes:
        own = cells(shape, self.strides)[rows]
        return from_centres((numbers[:, :2] + own[:, :2]) * own[:, 2:], np.exp(numbers[:, 2:]) * own[:, 2:])


class YoloV8(Layout):
    """A column for each cell: centre, size, and a score for each class."""

    family = "YOLOv8 or 11"

    def decode(
        self, outputs: Outputs, shape: tuple[int, int], people: Integers, least: float
    ) -> tuple[Boxes, Floats]:
        table = next(iter(outputs.values())).T
        rows, scores = _best_class(table[:, 4:], np.ones(len(table), np.float32), people, least)
        return from_centres(table[rows, :2], table[rows, 2:4]), scores


class EndToEnd(Layout):
    """A row for each detection: corners, score and class."""

    family = "YOLO without suppression"
    needs_suppression = False
    sides = 128, 2048  # it picks the best 300 cells, so there must be that many

    def decode(
        self, outputs: Outputs, shape: tuple[int, int], people: Integers, least: float
    ) -> tuple[Boxes, Floats]:
        (table,) = outputs.values()
        return _labelled(table[:, :4], table[:, 4], table[:, 5], people, least)


class RtDetr(Layout):
    """From its authors' exporter: the outputs `boxes`, as corners, `scores` and `labels`."""

    family = "RT-DETR"
    needs_suppression = False
    fill = 0
    sides = 640, 640  # its anchors are made for the size that it was trained at

    def decode(
        self, outputs: Outputs, shape: tuple[int, int], people: Integers, least: float
    ) -> tuple[Boxes, Floats]:
        return _labelled(outputs["boxes"], outputs["scores"], outputs["labels"], people, least)


class UltralyticsRtDetr(RtDetr):
    """A row a query: centre and size in shares of the input, then the score and class, or all scores."""

    def decode(
        self, outputs: Outputs, shape: tuple[int, int], people: Integers, least: float
    ) -> tuple[Boxes, Floats]:
        (table,) = outputs.values()
        boxes = _from_shares(table[:, :4], shape)
        if self.classes is None:
            return _labelled(boxes, table[:, 4], table[:, 5], people, least)
        return _labelled(boxes, table[:, 4:].max(axis=1), table[:, 4:].argmax(axis=1), people, least)


class TransformersRtDetr(RtDetr):
    """The outputs `pred_boxes`, as centre and size in shares of the input, and a class's `logits`."""

    def decode(
        self, outputs: Outputs, shape: tuple[int, int], people: Integers, least: float
    ) -> tuple[Boxes, Floats]:
        scores = (1 + np.tanh(outputs["logits"][:, people].max(axis=1) / 2)) / 2
        return _from_shares(outputs["pred_boxes"], shape)[scores >= least], scores[scores >= least]


class Detr(Layout):
    """The same outputs, but the logits are those of a softmax, and the last means no object."""

    family = "DETR"
    needs_suppression = False
    person_height = 80  # on mot16-04 its best F1 is 66 at 40, and 92 at 80
    sides = 480, 1344  # those that it was trained at
    coco_person = 91, 1

    def values(self, planes: Planes) -> Floats:
        return np.asarray((planes - _IMAGENET_MEAN) / _IMAGENET_DEVIATION)

    def decode(
        self, outputs: Outputs, shape: tuple[int, int], people: Integers, least: float
    ) -> tuple[Boxes, Floats]:
        odds = np.exp(outputs["logits"] - outputs["logits"].max(axis=1, keepdims=True))
        rows, scores = _best_class(odds[:, :-1], 1 / odds.sum(axis=1), people, least)
        return _from_shares(outputs["pred_boxes"][rows], shape), scores


@lru_cache(maxsize=64)
def cells(shape: tuple[int, int], strides: tuple[int, ...]) -> Array:
    """The column, row and stride of each cell: stride by stride, and row by row."""
    grids = ((np.indices((-(-shape[0] // s), -(-shape[1] // s))).reshape(2, -1), s) for s in strides)
    tables = [np.column_stack([x, y, np.full(len(x), stride)]) for (y, x), stride in grids]
    return np.concatenate(tables, dtype=np.float32)


def _best_class(classes: Array, factors: Array, people: Integers, least: float) -> tuple[Integers, Floats]:
    """The rows whose best class is a person, and that class's score times the row's factor."""
    own = classes[:, people].max(axis=1)
    rows = np.flatnonzero(own * factors >= least)
    rows = rows[own[rows] >= classes[rows].max(axis=1)]
    return rows, own[rows] * factors[rows]


def _labelled(
    boxes: Array, scores: Array, labels: Array, people: Integers, least: float
) -> tuple[Boxes, Floats]:
    kept = (scores >= least) & (labels[:, None] == people).any(axis=1)
    return boxes[kept].astype(np.float64), scores[kept]


def _from_shares(numbers: Array, shape: tuple[int, int]) -> Boxes:
    return from_centres(numbers[:, :2] * shape[::-1], numbers[:, 2:] * shape[::-1])
