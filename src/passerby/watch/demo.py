"""Two cameras that loop the sample clip, to try `passerby watch` with."""

import time
from collections.abc import Generator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from passerby.media.live import Live
from passerby.media.sources import LoadFrame, loaded
from passerby.media.video import Frame, read_video
from passerby.sample import CLIP
from passerby.video.scene import Line, Scene, Zone
from passerby.video.scene_file import write_scene
from passerby.watch.site_file import CameraTable

RATE = 10
SCENES = {
    "street": Scene(size=(768, 576), lines=[Line((500, 130), (500, 470), "lamp post")]),
    "mirror": Scene(
        size=(768, 576),
        lines=[Line((170, 150), (170, 500), "corner")],
        zones=[Zone([(230, 200), (560, 190), (560, 300), (230, 420)], "crossroads")],
    ),
}
SITE = """format = 1
database = "counts.db"
timezone = "UTC"
cameras = [
    { name = "street", source = "webcam:street", scene = "street.toml" },
    { name = "mirror", source = "webcam:mirror", scene = "mirror.toml" },
]
areas = [{ name = "left of the lamp post", lines = [{ camera = "street", line = "lamp post" }] }]
dashboard = { port = 0 }
"""


def write_site(folder: Path) -> Path:
    for name, scene in SCENES.items():
        write_scene(folder / f"{name}.toml", scene)
    (folder / "site.toml").write_text(SITE, "utf-8")
    return folder / "site.toml"


def looped(table: CameraTable) -> Live:
    return _Loop(Path(), Path(), table.name, label=f'camera "{table.name}"')


@dataclass(frozen=True, eq=False)
class _Loop(Live):
    """Forwards and then backwards, so that nobody jumps."""

    def _stored_frames(self) -> Generator[LoadFrame, None, None]:
        clip = [
            own.pixels[:, ::-1].copy() if self.address == "mirror" else own.pixels for own in read_video(CLIP)
        ]
        pictures, start = [*clip, *clip[-2:0:-1]], time.monotonic()
        for index in count():
            if (wait := start + index / RATE - time.monotonic()) > -1:
                time.sleep(max(wait, 0))
                yield loaded(Frame(pictures[index % len(pictures)], index, index / RATE))
