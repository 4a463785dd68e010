"""The requests that the page makes."""

import re
from base64 import b64encode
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
from passerby.app.workspace import Choices, Workspace
from passerby.boxes import Detections
from passerby.detection.evidence.result import Explanation, checked_box
from passerby.errors import UsageError
from passerby.media.addresses import SCHEMES, scheme_of
from passerby.media.drawing import as_png
from passerby.media.live import Live
from passerby.media.search import find_sources
from passerby.media.sources import Video
from passerby.parts import Settings
from passerby.sample import CLIP
from passerby.video.scene import Scene
from passerby.video.scene_file import read_scene

api = APIRouter(prefix="/api")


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


def create_app(workspace: Workspace) -> FastAPI:
    app = page_app("index.html", api)
    app.state.workspace, app.state.video = workspace, None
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


@api.put("/choices")
def choose(own: Own, choices: Choices) -> None:
    own.choose(choices)


@api.post("/restart")
def restart(own: Own) -> None:
    own.restart()


@api.post("/cancel/{what}")
def cancel(own: Own, what: Literal["analysis", "chore"]) -> None:
    if running := own.analysis if what == "analysis" else own.chore:
        running.cancel()


@api.get("/frames/{position}/picture")
def picture(own: Own, position: NonNegativeInt) -> Response:
    analysis = own.analysis
    _looks(analysis, position)
    return Response(analysis.reel.jpeg(position), media_type="image/jpeg")


@api.get("/frames/{position}/looks")
def looks(own: Own, position: NonNegativeInt) -> Response:
    tracks = own.tracks
    seen = _looks(tracks.analysis, position)
    # Until the tracker has read far enough ahead, the page shows what was detected.
    results = tracks.results(position, position + 1) or [tuple(map(tracks.untracked, seen))]
    pairs = zip(seen, results[0], strict=True)
    return JSONResponse([_as_dict(look, result.people) for look, result in pairs])


@api.put("/scene")
def draw(own: Own, scene: dict[str, Any]) -> None:
    own.draw(Scene(**scene))


@api.put("/scene-file")
async def open_scene(own: Own, request: Request, name: str) -> None:
    path = uploads.new_path(own.folder, ".toml")
    async with uploads.received(request, path, uploads.MAX_TEXT):
        try:
            own.draw(read_scene(path))
        except UsageError as error:
            raise UsageError(str(error).replace(str(path), uploads.shown_name(name))) from None
    path.unlink()


@api.post("/explain")
def explain(own: Own, pick: Pick) -> Response:
    why = _explanation(own, pick)
    facts = {key: value for key, value in why.as_dict().items() if key != "evidence"}
    return JSONResponse(
        facts | {"crop": _png_url(as_png(why.crop)), "overlay": _png_url(as_png(why.overlay()))}
    )


@api.post("/marks")
def mark(own: Own, pick: Pick) -> None:
    _looks(own.analysis, pick.position)
    own.mark(pick.position, checked_box(pick.box, own.analysis.media.size[::-1]))


@api.delete("/marks/{number}")
def unmark(own: Own, number: NonNegativeInt) -> None:
    del own.marks[number : number + 1]


@api.post("/adapt")
def adapt(own: Own, lesson: Lesson) -> None:
    own.adapt(lesson.teacher, lesson.fine_tune)


@api.get("/downloads/{kind}")
def download(own: Own, kind: downloads.Kind) -> Response:
    path = uploads.new_path(own.folder, kind)
    name = downloads.write(own, kind, path)
    return FileResponse(path, filename=name, background=BackgroundTask(path.unlink))


@api.post("/video")
def start_video(own: Own, request: Request) -> dict[str, int]:
    path = uploads.new_path(own.folder, ".mp4")
    with own.lock:
        name, old = downloads.start_video(own, path), request.app.state.video
        request.app.state.video = own.chore, path, name
    if old:
        old[1].unlink(missing_ok=True)
    return {"number": request.app.state.video[0].number}


@api.get("/video")
def video(request: Request) -> Response:
    if not request.app.state.video or request.app.state.video[0].state != "done":
        raise HTTPException(404, "No video has been drawn.")
    _, path, name = request.app.state.video
    return FileResponse(path, filename=name)


def _looks(analysis: Analysis, position: int) -> list[Look]:
    if position >= len(analysis.looks):
        raise HTTPException(404, "That frame has not been processed yet.")
    return analysis.looks[position]


def _explanation(own: Workspace, pick: Pick) -> Explanation:
    analysis = own.analysis
    detector = analysis.detectors[min(pick.model, len(_looks(analysis, pick.position)) - 1)]
    pixels, box = analysis.media.squared(pick.position, np.array(pick.box))
    low, high = analysis.settings.min_height, analysis.settings.max_height
    if analysis.media.kind != "photo":
        low = detector.video_height_range(pixels.shape[:2], low, high)[0] or None
    return detector.explain(pixels, box, low, high, own.choices.threshold)


def _as_dict(look: Look, people: Detections) -> dict[str, Any]:
    return {
        "frame": look.observation.result.frame,
        "size": look.observation.result.size,
        "boxes": people.xyxy.tolist(),
        "confidence": people.confidence.tolist(),
        "ids": None if people.tracker_id is None else people.tracker_id.tolist(),
        "foreground": look.foreground and _png_url(look.foreground),
        "scanned": None if look.scanned is None else look.scanned.tolist(),
    }


def _png_url(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"
