"""One count over several sequences: checking their frames against the scene, and saving what is found."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from passerby.labels.results import Result, Writer, open_results
from passerby.video.count_logs import EventLog, IntervalLog
from passerby.video.counting import Counter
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

    def __init__(self, scene: Scene, files: ReportFiles, interval: float, fps: float | None = None) -> None:
        super().__init__()
        self.counter, self.has_frames = Counter(scene), False
        self._files, self._interval, self._fps = files, interval, fps
        self._tracks: Writer | None = None
        self._events: EventLog | None = None
        self._intervals: IntervalLog | None = None

    @contextmanager
    def sequence(self, source: str) -> Iterator[None]:
        """Add one sequence's results inside this block. However it ends, its visits and rows are closed."""
        try:
            yield
        finally:
            events = self.counter.finish()
            if self._events:
                self._events.write(source, events)
            if self._intervals:
                self._intervals.finish(events)

    def add(self, result: Result) -> None:
        """Raises InputError if the frame has another size than the scene, or comes out of order."""
        events = self.counter.add(result)
        if not self.has_frames:
            self._start()
        if self._tracks:
            self._tracks.write(result)
        if self._events:
            self._events.write(result.source, events)
        if self._intervals:
            self._intervals.write(result, events, self.counter.occupancy)

    def _start(self) -> None:
        files, scene = self._files, self.counter.scene
        if files.scene:
            write_scene(files.scene, scene)
        if files.tracks:
            self._tracks = self.enter_context(open_results(files.tracks))
        if files.events:
            self._events = EventLog(self._open(files.events))
        if files.intervals:
            self._intervals = IntervalLog(self._open(files.intervals), scene, self._interval, self._fps)
        self.has_frames = True

    def _open(self, path: Path) -> TextIO:
        path.parent.mkdir(parents=True, exist_ok=True)
        return self.enter_context(path.open("w", encoding="utf-8", errors="backslashreplace", newline=""))
