"""The report on what is open. It has no clock, so times are from the start of the footage."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from passerby.app.analysis import Analysis
from passerby.labels.results import Result
from passerby.report.audit import audited
from passerby.report.content import Camera, Content, Series
from passerby.video.counting import Counter
from passerby.video.empty_view import empty_view
from passerby.video.intervals import Gaps, Interval, IntervalTable, shapes_of
from passerby.video.movement import Movement
from passerby.video.scene import Scene

INTERVALS, MOST_INTERVALS = (1, 5, 10, 30, 60, 300, 900), 24


def report_of(analysis: Analysis, results: Sequence[Result], scene: Scene, audit: int, blur: bool) -> Content:
    counter, source, end = Counter(scene), analysis.media.source(), results[-1].seconds
    step = next((own for own in INTERVALS if end <= own * MOST_INTERVALS), 3600)
    movement, intervals, gaps, last = Movement(counter), list[Interval](), Gaps(), results[0].seconds
    table = IntervalTable(scene, count(0, step), last, intervals.append)
    for result in results:
        if missing := gaps.missing((time := result.seconds) - last):
            table.advance(time - missing)
            table.advance(time, observed=False)
        movement.add(result, time, events := counter.add(result))
        table.add_frame(last := time, events, counter.occupancy, result.fault)
    table.add(events := counter.finish())
    movement.finish(events)
    intervals += table.finish()
    edges, summary = (
        [*(own.start for own in intervals), max(end, intervals[-1].start + 1e-3)],
        movement.summary(),
    )
    series = [
        Series(
            kind,
            name,
            np.array([(own.observed[kind], *own.cells((kind, name))) for own in intervals], float),
            summary.dwells.get(name, {}) if kind == "zone" else {},
        )
        for kind, name in shapes_of(scene)
    ]
    setup = scene.detection.model_dump(exclude={"person_class"}) | {"model": Path(scene.detection.model).name}
    camera = Camera(analysis.media.name, scene, series, [setup], empty_view([source]), summary)
    camera = replace(camera, audit=audited(movement.crossings, audit, scene, lambda _: source, blur))
    warnings = counter.totals().get("warnings", [])
    warnings += ["The settings were changed during this count. The last are given."] * (
        analysis.changed_at is not None
    )
    return Content(camera.name, edges, None, [camera], warnings)
