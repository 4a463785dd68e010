"""Telling a network's family from its metadata, and from what it answers to a blank image."""

import numpy as np

from passerby.arrays import Array
from passerby.detection.onnx import layouts
from passerby.detection.onnx.graph import Graph
from passerby.detection.onnx.layouts import Layout, cells
from passerby.detection.onnx.network import SIZES, Network, Outputs, of_one_image

_STRIDES = (8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32), (16, 32)
_ANCHORS = 3
"""YOLOv5's, for each cell."""
_LARGEST_SHARE = 2
"""Coordinates that all stay below this are shares of the input, and not pixels."""


def probe(network: Network, shape: tuple[int, int]) -> Outputs:
    return network.run(np.full((3, *shape), 0.5, np.float32))


def recognise(network: Network, graph: Graph, outputs: Outputs, shape: tuple[int, int]) -> Layout | None:
    """None unless the outputs for a blank of this shape fit one family, in their shapes and their values."""
    if not outputs or not all(_is_batch(each, network.image.shape[0] or 1) for each in outputs.values()):
        return None
    outputs = of_one_image(outputs)
    if {"logits", "pred_boxes"} <= outputs.keys():
        return _from_transformers(outputs["logits"], outputs["pred_boxes"], len(graph.names))
    if [port.name for port in network.others] == [SIZES] and outputs.keys() == {"boxes", "scores", "labels"}:
        boxes, scores, labels = outputs["boxes"], outputs["scores"], outputs["labels"]
        fits = scores.ndim == 1 and boxes.shape == (*scores.shape, 4) and labels.shape == scores.shape
        return layouts.RtDetr(None) if fits and _are_shares(scores) else None
    table, *more = outputs.values()
    if more or network.others or table.ndim != 2:
        return None
    return _from_cells(table, shape, len(graph.names)) or _from_queries(table, graph)


def _from_transformers(logits: Array, boxes: Array, named: int) -> Layout | None:
    """DETR has one more logit than classes. 91 logits are COCO's in Deformable DETR, whose pixels differ."""
    if logits.ndim != 2 or boxes.shape != (len(logits), 4) or not _are_shares(boxes):
        return None
    queries, columns = logits.shape
    if columns == named + 1 if named else (columns == 92 or queries == 100):
        return layouts.Detr(columns - 1)
    if named == columns != 91 or (not named and (columns == 80 or (queries == 300 and columns != 91))):
        return layouts.TransformersRtDetr(columns)
    return None


def _from_cells(table: Array, shape: tuple[int, int], named: int) -> Layout | None:
    rows, columns = table.shape
    for strides in _STRIDES:
        count = len(cells(shape, strides))
        if columns == count and rows > 4 and named in (0, rows - 4):
            return (
                layouts.YoloV8(rows - 4, strides)
                if _are_pixels(table[:4]) and _are_shares(table[4:])
                else None
            )
        if columns < 6 or named not in (0, columns - 5) or not _are_shares(table[:, 4:]):
            continue
        if rows == _ANCHORS * count and _are_pixels(table[:, :4]):
            return layouts.YoloV5(columns - 5, strides)
        if rows == count and abs(table[:, :2]).max() < min(shape) / 4:
            return layouts.Yolox(columns - 5, strides)
        # Decoded rows could also be YOLOv8's, transposed, or YOLOv6's, whose objectness is always 1.
        if rows == count and (named or columns == 85) and (table[:, 4] < 1).any():
            return layouts.DecodedYolox(columns - 5, strides)
    return None


def _from_queries(table: Array, graph: Graph) -> Layout | None:
    boxes, columns = table[:, :4], table.shape[1]
    is_labelled = columns == 6 and _are_shares(table[:, 4]) and not (table[:, 5] % 1).any()
    if is_labelled and _are_pixels(boxes):
        return layouts.EndToEnd(None) if (boxes[:, 2:] >= boxes[:, :2]).mean() > 0.9 else None
    if _are_pixels(boxes) or not _are_shares(boxes):
        return None
    if is_labelled:  # a YOLO with its boxes in shares would look the same, but for the metadata
        return layouts.UltralyticsRtDetr(None) if _names_rt_detr(graph) else None
    fits = columns - 4 == (len(graph.names) or 80) and _are_shares(table[:, 4:])
    return (
        layouts.UltralyticsRtDetr(columns - 4)
        if fits and (len(table) == 300 or _names_rt_detr(graph))
        else None
    )


def _names_rt_detr(graph: Graph) -> bool:
    text = " ".join(graph.metadata.get(key, "") for key in ("head", "description"))
    return "rtdetr" in text.casefold().replace("-", "")


def _is_batch(output: object, batch: int) -> bool:
    if not isinstance(output, np.ndarray) or output.dtype.kind not in "fiu" or output.shape[:1] != (batch,):
        return False
    return output.size > 0 and bool(np.isfinite(output).all())


def _are_shares(values: Array) -> bool:
    return bool(values.min() >= -1e-6 and values.max() <= 1 + 1e-6)


def _are_pixels(boxes: Array) -> bool:
    """A graph with its own suppression answers a blank with zeros."""
    return not 0 < boxes.max() <= _LARGEST_SHARE
