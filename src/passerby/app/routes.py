"""The requests that the page makes."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from pydantic import Field, NonNegativeInt
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool

from passerby.app import downloads, uploads
from passerby.app.analysis import Analysis, Look
from passerby.app.hosting import page_app
from passerby.app.plain_words import plain_words
from passerby.app.scene_history import SceneHistory
from passerby.app.workspace import Model, Workspace
from passerby.boxes import iou
from passerby.detection.evidence.result import Explanation, checked_box
from passerby.detection.models import load
from passerby.errors import UsageError
from passerby.labels.results import Result
from passerby.media.addresses import SCHEMES, scheme_of
from passerby.media.drawing import as_jpeg, as_png, data_url
from passerby.media.live import Live
from passerby.media.search import find_sources
from passerby.media.sources import Video
from passerby.parts import Settings
from passerby.sample import CLIP
from passerby.video.counting import Counter
from passerby.video.movement import Crossing
from passerby.video.overlay import thumbnail
from passerby.video.scene import Scene
from passerby.video.scene_file import read_scene

api = APIRouter(prefix="/api")
MOST_CROSSINGS = 50
"""In one answer."""


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


Own = Annotated[Workspace, Depends(_workspace)]


class Pick(Settings):
    """A box in a frame, as one of the models saw it."""

    position: NonNegativeInt
    box: tuple[float, float, float, float]
    model: int = Field(default=0, ge=0, le=1)


class Lesson(Settings):
    teacher: str | None = None
    fine_tune: bool = True


class Wishes(Settings):
    blur: bool = False
    audit: int = Field(default=0, ge=0, le=500)


def create_app(workspace: Workspace) -> FastAPI:
    app = page_app("index.html", api)
    app.state.workspace = workspace
    return app


@api.get("/state")
def state(own: Own, revision: int = -1, since: NonNegativeInt = 0) -> Response:
    return JSONResponse(own.as_dict(revision, since) | {"max_upload": uploads.MAX_UPLOAD})


@api.put("/upload")
async def upload(own: Own, request: Request, name: str) -> None:
    path = uploads.new_path(own.folder, name)
    async with uploads.received(request, path, uploads.MAX_UPLOAD):
        await run_in_threadpool(lambda: own.open(find_sources([path])[0][0], uploads.shown_name(name)))


@api.post("/sample")
def sample(own: Own) -> None:
    own.open(Video(CLIP, Path(CLIP.name)), "sample.mp4")


@api.post("/stream")
def stream(own: Own, address: Annotated[str, Body(embed=True, max_length=4000)]) -> None:
    address = address.strip()
    if scheme_of(address) not in SCHEMES and not re.fullmatch(r"webcam:[0-9]+", address):
        raise UsageError(f"An address starts with {'://, '.join(SCHEMES)}://, or is webcam:0.")
    own.open(source := Live.at(address), source.name)


@api.patch("/choices")
def choose(own: Own, changes: dict[str, Any]) -> None:
    own.choose(**changes)


@api.put("/model")
async def open_model(own: Own, request: Request, name: str, person_class: str = "") -> None:
    path, shown = uploads.new_path(own.folder, name), uploads.shown_name(name)
    classes = list(filter(None, map(str.strip, person_class.split(","))))
    async with uploads.received(request, path, uploads.MAX_UPLOAD):
        with uploads.named(path, shown):
            await run_in_threadpool(lambda: own.add_model(Model(load(path, classes), shown, classes)))


@api.post("/restart")
def restart(own: Own) -> None:
    own.restart()


@api.post("/cancel/{what}")
def cancel(own: Own, what: Literal["analysis", "chore"]) -> None:
    if running := own.analysis if what == "analysis" else own.chore:
        running.cancel()


@api.get("/frames/{position}/picture")
def picture(own: Own, position: NonNegativeInt) -> Response:
    if position >= len((reel := own.analysis.reel).kept):
        raise HTTPException(404, "That frame has not been read yet.")
    return Response(reel.jpeg(position), media_type="image/jpeg")


@api.get("/frames/{position}/looks")
def looks(own: Own, position: NonNegativeInt) -> Response:
    """None, if the frame has not been searched with the present settings."""
    tracks, scene = own.tracks, own.scene
    shown = tracks.shown(position) if position < len(tracks.analysis.looks) else ()
    return JSONResponse(
        [_as_dict(tracks.analysis.look(position, n), result, scene) for n, result in enumerate(shown)]
    )


@api.get("/crossings")
def crossings(own: Own, start: NonNegativeInt, stop: NonNegativeInt) -> Response:
    count, reel = own.count, own.analysis.reel
    names = {line.name: line.direction_names for line in count.scene.lines}

    def row(crossing: Crossing) -> dict[str, Any]:
        position = reel.position_of(crossing.frame)
        return {
            "line": crossing.line,
            "way": names[crossing.line][crossing.way == "out"],
            "time": crossing.time,
            "position": position,
            "picture": data_url(as_jpeg(thumbnail(reel.frame(position), crossing, count.scene)), "jpeg"),
        }

    return JSONResponse(list(map(row, count.movement.crossings[start:stop][:MOST_CROSSINGS])))


@api.post("/scene/{action}")
def edit(own: Own, action: Literal["undo", "redo", "bring_along", "leave_behind"]) -> None:
    own.edit(getattr(SceneHistory, action))


@api.put("/scene")
def draw(own: Own, scene: dict[str, Any]) -> None:
    own.draw(Scene(**scene))


@api.put("/scene-file")
async def open_scene(own: Own, request: Request, name: str) -> None:
    path = uploads.new_path(own.folder, ".toml")
    async with uploads.received(request, path, uploads.MAX_TEXT):
        with uploads.named(path, uploads.shown_name(name)):
            await run_in_threadpool(lambda: own.open_scene(read_scene(path)))
    path.unlink()


@api.post("/explain")
def explain(own: Own, pick: Pick) -> Response:
    why, result = _explanation(own, pick), own.tracks.shown(pick.position)[: pick.model + 1][-1]
    rows = np.flatnonzero(iou(result.people.xyxy, np.array([pick.box]))[:, 0] > 0.99)
    summary, advice = plain_words(why, len(rows) > 0, bool(np.array(_ignored(result, own.scene))[rows].any()))
    facts = {key: value for key, value in why.as_dict().items() if key != "evidence"}
    pictures = {"crop": data_url(as_png(why.crop), "png"), "overlay": data_url(as_png(why.overlay()), "png")}
    return JSONResponse(facts | pictures | {"summary": summary, "advice": advice})


@api.post("/marks")
def mark(own: Own, pick: Pick) -> None:
    _look(own.analysis, pick)
    own.mark(pick.position, checked_box(pick.box, own.analysis.media.size[::-1]))


@api.delete("/marks/{number}")
def unmark(own: Own, number: NonNegativeInt) -> None:
    del own.marks[number : number + 1]


@api.post("/adapt")
def adapt(own: Own, lesson: Lesson) -> None:
    own.adapt(lesson.teacher, lesson.fine_tune)


@api.get("/downloads/{kind}")
def download(own: Own, kind: downloads.Kind, blur: bool = False) -> Response:
    path = uploads.new_path(own.folder, kind)
    name = downloads.write(own, kind, path, blur)
    return FileResponse(path, filename=name, background=BackgroundTask(path.unlink))


@api.post("/prepare/{kind}")
def prepare(own: Own, kind: downloads.SlowKind, wishes: Wishes) -> None:
    downloads.prepare(own, kind, wishes.blur, wishes.audit)


@api.get("/prepared")
def prepared(own: Own) -> Response:
    if not (ready := own.prepared) or ready.task.state != "done":
        raise HTTPException(404, "No download is ready.")
    return FileResponse(ready.path, filename=ready.name)


def _look(analysis: Analysis, pick: Pick) -> Look:
    if pick.position >= len(analysis.looks):
        raise HTTPException(404, "That frame has not been searched yet.")
    return analysis.look(pick.position, pick.model)


def _explanation(own: Workspace, pick: Pick) -> Explanation:
    analysis = own.analysis
    detector, settings = own.models[_look(analysis, pick).model].detector, analysis.search.settings
    pixels, box = analysis.media.squared(pick.position, np.array(pick.box))
    low, high = settings.min_height, settings.max_height
    if analysis.media.kind != "photo":
        low = detector.video_height_range(pixels.shape[:2], low, high)[0] or None
    return detector.explain(pixels, box, low, high, own.choices.threshold)


def _ignored(result: Result, scene: Scene) -> list[bool]:
    counter = Counter(scene)
    flags = [counter.ignores(point) for _, point, _ in counter.points(result.people, result.shift)]
    return flags or [False] * len(result.people)


def _as_dict(look: Look, result: Result, scene: Scene) -> dict[str, Any]:
    people = result.people
    return {
        "model": look.model,
        "frame": result.frame,
        "size": result.size,
        "boxes": people.xyxy.tolist(),
        "confidence": people.confidence.tolist(),
        "ids": None if people.tracker_id is None else people.tracker_id.tolist(),
        "ignored": _ignored(result, scene),
        "foreground": look.foreground and data_url(look.foreground, "png"),
        "scanned": None if look.scanned is None else look.scanned.tolist(),
    }
