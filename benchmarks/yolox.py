"""The peer: YOLOX-nano at its best, with its input sized to the least height, on one thread.

It shares no resizing or decoding with `--model FILE.onnx`, so it is also a check on that.
"""

from pathlib import Path

import cv2
import numpy as np

from passerby.arrays import Pixels
from passerby.boxes import Detections, from_xywh
from passerby.detection.onnx.graph import with_free_size
from passerby.detection.runtime import Session

TITLE = "YOLOX-nano, sized"
PERSON, PADDING, LEAST_SCORE, MAX_IOU = 40, 114, 0.02, 0.5


def weights(shared: Path) -> Path:
    return shared / "reference/yolox-nano.onnx"


class SizedYolox:
    def __init__(self, shared: Path) -> None:
        cv2.setNumThreads(1)
        self._session = Session(with_free_size(weights(shared).read_bytes(), "images"))

    def detect(self, pixels: Pixels, min_height: float) -> Detections:
        zoom = PERSON / min_height
        small = cv2.resize(pixels, None, fx=zoom, fy=zoom)
        height, width = (side + -side % 32 for side in small.shape[:2])
        values = np.full((1, 3, height, width), PADDING, np.float32)
        values[0, :, : small.shape[0], : small.shape[1]] = small.transpose(2, 0, 1)[::-1]
        (table,) = self._session.run({"images": values})["output"]
        scores = table[:, 4] * table[:, 5]
        rows = np.flatnonzero(scores >= LEAST_SCORE)
        firsts = np.cumsum([0, height * width // 64, height * width // 256])
        level = np.searchsorted(firsts, rows, side="right") - 1
        cell = np.column_stack(np.divmod(rows - firsts[level], width // (8 << level))[::-1])
        scale = (8 << level)[:, None] / zoom
        size = np.exp(table[rows, 2:4]) * scale
        boxes = np.hstack([(table[rows, :2] + cell) * scale - size / 2, size])
        kept = np.array(cv2.dnn.NMSBoxes(boxes, scores[rows], 0, MAX_IOU), int)
        return Detections(from_xywh(boxes[kept]), scores[rows][kept])
