"""All that the app holds: what is open, the user's choices, and the work in hand."""

import threading
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field, ValidationError

from passerby.adapting.adapter import adapt
from passerby.adapting.learning import Adaptation
from passerby.adapting.statics import Empty
from passerby.app.analysis import Analysis, Search, Tracks
from passerby.app.media import Media
from passerby.app.running_count import RunningCount
from passerby.app.scene_history import SceneHistory
from passerby.app.tasks import Task
from passerby.arrays import Array
from passerby.detection.bundled import MODELS
from passerby.detection.detector import Detector
from passerby.detection.models import load, site_of
from passerby.errors import UsageError
from passerby.media.sources import Source
from passerby.parts import Settings as Table
from passerby.parts import faults
from passerby.sample import CLIP
from passerby.video.intervals import shapes_of
from passerby.video.scene import Scene
from passerby.video.settings import Motion, Settings
from passerby.video.streaming import stream

ADAPTED = "adapted here"
MAX_MARKS = 50


class Choices(Table):
    model: str
    compare: str | None = None
    threshold: float = Field(default=0.5, ge=0, le=1)
    min_height: float | None = Field(default=None, ge=4)
    max_height: float | None = Field(default=None, ge=4)
    motion: Motion = "auto"
    rotate: Literal[0, 90, 180, 270] = 0
    source_fps: float | None = Field(default=None, ge=0.001, le=1000)


class Model(NamedTuple):
    detector: Detector
    file: str
    """What a scene file calls it."""
    classes: Sequence[str | int] = ()


class Prepared(NamedTuple):
    """A download that takes a while. It outlasts a reload of the page."""

    task: Task
    path: Path
    name: str


