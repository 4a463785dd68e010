"""One pass of one or two models over what is open."""

import threading
from collections.abc import Sequence
from contextlib import closing
from io import BytesIO
from itertools import starmap
from typing import NamedTuple

import numpy as np
from PIL import Image

from passerby.app.media import Media
from passerby.app.tasks import Task
from passerby.arrays import Array
from passerby.batch.scanning import Settings
from passerby.detection.detector import Detector
from passerby.labels.results import Result, as_saved
from passerby.media.live import Live
from passerby.media.video import Frame
from passerby.threads import read_ahead
from passerby.video.camera import VideoDetector


class Look(NamedTuple):
    """One model's view of one frame. It holds every confidence, so a new threshold needs no new pass."""

    result: Result
    foreground: bytes | None = None
    """A PNG."""
    scanned: Array | None = None

    def above(self, threshold: float) -> Result:
        own = self.result
        return Result(
            own.source, own.frame, own.time, own.people[own.people.confidence >= threshold], size=own.size
        )


class Analysis:
    def __init__(self, media: Media, detectors: Sequence[Detector], settings: Settings, live: bool) -> None:
        self.media, self.detectors, self.settings = media, detectors, settings
        self.source, self.reel = media.source(live), media.reel
        self.looks: list[list[Look]] = []
        """For each frame so far, each model's."""
        heights = settings.min_height, settings.max_height
        self._cameras = [VideoDetector(each, *heights, 0, settings.motion, track=True) for each in detectors]
        self._ending = threading.Lock()
        """So that no frame is added once the task counts as cancelled."""
        self.task = Task(self._run)

    def cancel(self) -> None:
        with self._ending:
            self.task.cancel()
        if isinstance(self.source, Live):
            self.source.hang_up()

    def results(self, model: int, threshold: float) -> list[Result]:
        return [looks[model].above(threshold) for looks in self.looks[:]]

    def _run(self, task: Task) -> None:
        total = self.source.length() or 0
        with closing(load() for load in self.source.frames()) as loaded:
            frames = starmap(self.reel.keep, enumerate(loaded))
            with closing(read_ahead(frames, 1 if self.source.is_live else None)) as ready:
                for frame in ready:
                    looks = [
                        self._look(*pair, frame) for pair in zip(self.detectors, self._cameras, strict=True)
                    ]
                    with self._ending:
                        task.report("Finding people", len(self.looks) + 1, total)
                        self.looks.append(looks)

    def _look(self, detector: Detector, camera: VideoDetector, frame: Frame) -> Look:
        if self.media.kind == "photo":
            people = detector.detect(frame.pixels, self.settings.min_height, self.settings.max_height, 0)
        else:
            people = camera.update(frame.pixels, frame.seconds)
        size = frame.pixels.shape[1], frame.pixels.shape[0]
        result, png = Result(self.media.name, frame.index, frame.time, as_saved(people), size=size), BytesIO()
        if camera.foreground is not None:
            Image.fromarray(camera.foreground).save(png, "PNG", compress_level=1)
        scanned = camera.scanned
        return Look(result, png.getvalue() or None, None if scanned is None else scanned.astype(np.int32))
