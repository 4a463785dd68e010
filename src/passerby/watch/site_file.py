"""The TOML file that names the cameras, and all that can be checked of it without a network."""

import os
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import time, tzinfo
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError

from passerby.detection.bundled import MODELS
from passerby.detection.detector import Detector
from passerby.detection.models import load, model_digest
from passerby.errors import PasserbyError, UsageError
from passerby.media.live import is_live_address
from passerby.parts import Settings as Table
from passerby.parts import faults
from passerby.survey.start_times import parse_zone
from passerby.text.documents import read_toml
from passerby.video.scene import Name, Scene
from passerby.video.scene_file import read_scene
from passerby.video.settings import DetectionOptions, Settings

SHORTEST_TOKEN = 16


def _from_environment(text: str, is_address: bool = False) -> str:
    """With each ${NAME} replaced. In an address's login it is escaped, so any password will do."""

    def value(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise ValueError(f"the environment has no {match[1]}. Set it")
        is_login = is_address and text[match.start() - 1 :].startswith(":") and "@" in text[match.end() :]
        return (
            quote(os.environ[match[1]], safe="", errors="surrogateescape")
            if is_login
            else os.environ[match[1]]
        )

    return re.sub(r"\$\{(\w+)\}", value, text)


def _address(text: SecretStr) -> SecretStr:
    if not is_live_address(address := _from_environment(text.get_secret_value().strip(), is_address=True)):
        raise ValueError(
            "is not a camera's address, such as rtsp://... or webcam:0. For a file, use `passerby count`"
        )
    return SecretStr(address)


def _token(text: SecretStr) -> SecretStr:
    if not re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", text.get_secret_value()):
        raise ValueError(f"needs at least {SHORTEST_TOKEN} letters or digits, and no spaces")
    return text


_Secret = Annotated[
    SecretStr, AfterValidator(lambda text: SecretStr(_from_environment(text.get_secret_value())))
]
_Text = Annotated[str, AfterValidator(_from_environment)]
_Topic = Annotated[str, Field(pattern=r"^[\w.-]+(/[\w.-]+)*$", max_length=200)]
_Name = Annotated[Name, Field(max_length=100)]
_TimeOfDay = Annotated[time, BeforeValidator(lambda own: own.zfill(5) if isinstance(own, str) else str(own))]


class CameraTable(DetectionOptions):
    name: _Name
    source: Annotated[SecretStr, AfterValidator(_address)]
    scene: Path
    fps: float | None = Field(default=None, ge=1)
    source_fps: None = None
    """A live source is timed by the clock."""

    @property
    def settings(self) -> Settings:
        return self.for_tracking(1, self.fps)


class AreaLine(Table):
    camera: str
    line: str
    inward: Literal["in", "out"] = "in"
    """The line's own direction that leads into the area."""


class Area(Table):
    name: _Name
    lines: tuple[AreaLine, ...] = Field(min_length=1)
    reset: _TimeOfDay = time(4)


class Mqtt(Table):
    host: _Text = Field(min_length=1)
    port: int | None = Field(default=None, ge=1, le=65535)
    username: _Text | None = None
    password: _Secret | None = None
    tls: bool = False
    ca_file: Path | None = None
    topic: _Topic = "passerby"
    discovery: _Topic | Literal[False] = "homeassistant"


class Dashboard(Table):
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8765, ge=0, le=65535)
    token: Annotated[_Secret, AfterValidator(_token)] | None = None
    blur: bool = True


class _File(Table):
    format: Literal[1]
    database: Path
    timezone: str
    keep_events_days: float | None = Field(default=None, ge=1)
    cameras: tuple[dict[str, Any], ...] = Field(min_length=1, max_length=500)
    areas: tuple[dict[str, Any], ...] = ()
    mqtt: Mqtt | None = None
    dashboard: Dashboard | None = None


@dataclass(frozen=True)
class CameraPlan:
    table: CameraTable
    """Its scene's path is absolute."""
    scene: Scene
    detector: Detector
    digest: str


@dataclass(frozen=True)
class Site:
    database: Path
    timezone: str
    zone: tzinfo
    keep_events_days: float | None
    cameras: dict[str, CameraPlan]
    areas: dict[str, Area]
    mqtt: Mqtt | None
    dashboard: Dashboard | None


