"""Tracking and counting through a whole recording."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from passerby.labels.results import Result
from passerby.survey.recording import PlacedFile, moments
from passerby.survey.rows import Rows
from passerby.video.counting import Counter
from passerby.video.following import Follower
from passerby.video.intervals import kinds_observed
from passerby.video.movement import Movement
from passerby.video.settings import Settings
from passerby.video.shape_counters import Event

Span = tuple[float, float]


@dataclass
class Listeners:
    on_events: Callable[[str, Sequence[Event], float], None] = lambda source, events, settled: None
    """As for an `EventLog`. Times are seconds since the recording began."""
    on_result: Callable[[Result], None] = lambda result: None
    on_piece: Callable[[PlacedFile], None] = lambda piece: None


def count_recording(
    pieces: Sequence[PlacedFile],
    counter: Counter,
    movement: Movement,
    rows: Rows,
    settings: Settings,
    listeners: Listeners,
) -> dict[str, list[Span]]:
    """Fill the counter, the movement and the rows. Returns what was observed, for lines and for zones."""
    origin, follower, table = pieces[0].start, Follower(settings, looks_ahead=True), rows.table
    piece, times, spans = pieces[0], deque[float](), _Spans()

    def count(results: Sequence[Result]) -> None:
        for result in results:
            events = counter.add(result, time := times.popleft())
            movement.add(result, time, events)
            listeners.on_result(result)
            listeners.on_events(result.source, events, counter.settled)
            table.add_frame(origin + time, events, counter.occupancy, result.fault, origin)
            spans.observe(kinds_observed(result.fault), origin + time)

    def end_footage(end: float) -> None:
        count(follower.flush())
        listeners.on_events(piece.name, events := counter.finish(), math.inf)
        movement.finish(events)
        table.add(events, origin)
        table.advance(origin + end)
        spans.observe((), origin + end)

    for own, observation, time, gap_from in moments(pieces):
        if gap_from is not None:
            end_footage(gap_from)
            table.advance(origin + time, observed=False)
        if own is not piece:
            listeners.on_piece(piece := own)
        times.append(time)
        count(follower.push(observation, time))
    end_footage(piece.end - origin)
    table.advance(rows.edges[-1], observed=False)
    return spans.ended


class _Spans:
    def __init__(self) -> None:
        self.ended: dict[str, list[Span]] = {kind: [] for kind in kinds_observed(None)}
        self._began: dict[str, float] = {}

    def observe(self, kinds: Sequence[str], moment: float) -> None:
        """From this moment on, these kinds of shape and no others."""
        for kind in self._began.keys() - kinds:
            self.ended[kind].append((self._began.pop(kind), moment))
        for kind in kinds:
            self._began.setdefault(kind, moment)
