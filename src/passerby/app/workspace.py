"""All that the app holds: what is open, the user's choices, and the work in hand."""

import threading
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import Field, PositiveFloat

from passerby.adapting.adapter import adapt
from passerby.adapting.learning import Adaptation
from passerby.adapting.statics import Empty
from passerby.app.analysis import Analysis, Tracks
from passerby.app.media import Media
from passerby.app.running_count import RunningCount
from passerby.app.tasks import Task
from passerby.arrays import Array
from passerby.detection.bundled import MODELS
from passerby.detection.detector import Detector
from passerby.detection.models import load, site_of
from passerby.errors import UsageError
from passerby.media.sources import Source
from passerby.parts import Settings as Table
from passerby.sample import CLIP
from passerby.video.scene import Scene
from passerby.video.settings import Motion, Settings
from passerby.video.streaming import stream

ADAPTED = "adapted here"
MAX_MARKS = 50


class Choices(Table):
    model: str
    compare: str | None = None
    threshold: float = Field(default=0.5, ge=0, le=1)
    min_height: PositiveFloat | None = None
    max_height: PositiveFloat | None = None
    motion: Motion = "auto"


class Workspace:
    """Requests come on many threads. Each takes `lock` to change anything, and never for long."""

    def __init__(self, folder: Path, model: str, classes: Sequence[str] = ()) -> None:
        self.folder, self.lock = folder, threading.RLock()
        own = model if model in MODELS.names() else f"{Path(model).name} (file)"
        self.models = {name: load(name) for name in MODELS.names()} | {own: load(model, classes)}
        """A request chooses among these, and so cannot name a file."""
        self.choices, self.scene = Choices(model=own), Scene()
        self.marks: list[Empty] = []
        self.adaptation: Adaptation | None = None
        self.chore: Task | None = None
        """Adapting, or drawing a video: one at a time."""
        self.revision = 0
        """It changes whenever the counts start again."""
        self._current: tuple[Tracks, RunningCount] | None = None

    @property
    def analysis(self) -> Analysis:
        return self.tracks.analysis

    @property
    def tracks(self) -> Tracks:
        if self._current is None:
            raise UsageError("Open a photo, a video or a stream first.")
        return self._current[0]

    def warm_up(self) -> None:
        """Loads the kernels while the user is still choosing a file."""
        list(islice(stream(CLIP, self.models[self.choices.model], track=True, threads=1), 3))

    def open(self, source: Source, name: str) -> None:
        """What is open stays so if the new one gives no picture. Shapes stay if the size is the same."""
        media = Media(source, name, self.folder)
        with self.lock:
            old = self.analysis.media.stored.path if self._current else None
            self._cancel()
            self.scene = self.scene if self.scene.size == media.size else Scene(size=media.size)
            self.marks, self.chore = [], None
            self._analyse(media, live=True)
        if old and old.parent == self.folder:
            old.unlink(missing_ok=True)

    def choose(self, choices: Choices) -> None:
        with self.lock:
            for name in filter(None, (choices.model, choices.compare)):
                self._model(name)
            self.models[self.choices.model].height_range((1, 1), choices.min_height, choices.max_height)
            old, self.choices = self.choices, choices
            if self._current and old.model_copy(update={"threshold": choices.threshold}) == choices:
                self._count(self.analysis)
            elif self._current:
                self.restart(live=self.analysis.source.is_live and self.analysis.task.state == "running")

    def restart(self, live: bool = True) -> None:
        with self.lock:
            self.analysis.cancel()
            self._analyse(self.analysis.media, live)

    def draw(self, scene: Scene) -> None:
        with self.lock:
            if self.analysis.media.kind == "photo":
                raise UsageError("Counting follows people through a video or a stream, not a photo.")
            self.scene = scene.for_size(self.analysis.media.size)
            self._count(self.analysis)

    def mark(self, position: int, box: Array) -> None:
        """As not a person, for the next time that the model is adapted."""
        analysis = self.analysis
        if len(self.marks) >= MAX_MARKS:
            raise UsageError(f"The app holds {MAX_MARKS} marks. Use `passerby adapt --empty` for more.")
        pixels, box = analysis.media.squared(position, box)
        self.marks.append(Empty(pixels, f"frame {position}", box))

    def adapt(self, teacher: str | None, fine_tune: bool) -> None:
        """An adapted model starts afresh, but keeps what was marked before."""
        choices, marks, analysis = self.choices, self.marks[:], self.analysis
        base, tutor = self.models[choices.model], self._model(teacher) if teacher else None
        if analysis.media.kind == "photo":
            raise UsageError("Adapting learns from who moves, so it needs a video or a stream.")

        def work(task: Task) -> None:
            heights: dict[str, Any] = choices.model_dump(include={"min_height", "max_height"})
            adaptation = adapt(
                base,
                [analysis.media.source()],
                teacher=tutor,
                frames=None if fine_tune or tutor else 0,
                empty=marks,
                report=task.report,
                **heights,
            )
            with self.lock:
                task.report("Adapted", 1, 1)
                self.adaptation, self.models[ADAPTED] = adaptation, adaptation.detector
                self.choices = self.choices.model_copy(update={"model": ADAPTED})
                self.restart(live=self.analysis.source.is_live and self.analysis.task.state == "running")

        self.start(work)

    def start(self, work: Callable[[Task], None]) -> None:
        with self.lock:
            if self.chore and self.chore.state == "running":
                raise UsageError("Wait for the work in hand, or cancel it.")
            self.chore = Task(work)

    def as_dict(self, revision: int, since: int) -> dict[str, Any]:
        """What the page shows. It already has the first `since` frames of that revision."""
        with self.lock:
            current, site = self._current, self.adaptation.detector.site if self.adaptation else None
            state = {
                "revision": self.revision,
                "models": {name: model.description for name, model in self.models.items()},
                "choices": self.choices.model_dump(),
                "scene": self.scene.model_dump(),
                "marks": [{"where": mark.where, "box": _listed(mark.box)} for mark in self.marks],
                "chore": self.chore and self.chore.as_dict(),
                "adaptation": self.adaptation
                and {
                    "site": str(site),
                    "notes": self.adaptation.summary(),
                    "held_back": len(self.adaptation.held_back),
                },
            }
        if current is None:
            return state
        analysis, count = current[0].analysis, current[1]
        media, counts = analysis.media, count.as_dict(since if revision == state["revision"] else 0)
        return state | {
            "media": {
                "name": media.name,
                "kind": media.kind,
                "size": media.size,
                "pixel_aspect": media.pixel_aspect,
                "reel": analysis.reel.name,
            },
            "analysis": analysis.task.as_dict() | {"live": analysis.source.is_live},
            "unadapted": any(_misfits(detector, media) for detector in analysis.detectors),
            "counts": counts,
        }

    def close(self) -> None:
        with self.lock:
            self._cancel()
        for task in filter(None, (self.chore, self._current and self.analysis.task)):
            task.wait(2)

    def _model(self, name: str) -> Detector:
        if name not in self.models:
            raise UsageError(f"Choose one of these models: {', '.join(self.models)}.")
        return self.models[name]

    def _cancel(self) -> None:
        if self.chore:
            self.chore.cancel()
        if self._current:
            self.analysis.cancel()

    def _analyse(self, media: Media, live: bool) -> None:
        choices = self.choices
        detectors = [self.models[name] for name in (choices.model, choices.compare) if name]
        settings = Settings(choices.min_height, choices.max_height, motion=choices.motion)
        self._count(Analysis(media, detectors, settings, live))

    def _count(self, analysis: Analysis) -> None:
        tracks, threshold = self._current[0] if self._current else None, self.choices.threshold
        if not tracks or (tracks.analysis, tracks.threshold) != (analysis, threshold):
            tracks = Tracks(analysis, threshold)
        self._current = tracks, RunningCount(tracks, self.scene)
        self.revision += 1


def _listed(box: Array | None) -> list[float]:
    return [] if box is None else list(box.tolist())


def _misfits(detector: Detector, media: Media) -> bool:
    site = site_of(detector)
    return site is not None and site.size != (round(media.size[0] * media.stretch), media.size[1])
