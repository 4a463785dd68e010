"""Scenes as TOML files."""

import json
import os
from pathlib import Path
from typing import Any

from passerby.atomic_write import atomic_write
from passerby.detection.bundled import MODELS
from passerby.errors import InputError, UsageError
from passerby.text.documents import read_toml
from passerby.video.scene import Scene

FORMAT = 2
"""It adds `detection` and `directions`. A scene with neither is written in format 1."""


def read_scene(path: str | os.PathLike[str]) -> Scene:
    """A model file that it names is looked for from the scene file's folder."""
    try:
        table = read_toml(Path(path))
    except InputError as error:
        raise UsageError(str(error)) from None
    version = table.pop("format", None)
    if version is None:
        raise UsageError(f"{path}: format: missing. Start the file with: format = {FORMAT}")
    if not isinstance(version, int | float) or abs(version) > 1000:
        raise UsageError(f"{path}: format: is not a version number. Write: format = {FORMAT}")
    if version not in (1, FORMAT):
        raise UsageError(f"{path}: format: {version} is not 1 or {FORMAT}, the ones known. Upgrade passerby.")
    if "size" not in table:
        raise UsageError(f"{path}: size: missing. Give the frame's, as: size = [width, height]")
    try:
        scene = Scene(**table)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    if (model := scene.detection.model) in MODELS.names():
        return scene
    return _with_model(scene, os.path.abspath(Path(path).parent / os.path.expanduser(model)))  # noqa: PTH100, PTH111


def write_scene(path: str | os.PathLike[str], scene: Scene) -> None:
    if scene.size is None:
        raise UsageError(f"{path}: a scene file needs the frame's size. Name the video as an input.")
    text = f"size = {list(scene.size)}\n"
    if (model := Path(scene.detection.model)).is_absolute() and model.is_relative_to(
        folder := Path(path).absolute().parent
    ):
        scene = _with_model(scene, model.relative_to(folder).as_posix())
    options = scene.as_table().get("detection", {})
    text = f"format = {FORMAT if options or any(line.directions for line in scene.lines) else 1}\n{text}"
    text += "" if scene.anchor == "feet" else f'anchor = "{scene.anchor}"\n'
    for key, shapes in (("lines", scene.lines), ("zones", scene.zones), ("ignore", scene.ignore)):
        for shape in shapes:
            points = [[int(value) if value.is_integer() else value for value in xy] for xy in shape.points]
            text += f"\n[[{key}]]\n" + _entries(
                {"name": shape.name, "points": points, "directions": getattr(shape, "directions", None)}
            )
    text += f"\n[detection]\n{_entries(options)}" if options else ""
    with atomic_write(Path(path)) as temporary:
        temporary.write_text(text, encoding="utf-8")


def _with_model(scene: Scene, model: str) -> Scene:
    return scene.with_detection(model=model, person_class=scene.detection.person_class)


def _entries(table: dict[str, Any]) -> str:
    """Printable strings, numbers and their lists are spelt alike in JSON and TOML."""
    return "".join(
        f"{key} = {json.dumps(own, ensure_ascii=False)}\n" for key, own in table.items() if own is not None
    )
