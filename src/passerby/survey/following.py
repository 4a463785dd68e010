"""Tracking and counting through a whole recording."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from passerby.labels.results import Result, as_saved
from passerby.survey.recording import PlacedFile, moments
from passerby.survey.rows import Rows
from passerby.video.counting import Counter
from passerby.video.shape_counters import Event
from passerby.video.tracking import Tracker


@dataclass
class Listeners:
    on_events: Callable[[str, Sequence[Event]], None] = lambda source, events: None
    """Their times are seconds since the recording began."""
    on_result: Callable[[Result], None] = lambda result: None
    on_piece: Callable[[PlacedFile], None] = lambda piece: None


def count_recording(
    pieces: Sequence[PlacedFile], counter: Counter, rows: Rows, threshold: float, listeners: Listeners
) -> list[tuple[float, float]]:
    """Fill the counter and the rows. Returns the stretches that were observed; tracks end with each."""
    origin, tracker, table, spans = pieces[0].start, Tracker(threshold), rows.table, []
    piece, began = pieces[0], 0.0

    def record(events: Sequence[Event]) -> None:
        listeners.on_events(piece.name, events)
        table.add(events, origin)

    def end_span(end: float) -> None:
        record(counter.finish())
        tracker.forget()
        spans.append((origin + began, origin + end))
        table.advance(origin + end)

    for own, (frame, seconds, found, colours), time, gap_from in moments(pieces):
        if gap_from is not None:
            end_span(gap_from)
            table.advance(origin + time, observed=False)
            began = time
        if own is not piece:
            listeners.on_piece(piece := own)
        width, height = own.facts.size
        people = tracker.follow(found, time, (width, height), colours)
        listeners.on_result(Result(own.name, frame, seconds, as_saved(people), size=(width, height)))
        record(counter.update(people, time))
        table.add_frame(origin + time, counter.occupancy)
    end_span(piece.end - origin)
    table.advance(rows.edges[-1], observed=False)
    return spans
