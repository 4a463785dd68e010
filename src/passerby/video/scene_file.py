"""Scenes as TOML files."""

import json
import os
from pathlib import Path

from passerby.atomic_write import atomic_write
from passerby.errors import InputError, UsageError
from passerby.text.documents import read_toml
from passerby.video.scene import Scene

FORMAT = 1


def read_scene(path: str | os.PathLike[str]) -> Scene:
    try:
        table = read_toml(Path(path))
    except InputError as error:
        raise UsageError(str(error)) from None
    version = table.pop("format", None)
    if version is None:
        raise UsageError(f"{path}: format: missing. Start the file with: format = {FORMAT}")
    if not isinstance(version, int | float) or abs(version) > 1000:
        raise UsageError(f"{path}: format: is not a version number. Write: format = {FORMAT}")
    if version != FORMAT:
        raise UsageError(f"{path}: format: {version} is not {FORMAT}, the one known. Upgrade passerby.")
    if "size" not in table:
        raise UsageError(f"{path}: size: missing. Give the frame's, as: size = [width, height]")
    try:
        return Scene(**table)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def write_scene(path: str | os.PathLike[str], scene: Scene) -> None:
    if scene.size is None:
        raise UsageError(f"{path}: a scene file needs the frame's size. Name the video as an input.")
    text = f"format = {FORMAT}\nsize = {list(scene.size)}\n"
    text += "" if scene.anchor == "feet" else f'anchor = "{scene.anchor}"\n'
    for key, shapes in (("lines", scene.lines), ("zones", scene.zones), ("ignore", scene.ignore)):
        for shape in shapes:
            # Printable strings and lists of numbers are spelt alike in JSON and TOML.
            name = json.dumps(shape.name, ensure_ascii=False)
            points = [[int(value) if value.is_integer() else value for value in xy] for xy in shape.points]
            text += f"\n[[{key}]]\nname = {name}\npoints = {points}\n"
    with atomic_write(Path(path)) as temporary:
        temporary.write_text(text, encoding="utf-8")
