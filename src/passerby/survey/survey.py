"""A survey from start to end: placing the files, watching them, counting, and writing it all up."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from passerby.atomic_write import atomic_text, atomic_write
from passerby.batch.archive import Entry
from passerby.detection.detector import Detector
from passerby.detection.models import model_digest, site_of
from passerby.errors import InputError, UsageError
from passerby.labels.manual_counts import read_tallies
from passerby.labels.results import writer_for
from passerby.media.sources import Source
from passerby.media.writing import write_image
from passerby.survey.backup import back_up
from passerby.survey.chart import draw_chart
from passerby.survey.comparison import Comparison, samples_from
from passerby.survey.following import Listeners, count_recording
from passerby.survey.recording import PlacedFile, assemble, one_after_another
from passerby.survey.rows import Rows, check_interval, check_span
from passerby.survey.sightings import Watching
from passerby.survey.start_times import StartTimes, spelt
from passerby.survey.views import recorded
from passerby.video.count_logs import EventLog
from passerby.video.counting import Counter
from passerby.video.empty_view import empty_view
from passerby.video.movement import Movement
from passerby.video.scene import Scene
from passerby.video.settings import Settings
from passerby.video.shape_counters import Event

FORMAT = 1
MOST_AUDITED = 500


@dataclass(frozen=True)
class SurveyFiles:
    counts: Sequence[Path] = ()
    chart: Sequence[Path] = ()
    record: Sequence[Path] = ()
    comparison: Sequence[Path] = ()
    events: Sequence[Path] = ()
    tracks: Sequence[Path] = ()
    view: Sequence[Path] = ()
    movement: Sequence[Path] = ()
    crossings: Sequence[Path] = ()

    def paths(self) -> list[Path]:
        return [path for paths in asdict(self).values() for path in paths]


class Survey:
    """Making one checks all that can be checked before the long work."""

    def __init__(
        self, sources: Sequence[Source], scene: Scene, clock: StartTimes, interval: float, settings: Settings
    ) -> None:
        check_interval(interval)
        if any(source.is_live for source in sources):
            raise UsageError(
                "Counting by the clock is for recordings. For a live source, use --intervals alone."
            )
        self._clock, self._interval, self._settings = clock, interval, settings
        self._starts, self.errors = clock.starts(sources) if clock.pattern else ({}, [])
        self.sources = list(self._starts) if clock.pattern else sources
        self._span = (
            min(self._starts.values(), default=clock.start or 0),
            max(self._starts.values(), default=clock.start or 0),
        )
        check_span(*self._span, interval, clock.zone)
        self.scene = scene if scene.size else scene.for_size(_first_size(self.sources))
        self.work = Watching(replace(settings, threshold=0, track=False))
        self._tallies: tuple[Path, Literal["dmy", "mdy"] | None] | None = None

    def compare_with(self, path: Path, dates: Literal["dmy", "mdy"] | None) -> None:
        self._tallies = path, dates
        self._comparison(*self._span)  # for its faults. It is read again once the days are all known

    def finish(
        self,
        entries: Sequence[Entry],
        model: tuple[str, Detector],
        files: SurveyFiles,
        on_piece: Callable[[PlacedFile], None],
    ) -> dict[str, Any]:
        """Count what `work` made of each source, write the files, and return the record."""
        order = {source: place for place, source in enumerate(self.sources)}
        entries = sorted(entries, key=lambda entry: order[entry.source])
        pieces, zone = self._pieces(entries), self._clock.zone
        rows = Rows(self.scene, pieces[0].start, max(piece.end for piece in pieces), self._interval, zone)
        counter, comparison = Counter(self.scene), self._comparison(rows.edges[0], rows.edges[-1] - 1)
        movement = Movement(counter, MOST_AUDITED)
        with self._listeners(files, pieces[0].start, comparison, on_piece) as listeners:
            observed = count_recording(pieces, counter, movement, rows, self._settings, listeners)
        spans = observed["zone"]
        comparison.finish(observed["line"])
        failures = [*filter(None, (entry.found.failure for entry in entries)), *map(str, self.errors)]
        record = self._record(model, pieces, spans) | {"failures": failures, "totals": counter.totals()}
        record |= {"comparison": comparison.summary()} if self._tallies else {}
        for path in files.record:
            back_up(path, spans)
        for path in files.counts:
            with atomic_text(path) as file:
                rows.write(file)
        for path in files.comparison:
            with atomic_text(path) as file:
                comparison.write(file, zone, self.scene)
        for path in files.chart:
            length = f"{self._interval / 60:g} minutes" if self._interval > 60 else f"{self._interval:g} s"
            with atomic_write(path) as temporary:
                draw_chart(temporary, rows, comparison.compared, f"People in each {length}")
        self._keep_for_a_report(files, movement, pieces, any(entry.is_new for entry in entries))
        for path in files.record:
            with atomic_text(path) as file:
                file.write(json.dumps(record, indent=2) + "\n")
        return record

    def _keep_for_a_report(
        self, files: SurveyFiles, movement: Movement, pieces: Sequence[PlacedFile], has_new_footage: bool
    ) -> None:
        names = {piece.name for piece in pieces}
        sources = {own.name: own for own in self.sources if own.name in names}
        for path in files.view:
            if (has_new_footage or not path.exists()) and (
                view := empty_view(list(sources.values()))
            ) is not None:
                write_image(path, view)
        for path in files.movement:
            with atomic_text(path) as file:
                file.write(movement.summary().model_dump_json())
        for path in files.crossings:
            placed = [
                own._replace(time=pieces[0].start + own.time, source=str(sources[own.source].path.absolute()))
                for own in movement.crossings
            ]
            with atomic_text(path) as file:
                json.dump(placed, file)

    def _comparison(self, start: float, end: float) -> Comparison:
        if self._tallies is None:
            return Comparison([])
        (path, dates), zone = self._tallies, self._clock.zone
        first, last = (datetime.fromtimestamp(moment, zone).date() for moment in (start, end))
        tallies = read_tallies(
            path, dates, [first + timedelta(day) for day in range((last - first).days + 1)]
        )
        return Comparison(samples_from(tallies, path, self.scene, zone, self._interval))

    def _pieces(self, entries: Sequence[Entry]) -> list[PlacedFile]:
        if self._clock.start is not None:
            self._starts, unplaced = one_after_another(entries, self._clock.start)
            self.errors += unplaced
        pieces, unfit = assemble(entries, self._starts, self.scene.size or (0, 0))
        self.errors += unfit
        if not pieces:
            raise InputError(" ".join([*map(str, unfit[:1]), "No file could be counted."]))
        return pieces

    @contextmanager
    def _listeners(
        self,
        files: SurveyFiles,
        origin: float,
        comparison: Comparison,
        on_piece: Callable[[PlacedFile], None],
    ) -> Iterator[Listeners]:
        def clock(seconds: float) -> str:
            return spelt(origin + seconds, self._clock.zone, "milliseconds")

        with ExitStack() as stack:
            logs = [
                EventLog(stack.enter_context(atomic_text(path)), self.scene, clock) for path in files.events
            ]

            def on_events(source: str, events: Sequence[Event], settled: float) -> None:
                for log in logs:
                    log.write(source, events, settled)
                for event in events:
                    comparison.add(origin + event.time, event)

            listeners = Listeners(on_events, on_piece=on_piece)
            for path in files.tracks:
                listeners.on_result = writer_for(path)(stack.enter_context(atomic_text(path))).write
            yield listeners

    def _record(
        self, model: tuple[str, Detector], pieces: Sequence[PlacedFile], spans: Sequence[tuple[float, float]]
    ) -> dict[str, Any]:
        clock, site = self._clock, site_of(model[1])

        def at(moment: float) -> str:
            return spelt(moment, clock.zone, "milliseconds")

        settings = {
            key: value for key, value in asdict(self._settings).items() if key not in ("threads", "track")
        }
        corrections = ("rotate", self.sources[0].rotate), ("source_fps", self.sources[0].source_fps)
        return {
            "format": FORMAT,
            "version": version("passerby"),
            "model": {"name": model[0], "sha256": model_digest(model[1]), "adapted": site and str(site)},
            "settings": settings
            | {"interval": self._interval}
            | {key: own for key, own in corrections if own},
            "clock": {
                "timezone": str(clock.zone),
                "camera_timezone": str(clock.camera_zone),
                "start": clock.start and at(clock.start),
                "name_pattern": clock.pattern,
            },
            "scene": {"lines": [], "zones": [], "ignore": []}
            | {key: own for key, own in self.scene.as_table().items() if key != "detection"},
            "views": recorded([piece.facts.glimpse for piece in pieces]),
            "seconds_observed": round(sum(end - start for start, end in spans), 3),
            "observed": [[at(start), at(end)] for start, end in spans],
            "files": [
                {
                    "source": p.name,
                    "start": at(p.start),
                    "seconds": p.facts.seconds,
                    "repeated": round(p.repeated, 3),
                }
                for p in pieces
            ],
        }


def _first_size(sources: Sequence[Source]) -> tuple[int, int]:
    errors = []
    for source in sources:
        try:
            with closing(source.read()) as frames:
                return next(frames).size
        except InputError as error:
            errors.append(error)
    raise errors[0] if errors else InputError("No file could be placed in time.")
