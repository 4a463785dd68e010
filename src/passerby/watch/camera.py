"""One camera's thread: connecting for ever, following its people, and keeping account of its frames."""

import json
import logging
import re
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Literal, TypeAlias

from passerby.database.records import Setup
from passerby.errors import InputError, PasserbyError
from passerby.labels.results import Result
from passerby.media.live import Live
from passerby.media.sources import Relay
from passerby.media.video import Frame, thinned
from passerby.video.following import Follower
from passerby.video.scene import Scene
from passerby.video.streaming import DetectedFrame, stream_sources
from passerby.video.trust import Trust
from passerby.watch.clock import StreamClock
from passerby.watch.recorder import Recorder
from passerby.watch.site_file import CameraPlan, CameraTable
from passerby.watch.turns import Turns

AHEAD_SECONDS = 1.0
"""The tracker's look ahead. With the time to the next transaction, it is what a kill can lose."""
BACKLOG = 6
"""Frames. They come in bursts, and from all cameras at once."""
FIRST_DELAY, LONGEST_DELAY, STEADY_SECONDS = 0.5, 10.0, 10.0
SILENT_SECONDS = 3.0
"""A camera whose last frame is older is down, though its connection has yet to time out."""
TRUST_SECONDS = 3600
"""The warnings about a count are of about this much footage."""

State: TypeAlias = Literal["connecting", "counting", "down", "blank", "frozen", "time-lapse"]
Connect: TypeAlias = Callable[[CameraTable], Live]

_log = logging.getLogger("passerby")


def connection(table: CameraTable) -> Live:
    address, label = table.source.get_secret_value(), f'camera "{table.name}"'
    return Live(Path(), Path(), address, label=label, backlog=BACKLOG, rotate=table.rotate)


def live_frames(source: Live) -> Generator[Frame, None, None]:
    with closing(source.read()) as frames:
        for frame in frames:
            if not source.is_endless:
                raise InputError(f"{source.name}: is a recording, which would be counted again and again.")
            yield frame


class Camera:
    def __init__(self, plan: CameraPlan, turns: Turns, connect: Connect = connection) -> None:
        self.plan, self._turns, self._connect = plan, turns, connect
        self.recorder = Recorder(plan.scene, self._setup(), plan.table.fps)
        self.fault: str | None = None
        """Why it is down."""
        self.latest: DetectedFrame | None = None
        self.received = self.dropped = 0
        self._state: State = "connecting"
        self._trusts, self._renewed, self._heard = (Trust(), Trust()), time.monotonic(), 0.0
        self._source: Live | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="passerby-camera", daemon=True)
        self._thread.start()

    @property
    def state(self) -> State:
        is_silent = self._state != "connecting" and time.monotonic() > self._heard + SILENT_SECONDS
        return "down" if is_silent and self._state != "time-lapse" else self._state

    @property
    def warnings(self) -> list[str]:
        return list(self._trusts[0].warnings())

    def redraw(self, scene: Scene) -> None:
        if scene != self.plan.scene:
            self.plan = replace(self.plan, scene=scene)
            self.recorder.change(scene, self._setup())

    def stop(self) -> None:
        self._stopping.set()
        if source := self._source:
            source.hang_up()

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    def _run(self) -> None:
        delay = FIRST_DELAY
        while not self._stopping.is_set():
            started, self._source = time.monotonic(), self._connect(self.plan.table)
            self._watch(self._source)
            delay = FIRST_DELAY if self._heard > started + STEADY_SECONDS else min(2 * delay, LONGEST_DELAY)
            self._stopping.wait(delay)

    def _watch(self, source: Live) -> None:
        """One connection, to its end."""
        settings, clock, cause = self.plan.table.settings, StreamClock(), "passerby was stopped"
        follower = Follower(settings, looks_ahead=True, seconds=AHEAD_SECONDS)
        try:
            with closing(self._frames(source, clock)) as frames:
                relay = Relay.of(source.name, frames)
                for frame in stream_sources(
                    [relay], self.plan.detector, replace(settings, fps=None), tracks_later=True
                ):
                    self.latest = frame
                    assert frame.observation
                    self._record(follower.push(frame.observation), clock)
        except Exception as error:  # a fault of ours on one camera must not end the others
            cause = self._fail(source, error)
        try:
            self._record(follower.flush(), clock, is_live=False)
        except PasserbyError as error:
            cause = self._fail(source, error)
        self.recorder.end(cause)

    def _frames(self, source: Live, clock: StreamClock) -> Generator[Frame, None, None]:
        """Each is worked on while it is yielded, so that is this camera's turn."""

        def counted() -> Generator[Frame, None, None]:
            last = -1
            for frame in frames:
                self.received, self.dropped = (
                    self.received + frame.index - last,
                    self.dropped + frame.index - last - 1,
                )
                last, self._heard = frame.index, time.monotonic()
                if self._stopping.is_set():
                    return
                yield frame

        with closing(live_frames(source)) as frames:
            for frame in thinned(counted(), self.plan.table.fps):
                if step := clock.note(frame.seconds):
                    self.recorder.end(f"the clock was set by {step:+.0f} s")
                with self._turns:
                    yield frame

    def _record(self, results: list[Result], clock: StreamClock, is_live: bool = True) -> None:
        for result in results:
            self.recorder.add(result, clock.origin)
            if time.monotonic() > self._renewed + TRUST_SECONDS / 2:
                self._trusts, self._renewed = (self._trusts[1], Trust()), time.monotonic()
            for trust in self._trusts:
                trust.add(result)
            if is_live and (state := result.fault or "counting") != self._state:
                _log.info(
                    f"{result.source}: {'counting' if state == 'counting' else f'the picture is {state}'}."
                )
                self._state, self.fault = state, None

    def _fail(self, source: Live, error: Exception) -> str:
        if self._stopping.is_set():
            return "passerby was stopped"
        is_known = isinstance(error, PasserbyError)
        text = (
            str(error).removeprefix(source.name).lstrip(",: ")
            if is_known
            else f"failed unexpectedly ({error!r})."
        )
        fault = re.sub(r"^frame \d+: ", "", text).removesuffix(".")
        if fault != self.fault:
            _log.warning(f"{source.name}: {fault}. It is retried until it works.")
        self._state, self.fault = "down", fault
        return fault

    def _setup(self) -> Setup:
        table, scene = self.plan.table, self.plan.scene
        settings = {
            key: own for key, own in asdict(table.settings).items() if key not in ("threads", "track")
        }
        described = json.dumps(settings | {"rotate": table.rotate})
        return Setup(
            table.name,
            scene.model_dump_json(exclude={"detection"}, exclude_none=True),
            table.model,
            self.plan.digest,
            described,
            version("passerby"),
        )
