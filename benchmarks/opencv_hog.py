"""The speed baseline: OpenCV 4's default people detector, on one thread."""

import cv2
import numpy as np

from passerby.arrays import Boxes, Floats, Pixels
from passerby.boxes import centres, from_centres, from_xywh, heights
from passerby.detection.suppression import Suppression

PERSON, WINDOW = 100, 128


class OpenCvHog:
    def __init__(self) -> None:
        cv2.setNumThreads(1)
        self._hog = cv2.HOGDescriptor()
        self._hog.setSVMDetector(cv2.HOGDescriptor.getDefaultPeopleDetector())

    def detect(self, pixels: Pixels, min_height: float) -> tuple[Boxes, Floats]:
        zoom = PERSON / min_height
        enlarged = cv2.resize(pixels, None, fx=zoom, fy=zoom)
        windows, scores = self._hog.detectMultiScale(
            enlarged, hitThreshold=-0.3, winStride=(8, 8), padding=(16, 16), scale=1.05, groupThreshold=0
        )
        boxes = from_xywh(windows) / zoom
        people = from_centres(centres(boxes), heights(boxes)[:, None] * PERSON / WINDOW * [0.41, 1])
        return Suppression().apply(people, np.ravel(scores))
