"""One count over several sequences: checking their frames against the scene, and saving what is found."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from passerby.labels.results import Result, Writer, writer_for
from passerby.text.outputs import open_outputs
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
        self.keeps_logs = False
        """Set it before the first frame if the footage cannot be read again."""
        self._tracks: Writer | None = None
        self._events: EventLog | None = None
        self._intervals: IntervalLog | None = None
        self._source = ""

    @contextmanager
    def sequence(self, source: str) -> Iterator[None]:
        """Add one sequence's results inside this block. However it ends, its visits and rows are closed."""
        self._source = source
        try:
            yield
        finally:
            events = self.counter.finish()
            if self._events:
                self._events.write(source, events)
            if self._intervals:
                self._intervals.finish(events)

    def add(self, result: Result, offset: float = 0) -> None:
        """InputError if it has another size than the scene, or is out of order.

        `offset` is the seconds of the sequence before its file, where that is one of several.
        """
        placed = (
            replace(result, source=self._source, time=round(result.seconds + offset, 6)) if offset else result
        )
        events = self.counter.add(result, placed.seconds)
        if not self.has_frames:
            self._start()
        if self._tracks:
            self._tracks.write(result)
        if self._events:
            self._events.write(placed.source, events, self.counter.settled)
        if self._intervals:
            self._intervals.write(placed, events, self.counter.occupancy)

    def _start(self) -> None:
        files, scene = self._files, self.counter.scene
        if files.scene:
            write_scene(files.scene, scene)
        logs = {
            files.tracks: "",
            files.events: EventLog.heading(scene),
            files.intervals: IntervalLog.heading(scene),
        }
        headings = {path: heading for path, heading in logs.items() if path}
        opened = self.enter_context(open_outputs(headings, self.keeps_logs))
        if files.tracks:
            self._tracks = writer_for(files.tracks)(opened[files.tracks])
        if files.events:
            self._events = EventLog(opened[files.events], scene)
        if files.intervals:
            self._intervals = IntervalLog(opened[files.intervals], scene, self._interval, self._fps)
        self.has_frames = True
