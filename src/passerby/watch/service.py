"""The process: its cameras, and the loop that stores and publishes what they count."""

import json
import logging
import sqlite3
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from passerby.database.reading import midnight
from passerby.database.records import AreaState, Batch, Shape, Sums
from passerby.database.writing import Writer
from passerby.errors import OutputError, PasserbyError, UsageError
from passerby.sample import CLIP
from passerby.threads import thread_count
from passerby.video.intervals import shapes_of
from passerby.video.scene import Scene
from passerby.video.scene_file import write_scene
from passerby.video.streaming import stream
from passerby.watch import occupancy
from passerby.watch.camera import Camera, Connect, connection
from passerby.watch.mqtt import Publisher
from passerby.watch.overload import Overload
from passerby.watch.site_file import Site, area_faults, read_site
from passerby.watch.turns import Turns

TICK_SECONDS, COMMIT_SECONDS = 0.2, 0.7
"""Events are stored at the next tick. That nothing happened is stored less often, to spare memory cards."""
STOP_SECONDS = 3.0

_log = logging.getLogger("passerby")


class Service(ExitStack):
    """Use it in a `with` block. `run` and `tick` are for the thread that made it; the rest is for any."""

    def __init__(self, path: Path, threads: int | None = None, connect: Connect = connection) -> None:
        super().__init__()
        self._path, self._connect, self._turns = path, connect, Turns(thread_count(threads))
        self.site = site = read_site(path)
        self._writer = self.enter_context(Writer(site.database))
        self._areas, self._overload, self._lock = self._writer.areas(), Overload(), threading.RLock()
        self._publisher: Publisher | None = None
        self._totals, self._committed = dict[Shape, Sums](), 0.0
        self.cameras: dict[str, Camera] = {}
        self.status: dict[str, Any] = {"cameras": [], "areas": []}
        """What the dashboard, its metrics and MQTT show. It is replaced, and never changed."""
        self.ticked, self.wants_reload, self.wants_stop = time.monotonic(), False, False
        self.callback(self._finish)

    @property
    def is_healthy(self) -> bool:
        return not self._writer.fault and time.monotonic() < self.ticked + 60

    def run(self) -> None:
        """Until `wants_stop`."""
        list(islice(stream(CLIP, track=True, threads=1), 1))  # or frames would be dropped while kernels load
        self.apply(self.site)
        while not self.wants_stop:
            if self.wants_reload:
                self.wants_reload = False
                self._reload()
            self.tick()
            time.sleep(TICK_SECONDS)

    def apply(self, site: Site) -> None:
        """A camera goes on undisturbed unless its source, its model or a setting has changed."""
        with self._lock:
            new = {name: (plan.table, plan.digest) for name, plan in site.cameras.items()}
            self._retire(
                [
                    own
                    for name, own in self.cameras.items()
                    if new.get(name) != (own.plan.table, own.plan.digest)
                ]
            )
            self.cameras = {
                name: self.cameras.get(name) or Camera(plan, self._turns, self._connect)
                for name, plan in site.cameras.items()
            }
            for name, plan in site.cameras.items():
                self.cameras[name].redraw(plan.scene)
                if not shapes_of(plan.scene):
                    _log.warning(
                        f'camera "{name}": {plan.table.scene} has no line or zone yet, so nothing is counted.'
                    )
            if self._publisher and self._publisher.settings != site.mqtt:
                self._publisher.close()
                self._publisher = None
            if site.mqtt and not self._publisher:
                self._publisher = Publisher(site.mqtt, self._writer.site)
            self.site = site
            self._note_site()

    def redraw(self, name: str, scene: Scene) -> None:
        """Save a camera's scene, and count with it from now on."""
        with self._lock:
            path = self.cameras[name].plan.table.scene
            plans = {
                key: replace(own, scene=scene) if own.table.scene == path else own
                for key, own in self.site.cameras.items()
            }
            for area in self.site.areas.values():
                if any(area_faults(area, plans)):
                    raise UsageError(
                        f'The area "{area.name}" counts with that line. Take it out of the area first.'
                    )
            write_scene(path, scene)
            self.site = replace(self.site, cameras=plans)
            for key, plan in plans.items():
                self.cameras[key].redraw(plan.scene)
            self._note_site()

    def tick(self) -> None:
        with self._lock:
            now, batch, days = (
                time.time(),
                self._collect(list(self.cameras.values())),
                self.site.keep_events_days,
            )
            if batch.events or time.monotonic() > self._committed + COMMIT_SECONDS:
                self._writer.commit(now - 86_400 * days if days else None)
                self._committed, today = time.monotonic(), datetime.fromtimestamp(now, self.site.zone).date()
                with suppress(sqlite3.Error):  # the writer has said what is wrong with the file
                    self._totals = self._writer.totals(
                        *(midnight(today + timedelta(n), self.site.zone) for n in (0, 1))
                    )
            self._overload.note(self.cameras)
            self.status, self.ticked = self._status(), time.monotonic()
            if self._publisher:
                self._publisher.publish(batch.events, self.status, self.site.zone)

    def _collect(self, cameras: list[Camera]) -> Batch:
        """Hand what they have counted to the areas and to the writer."""
        batch, outages, now = Batch(), set[str](), time.time()
        for camera in cameras:
            own, had_outage = camera.recorder.take()
            batch.extend(own)
            outages |= {camera.plan.table.name} if had_outage or camera.state == "down" else set()
        for name, area in self.site.areas.items():
            state = self._areas.get(name) or batch.areas.setdefault(name, AreaState(now))
            self._areas[name] = occupancy.advance(area, state, batch, outages, now, self.site.zone)
        self._writer.waiting.extend(batch)
        return batch

    def _status(self) -> dict[str, Any]:
        def shape(camera: Camera, kind: str, name: str) -> dict[str, Any]:
            today = self._totals.get(Shape(camera.plan.table.name, kind, name))
            counts = {"name": name, "in": today and today.came, "out": today and today.went}
            people = camera.recorder.occupancy.get(name) if camera.state != "down" else None
            return counts | ({"occupancy": people} if kind == "zone" else {})

        cameras = [
            {
                "name": name,
                "state": camera.state,
                "fault": camera.fault,
                "frames": camera.received,
                "dropped": camera.dropped,
                "overloaded": name in self._overload.cameras,
                "warnings": camera.warnings,
                "lines": [
                    shape(camera, "line", own.name)
                    | (
                        {"directions": dict(zip(("in", "out"), own.directions, strict=True))}
                        if own.directions
                        else {}
                    )
                    for own in camera.plan.scene.lines
                ],
                "zones": [shape(camera, "zone", own.name) for own in camera.plan.scene.zones],
            }
            for name, camera in self.cameras.items()
        ]
        states = ((name, self._areas[name]) for name in self.site.areas)
        areas = [{"name": name, "occupancy": own.people, "uncertain": own.uncertain} for name, own in states]
        return {"cameras": cameras, "areas": areas, "database_fault": self._writer.fault}

    def _note_site(self) -> None:
        shapes = [(name, *own) for name, plan in self.site.cameras.items() for own in shapes_of(plan.scene)]
        self._writer.facts |= {"timezone": self.site.timezone, "shapes": json.dumps(shapes)}

    def _reload(self) -> None:
        try:
            site = read_site(self._path)
        except PasserbyError as error:
            _log.warning(f"{error}\nSo the file was not reloaded, and all goes on as before.")
            return
        if (site.database, site.dashboard) != (self.site.database, self.site.dashboard):
            _log.warning(f"{self._path}: a change of `database` or `dashboard` takes a restart.")
        self.apply(replace(site, database=self.site.database, dashboard=self.site.dashboard))
        _log.info(f"Reloaded {self._path}.")

    def _retire(self, cameras: list[Camera]) -> None:
        deadline = time.monotonic() + STOP_SECONDS
        for camera in cameras:
            camera.stop()
        for camera in cameras:
            camera.join(max(deadline - time.monotonic(), 0))
        self.cameras = {name: own for name, own in self.cameras.items() if own not in cameras}
        batch = self._collect(cameras)
        if self._publisher:
            self._publisher.publish(batch.events, self.status, self.site.zone)

    def _finish(self) -> None:
        with self._lock:
            self._retire(list(self.cameras.values()))
            for _ in range(20):
                self._writer.commit()
            if self._publisher:
                self._publisher.close()
            if self._writer.fault:
                raise OutputError(
                    f"{self.site.database}: {self._writer.fault}, "
                    f"so {len(self._writer.waiting.events):,} events were not stored."
                )
