"""The dashboard's server: its page, its JSON, the metrics and the health check."""

import io
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta, tzinfo
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse
from PIL import Image
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from passerby.app.guard import Guard
from passerby.app.hosting import listening, page_app, server_for
from passerby.database.file import QUARTER, reading
from passerby.database.reading import midnight, outages, table, table_between
from passerby.database.records import Sums
from passerby.errors import UsageError
from passerby.media.blurring import blurred
from passerby.media.drawing import as_jpeg
from passerby.survey.start_times import spelt
from passerby.video.scene import Scene
from passerby.watch.camera import Camera
from passerby.watch.metrics import Metrics
from passerby.watch.service import Service
from passerby.watch.site_file import Dashboard

LEAST_BLURRED, PICTURE_SIDE = 0.05, 1280
OUTAGE_DAYS, MOST_OUTAGES = 7, 100

api = APIRouter()


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Own = Annotated[Service, Depends(_service)]


@contextmanager
def serving(service: Service, settings: Dashboard) -> Iterator[str]:
    """On a thread of its own. Gives the link, which has the token only if that was made up here."""
    token = settings.token.get_secret_value() if settings.token else secrets.token_urlsafe(24)
    app = page_app("dashboard.html", api)
    app.state.service = service
    with listening(settings.host, settings.port) as listener:
        server = server_for(Guard(app, token, open_path="/health"))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        try:
            yield f"http://{host}:{listener.getsockname()[1]}/?token={'...' if settings.token else token}"
        finally:
            server.should_exit = True
            thread.join(2)


@api.get("/health")
async def health(own: Own) -> Response:
    return JSONResponse({"healthy": own.is_healthy}, 200 if own.is_healthy else 503)


@api.get("/metrics")
def metrics(own: Own) -> Response:
    return Response(generate_latest(Metrics(own.status)), media_type=CONTENT_TYPE_LATEST)


@api.get("/api/status")
def status(own: Own) -> Response:
    return JSONResponse(own.status)


@api.get("/api/state")
def state(own: Own, camera: str | None = None) -> Response:
    """The status, with what the page needs to draw each scene, and to edit this camera's."""
    views = {name: _view(each) for name, each in own.cameras.items()}
    today = datetime.now(own.site.zone).date().isoformat()
    return JSONResponse(own.status | {"views": views, "today": today} | views.get(camera or "", {}))


@api.get("/api/picture")
def picture(
    own: Own, camera: str, side: Annotated[int, Query(ge=16, le=PICTURE_SIDE)] = PICTURE_SIDE
) -> Response:
    if (frame := _camera(own, camera).latest) is None:
        raise HTTPException(404, "That camera has sent no picture yet.")
    pixels, settings = frame.pixels, own.site.dashboard
    if not settings or settings.blur:
        pixels = blurred(
            pixels, frame.people.xyxy[frame.people.confidence >= LEAST_BLURRED], frame.foreground
        )
    image = Image.fromarray(pixels)
    image.thumbnail((side, side), Image.Resampling.BILINEAR)
    return Response(as_jpeg(np.asarray(image), 80), media_type="image/jpeg")


@api.put("/api/scene")
def redraw(own: Own, camera: str, scene: dict[str, Any]) -> None:
    if (frame := _camera(own, camera).latest) is None:
        raise UsageError("That camera has sent no picture yet.")
    kept = {"detection": _camera(own, camera).plan.scene.detection}
    own.redraw(camera, Scene(**scene | kept).for_size(frame.size))


@api.get("/api/day")
def day(
    own: Own, on: Annotated[date | None, Query(alias="date", ge=date(1971, 1, 8), le=date(2999, 1, 1))] = None
) -> Response:
    """Each shape's counts by the hour, on that day and a week before."""
    zone = own.site.zone
    on = on or datetime.now(zone).date()
    with reading(own.site.database) as database:
        return JSONResponse(
            {"day": _hours(database, on, zone), "week_before": _hours(database, on - timedelta(7), zone)}
        )


@api.get("/api/outages")
def recent_outages(own: Own) -> Response:
    now, zone = time.time(), own.site.zone
    with reading(own.site.database) as database:
        found = [
            each for each in outages(database, now - 86_400 * OUTAGE_DAYS, now) if each.camera in own.cameras
        ]
    times = (
        {
            "start": spelt(each.start, zone),
            "end": each.end and spelt(each.end, zone),
            "seconds": round((each.end or now) - each.start),
        }
        for each in found[:MOST_OUTAGES]
    )
    return JSONResponse([each._asdict() | spelling for each, spelling in zip(found, times, strict=False)])


@api.get("/api/counts.csv")
def export(
    own: Own,
    first: Annotated[str | None, Query(alias="from")] = None,
    last: Annotated[str | None, Query(alias="to")] = None,
    interval: float = QUARTER,
) -> Response:
    with reading(own.site.database) as database:
        table_between(database, first, last, interval).write(text := io.StringIO())
    return Response(
        text.getvalue(),
        media_type="text/csv",
        headers={"Content-Disposition": 'attachment; filename="counts.csv"'},
    )


def _camera(service: Service, name: str) -> Camera:
    if (camera := service.cameras.get(name)) is None:
        raise HTTPException(404, "No camera has that name.")
    return camera


def _hours(database: sqlite3.Connection, on: date, zone: tzinfo) -> dict[str, Any]:
    counts, shapes = table(database, midnight(on, zone), midnight(on + timedelta(1), zone), 3600), []
    for shape, rows in zip(counts.shapes, counts.sums.swapaxes(0, 1).tolist(), strict=True):
        sums = list(map(Sums._make, rows))
        columns = {
            "seconds_observed": [own.milliseconds / 1000 for own in sums],
            "in": [own.came if any(own) else None for own in sums],
            "out": [own.went if any(own) else None for own in sums],
        }
        shapes.append(shape._asdict() | columns)
    return {
        "date": on.isoformat(),
        "hours": [spelt(edge, zone) for edge in counts.edges[:-1]],
        "shapes": shapes,
    }


def _view(camera: Camera) -> dict[str, Any]:
    """A scene for frames of another size is shown as none, so that it can be drawn anew."""
    frame, scene = camera.latest, camera.plan.scene
    if frame is None:
        return {}
    scene = scene if scene.size == frame.size else Scene(size=frame.size)
    return {
        "scene": scene.model_dump(exclude={"detection"}),
        "media": {"kind": "stream", "size": frame.size, "pixel_aspect": frame.pixel_aspect},
    }
