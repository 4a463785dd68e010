"""How many people are in an area: those who came in by its lines, less those who left."""

from collections.abc import Collection
from datetime import datetime, timedelta, tzinfo

from passerby.database.records import AreaState, Batch, Shape
from passerby.watch.site_file import Area


def advance(
    area: Area, state: AreaState, batch: Batch, outages: Collection[str], now: float, zone: tzinfo
) -> AreaState:
    """Its state after the batch's events, with these cameras having missed some. The batch gets its rows."""
    inward = {Shape(own.camera, "line", own.line): own.inward for own in area.lines}
    is_blind, before = any(own.camera in outages for own in area.lines), state
    state = state._replace(since=now) if state.since > now + 3600 else state  # the clock was wrong then

    def reach(state: AreaState, moment: float) -> AreaState:
        if (due := _next_reset(area, state.since, zone)) > moment:
            return state
        batch.resets.append((due, area.name, state.people, state.balance, state.uncertain))
        while (later := _next_reset(area, due, zone)) <= moment:
            due = later
        return AreaState(due, uncertain=is_blind)

    for event in sorted((own for own in batch.events if own.shape in inward), key=lambda own: own.time):
        state, step = reach(state, event.time), 1 if event.event == inward[event.shape] else -1
        state = state._replace(people=max(state.people + step, 0), balance=state.balance + step)
    state = reach(state._replace(uncertain=state.uncertain or is_blind), now)
    if state != before:
        batch.areas[area.name] = state
        batch.occupancy.append((round(now, 3), area.name, state.people, state.uncertain))
    return state


def _next_reset(area: Area, after: float, zone: tzinfo) -> float:
    """Once a day, also where summer time repeats or skips that time."""
    today = datetime.fromtimestamp(after, zone).date()
    moments = (datetime.combine(today + timedelta(days), area.reset, zone).timestamp() for days in range(3))
    return next(moment for moment in moments if moment > after)
