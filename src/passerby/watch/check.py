"""Trying everything that a site's file names, once."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from passerby.database.file import reading
from passerby.errors import PasserbyError
from passerby.threads import ordered_map
from passerby.video.intervals import shapes_of
from passerby.watch.camera import connection, live_frames
from passerby.watch.mqtt import client_for
from passerby.watch.site_file import CameraPlan, Mqtt, SiteError, read_site

BROKER_SECONDS = 5


def check(path: Path) -> Iterator[tuple[bool, str]]:
    """Whether each thing works, and a line about it. It writes nothing."""
    try:
        cameras = (site := read_site(path)).cameras
    except SiteError as error:
        cameras, site = error.cameras, None
        yield False, str(error)
    yield from ordered_map(_camera, cameras.values(), max(len(cameras), 1))
    if site and site.database.exists():
        try:
            with reading(site.database):
                yield True, f"database: {site.database} is there."
        except PasserbyError as error:
            yield False, f"database: {error}"
    if site and site.mqtt:
        yield _broker(site.mqtt)


def _camera(plan: CameraPlan) -> tuple[bool, str]:
    source, key = connection(plan.table), "source"
    try:
        with closing(live_frames(source)) as frames:
            frame, key = next(frames), "scene"
        plan.scene.for_size(frame.size)
        key = "min_height"
        plan.detector.detect(frame.squared().pixels, plan.table.min_height, plan.table.max_height)
    except PasserbyError as error:
        return False, f"{source.name}: {key}: {str(error).removeprefix(f'{source.name}: ')}"
    if not (shapes := shapes_of(plan.scene)):
        return (
            False,
            f"{source.name}: scene: {plan.table.scene} has no line or zone. Draw one in the dashboard.",
        )
    names = ", ".join(name for _, name in shapes)
    return True, f"{source.name}: works, at {frame.size[0]}x{frame.size[1]}, with {names}."


def _broker(settings: Mqtt) -> tuple[bool, str]:
    (client, port), answers = client_for(settings), []
    client.on_connect = lambda client, data, flags, reason, properties: answers.append(reason)
    try:
        client.connect(settings.host, port)
    except (OSError, ValueError) as error:
        return False, f"mqtt.host: {settings.host}:{port} cannot be reached ({error})."
    deadline = time.monotonic() + BROKER_SECONDS
    while not answers and time.monotonic() < deadline and not client.loop(0.1):
        pass
    client.disconnect()
    if not answers:
        return False, f"mqtt.port: {settings.host}:{port} does not answer as a broker. Check it, and `tls`."
    if answers[0].is_failure:
        return False, f"mqtt.password: the broker refused the connection ({answers[0]})."
    return True, f"mqtt: {settings.host}:{port} works."