class Workspace:
    """Requests come on many threads. Each takes `lock` to change anything, and never for long."""

    def __init__(self, folder: Path, model: str, classes: Sequence[str] = ()) -> None:
        self.folder, self.lock = folder, threading.RLock()
        self.models = {name: Model(load(name), name) for name in MODELS.names()}
        """A request chooses among these, and so cannot name a file."""
        self._current: tuple[Tracks, RunningCount] | None = None
        self.choices, self.history = Choices(model="default"), SceneHistory()
        self.marks: list[Empty] = []
        self.adaptation: Adaptation | None = None
        self._unadapted = "default"
        self.chore: Task | None = None
        """Adapting, or preparing a download: one at a time."""
        self.prepared: Prepared | None = None
        self.revision = 0
        """It changes whenever the counts start again."""
        self.notice = ""
        """What the last change did unasked."""
        detector = load(model, classes)
        if model in self.models:
            self.choose(model=model)
        else:
            self.add_model(Model(detector, str(Path(model).absolute()), classes))

    @property
    def scene(self) -> Scene:
        return self.history.scene

    @property
    def count(self) -> RunningCount:
        return self._opened[1]

    @property
    def analysis(self) -> Analysis:
        return self.tracks.analysis

    @property
    def tracks(self) -> Tracks:
        return self._opened[0]

    @property
    def _opened(self) -> tuple[Tracks, RunningCount]:
        if self._current is None:
            raise UsageError("Open a photo, a video or a stream first.")
        return self._current

    def warm_up(self) -> None:
        """Loads the kernels while the user is still choosing a file."""
        list(islice(stream(CLIP, self._model(self.choices.model), track=True, threads=1), 3))

    def open(self, source: Source, name: str) -> None:
        """What is open stays so if the new one gives no picture. What suited only the old one is put away."""
        media = Media(source, name, self.folder)
        with self.lock:
            old, choices = self.analysis.media.stored.path if self._current else None, self.choices
            self._cancel()
            undone: dict[str, Any] = {"rotate": 0, "source_fps": None}
            undone |= {"model": self._unadapted} if choices.model == ADAPTED else {}
            undone |= {"compare": None} if choices.compare == ADAPTED else {}
            self.choices, self.marks, self.chore = choices.model_copy(update=undone), [], None
            self.notice = (
                f"“{ADAPTED}” learned the footage before, so this has “{self.choices.model}”. "
                "Choose it again if the camera is the same."
            ) * (ADAPTED in (choices.model, choices.compare))
            self._analyse(media, live=True)
        if old and old.parent == self.folder:
            old.unlink(missing_ok=True)

    def add_model(self, model: Model) -> None:
        with self.lock:
            self.models[name := f"{Path(model.file).name} (file)"] = model
            self.choose(model=name)

    def choose(self, /, **changes: Any) -> None:
        """Only these choices change, so two changes in quick succession both hold."""
        with self.lock:
            try:
                choices = Choices(**self.choices.model_dump() | changes)
            except ValidationError as error:
                raise UsageError(f"{faults(error).replace('_', ' ').capitalize()}.") from None
            search = self._search(choices)
            if not self._current:
                self.choices = choices
                return
            analysis = self.analysis
            if (
                analysis.media.kind == "stream"
                and choices.rotate != self.choices.rotate
                and shapes_of(self.scene)
            ):
                raise UsageError(
                    "Rotating starts a stream's counts afresh. Download them, and remove the shapes first."
                )
            media = analysis.media.corrected(choices.rotate, choices.source_fps)
            self.choices, self.notice = choices, ""
            if media is analysis.media and (search == analysis.search or analysis.is_live):
                analysis.search = analysis.search if search == analysis.search else search
                self._count(analysis)
            else:
                is_live = media is not analysis.media or (
                    analysis.source.is_live and analysis.task.state == "running"
                )
                analysis.cancel()
                self._analyse(media, is_live)

    def restart(self) -> None:
        with self.lock:
            self.analysis.cancel()
            self._analyse(self.analysis.media, live=True)

    def draw(self, scene: Scene) -> None:
        """Its detection options are left out: those are the choices."""
        with self.lock:
            if self.analysis.media.kind == "photo":
                raise UsageError("Counting follows people through a video or a stream, not a photo.")
            fitted = Scene(**dict(scene.for_size(self.analysis.media.size)) | {"detection": {}})
            self.edit(lambda history: history.draw(fitted))

    def edit(self, change: Callable[[SceneHistory], None]) -> None:
        with self.lock:
            change(self.history)
            self._count(self.analysis)

    def open_scene(self, scene: Scene) -> None:
        """With its options, so that the page counts as `count --scene` does. It loads no model."""
        with self.lock:
            options, media, before = scene.detection, self.analysis.media, self.choices
            size = media.size[:: -1 if (options.rotate - before.rotate) % 180 else 1]
            scene.for_size((size[0], size[1]))
            file = Path(options.model).name
            model = next(
                (name for name, own in self.models.items() if Path(own.file).name == file), before.model
            )
            self.choose(
                **options.model_dump(
                    exclude={"model", "person_class", *["source_fps"] * (media.kind == "stream")}
                ),
                model=model,
            )
            self.draw(scene)
            if Path(self.models[model].file).name != file:
                self.notice = (
                    f"The scene was made with the model {file}. Open that file, to get the same counts."
                )

    def saved_scene(self) -> Scene:
        with self.lock:
            model = self.models[self.choices.model]
            options = self.choices.model_dump(exclude={"model", "compare"})
            return self.scene.with_detection(**options, model=model.file, person_class=model.classes)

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
        base, tutor = self._model(choices.model), self._model(teacher) if teacher else None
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
                self._unadapted = self._unadapted if choices.model == ADAPTED else choices.model
                self.adaptation = adaptation
                self.models[ADAPTED] = Model(
                    adaptation.detector, f"{analysis.media.stem}-adapted.safetensors"
                )
                self.choose(model=ADAPTED)

        self.start(work)

    def start(self, work: Callable[[Task], None]) -> Task:
        with self.lock:
            if self.chore and self.chore.state == "running":
                raise UsageError("Wait for the work in hand, or cancel it.")
            self.chore = Task(work)
            return self.chore

    def as_dict(self, revision: int, since: int) -> dict[str, Any]:
        """What the page shows. It already has the first `since` frames of that revision."""
        with self.lock:
            current, site = self._current, self.adaptation.detector.site if self.adaptation else None
            state = {
                "revision": self.revision,
                "models": {name: model.detector.description for name, model in self.models.items()},
                "choices": self.choices.model_dump(),
                "scene": self.scene.model_dump(exclude={"detection"}),
                "history": self.history.as_dict(),
                "notice": self.notice,
                "prepared": self.prepared and self.prepared.task.as_dict() | {"name": self.prepared.name},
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
            "analysis": analysis.as_dict(),
            "unadapted": any(_misfits(detector, media) for _, detector in analysis.search.models),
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
        return self.models[name].detector

    def _cancel(self) -> None:
        if self.chore:
            self.chore.cancel()
        if self._current:
            self.analysis.cancel()

    def _search(self, choices: Choices) -> Search:
        if choices.min_height and choices.max_height and choices.min_height > choices.max_height:
            raise UsageError("The shortest person cannot be taller than the tallest.")
        models = [(name, self._model(name)) for name in (choices.model, choices.compare) if name is not None]
        return Search(models, Settings(choices.min_height, choices.max_height, motion=choices.motion))

    def _analyse(self, media: Media, live: bool) -> None:
        if media.kind != "photo":
            self.history.resize(media.size)
        self._count(Analysis(media, self._search(self.choices), live))

    def _count(self, analysis: Analysis) -> None:
        tracks, threshold = self._current[0] if self._current else None, self.choices.threshold
        if not tracks or (tracks.analysis, tracks.threshold, tracks.models) != (
            analysis,
            threshold,
            len(analysis.search.models),
        ):
            tracks = Tracks(analysis, threshold)
        self._current = (
            tracks,
            RunningCount(tracks, Scene() if analysis.media.kind == "photo" else self.scene),
        )
        self.revision += 1


def _listed(box: Array | None) -> list[float]:
    return [] if box is None else list(box.tolist())


def _misfits(detector: Detector, media: Media) -> bool:
    site = site_of(detector)
    return site is not None and site.size != (round(media.size[0] * media.stretch), media.size[1])
