"""How fast a model is on the user's own footage and machine."""

import time
from contextlib import closing
from itertools import islice

import numpy as np

from passerby.adapting.excerpts import Excerpt, read
from passerby.detection.detector import Detector
from passerby.video.camera import VideoDetector

FRAMES, WARM_UP = 30, 3


def timed(
    models: tuple[Detector, Detector], excerpt: Excerpt, low: float | None, high: float | None
) -> tuple[float, float]:
    """The median CPU milliseconds a gated frame of each, without decoding."""
    cameras, seconds = [VideoDetector(model, low, high) for model in models], list[float]()
    with closing(read([excerpt], [])) as sources:
        for frame in islice(next(sources).read(), FRAMES):
            for camera in cameras:
                started = time.thread_time()
                camera.update(frame.pixels, frame.seconds)
                seconds.append(time.thread_time() - started)
    table = np.reshape(seconds or [0, 0], (-1, 2))
    before, after = 1000 * np.median(table[WARM_UP if len(table) > WARM_UP else 0 :], axis=0)
    return float(before), float(after)
