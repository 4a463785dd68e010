"""One count over several sequences: checking their frames against the scene, and saving what is found."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from passerby.arrays import Pixels
from passerby.errors import InputError
from passerby.labels.results import Result, Writer, as_saved, open_results
from passerby.video.count_logs import EventLog, IntervalLog
from passerby.video.counting import Counter, time_of
from passerby.video.overlay import Overlay
from passerby.video.scene import Scene
from passerby.video.scene_file import write_scene


@dataclass(frozen=True)
class ReportFiles:
    tracks: Path | None = None
    events: Path | None = None
    intervals: Path | None = None
    scene: Path | None = None

    def paths(self) -> list[Path]:
        return list(filter(None, (self.tracks, self.events, self.intervals, self.scene)))


class Report(ExitStack):
    """Use it in a `with` block. Files open at the first frame that fits, so a wrong scene empties none."""

    def __init__(self, scene: Scene, files: ReportFiles, interval: float) -> None:
        super().__init__()
        self.scene = scene
        self.counter: Counter | None = None
        """None until a frame has been counted."""
        self._files, self._interval = files, interval
        self._tracks: Writer | None = None
        self._events: EventLog | None = None
        self._intervals: IntervalLog | None = None
        self._overlay: Overlay | None = None

    @contextmanager
    def sequence(self, source: str) -> Iterator[None]:
        """Add one sequence's results inside this block. However it ends, its visits and rows are closed."""
        self._overlay = None
        try:
            yield
        finally:
            events = self.counter.finish() if self.counter else []
            if self._events:
                self._events.write(source, events)
            if self._intervals:
                self._intervals.finish(source, events)

    def add(self, result: Result) -> None:
        """Raises InputError if the frame has another size than the scene, or comes out of order."""
        time = time_of(result)
        try:
            self.scene = self.scene.for_size(result.size) if result.size else self.scene
            counter = self.counter = self.counter or self._start()
            # Counting the rounded boxes makes a recount of the saved tracks agree exactly.
            events = counter.update(as_saved(result.people), time)
        except InputError as error:
            raise InputError(f"{result.source}, frame {result.frame}: {error}") from None
        if self._tracks:
            self._tracks.write(result)
        if self._events:
            self._events.write(result.source, events)
        if self._intervals:
            self._intervals.write(result.source, time, events, [zone.occupancy for zone in counter.zones])

    def paint(self, pixels: Pixels, result: Result) -> Pixels:
        """The frame of the result that was added last, with the count drawn on it."""
        self._overlay = self._overlay or Overlay(self.counter or Counter(self.scene))
        return self._overlay.paint(pixels, result.people, time_of(result))

    def _start(self) -> Counter:
        files = self._files
        if files.scene:
            write_scene(files.scene, self.scene)
        if files.tracks:
            self._tracks = self.enter_context(open_results(files.tracks))
        if files.events:
            self._events = EventLog(self._open(files.events))
        if files.intervals:
            self._intervals = IntervalLog(self._open(files.intervals), self.scene, self._interval)
        return Counter(self.scene)

    def _open(self, path: Path) -> TextIO:
        path.parent.mkdir(parents=True, exist_ok=True)
        return self.enter_context(path.open("w", encoding="utf-8", errors="backslashreplace", newline=""))