class SiteError(UsageError):
    """It has a line for each fault."""

    def __init__(self, path: Path, found: list[str], cameras: dict[str, CameraPlan]) -> None:
        super().__init__("\n".join(f"{path}: {fault.removesuffix('.')}." for fault in found))
        self.cameras = cameras
        """Those with no fault."""


def read_site(path: Path) -> Site:
    """Paths in it are relative to its folder. With a dashboard to draw it in, a scene need not exist yet."""
    found, folder, cameras, areas = (
        list[str](),
        path.absolute().parent,
        dict[str, CameraPlan](),
        dict[str, Area](),
    )
    try:
        content = read_toml(path)
    except PasserbyError as error:
        raise UsageError(str(error)) from None

    @contextmanager
    def noting(where: str) -> Iterator[None]:
        try:
            yield
        except (PasserbyError, ValidationError) as error:
            found.append(where + (faults(error) if isinstance(error, ValidationError) else str(error)))

    with noting(""):
        file = _File.model_validate(content)
        with noting("timezone: "):
            zone = parse_zone(file.timezone)
        if (mqtt := file.mqtt) and mqtt.password and not mqtt.username:
            found.append("mqtt.username: a password needs one")
        try:
            ssl.create_default_context(cafile=folder / mqtt.ca_file if mqtt and mqtt.ca_file else None)
        except OSError as error:
            found.append(f"mqtt.ca_file: is no certificate in PEM ({error.strerror})")
    for where, table in _tables(content, "camera", found):
        with noting(where):
            camera, scene = CameraTable.model_validate(table), None
            camera = camera.model_copy(update={"scene": folder / camera.scene.expanduser()})
            with noting(f"{where}scene: "):
                is_to_come = "dashboard" in content and not camera.scene.exists()
                scene = Scene() if is_to_come else read_scene(camera.scene)
                given = camera.model_dump(
                    include=camera.model_fields_set & set(DetectionOptions.model_fields)
                )
                camera = camera.model_copy(
                    update=scene.with_detection(**given).detection.model_dump(exclude={"source_fps"})
                )
            with noting(where):
                camera.settings  # noqa: B018 - it checks the heights
            with noting(f"{where}model: "):
                model = MODELS.find(
                    camera.model
                    if camera.model in MODELS.names()
                    else folder / Path(camera.model).expanduser()
                )
                loaded = _shared_model(model, model.stat().st_mtime_ns, camera.person_class)
                cameras |= {} if scene is None else {camera.name: CameraPlan(camera, scene, *loaded)}
    is_complete = not found
    for where, table in _tables(content, "area", found):
        with noting(where):
            area = Area.model_validate(table)
            areas[area.name] = area
            found += [f"{where}lines: {fault}" for fault in area_faults(area, cameras) if is_complete]
    if found:
        raise SiteError(path, found, cameras)
    mqtt = mqtt and mqtt.model_copy(update={"ca_file": mqtt.ca_file and folder / mqtt.ca_file})
    database = folder / file.database.expanduser()
    return Site(database, file.timezone, zone, file.keep_events_days, cameras, areas, mqtt, file.dashboard)


def area_faults(area: Area, cameras: dict[str, CameraPlan]) -> Iterator[str]:
    for place, own in enumerate(area.lines):
        if own.camera not in cameras:
            yield f'no camera is named "{own.camera}"'
        elif all(line.name != own.line for line in cameras[own.camera].scene.lines):
            yield f'the scene of camera "{own.camera}" has no line named "{own.line}"'
        elif any((own.camera, own.line) == (other.camera, other.line) for other in area.lines[:place]):
            yield f'line "{own.line}" of camera "{own.camera}" is there twice'


def _tables(content: dict[str, Any], noun: str, found: list[str]) -> Iterator[tuple[str, Any]]:
    """Each with how a message about it starts."""
    tables, names = content.get(f"{noun}s"), list[object]()
    for number, table in enumerate(tables if isinstance(tables, list) else (), 1):
        name = table.get("name") if isinstance(table, dict) else None
        where = f'{noun} "{name}": ' if isinstance(name, str) and name.isprintable() else f"{noun} {number}: "
        found += [f"{where}name: another {noun} has it too"] * (name is not None and name in names)
        names.append(name)
        yield where, table


@lru_cache(maxsize=32)
def _shared_model(path: Path, changed: int, classes: tuple[str | int, ...]) -> tuple[Detector, str]:
    return (detector := load(path, classes)), model_digest(detector)
