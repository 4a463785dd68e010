"""Find pedestrians in photos and video on an ordinary CPU.

>>> import passerby
>>> people = passerby.load().detect("street.jpg")
>>> for frame in passerby.stream("walk.mp4", track=True):
...     print(frame.time, frame.people.tracker_id)
>>> passerby.count("walk.mp4", passerby.Scene(lines=[passerby.Line((100, 300), (500, 300))]))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from passerby.errors import InputError, PasserbyError, UsageError

if TYPE_CHECKING:
    from passerby.adapting.adapter import adapt
    from passerby.boxes import Detections
    from passerby.detection.detector import Detector
    from passerby.detection.models import load, save
    from passerby.training.trainer import train
    from passerby.video.camera import VideoDetector
    from passerby.video.counting import Counter, count
    from passerby.video.scene import Line, Scene, Zone
    from passerby.video.streaming import stream
    from passerby.video.tracking import Tracker

__all__ = [
    "Counter",
    "Detections",
    "Detector",
    "InputError",
    "Line",
    "PasserbyError",
    "Scene",
    "Tracker",
    "UsageError",
    "VideoDetector",
    "Zone",
    "adapt",
    "count",
    "load",
    "save",
    "stream",
    "train",
]

# Imported on first use, because Numba alone takes longer to import than `passerby --help` may.
_HOMES = {
    "Counter": "video.counting",
    "Detections": "boxes",
    "Detector": "detection.detector",
    "Line": "video.scene",
    "Scene": "video.scene",
    "Tracker": "video.tracking",
    "VideoDetector": "video.camera",
    "Zone": "video.scene",
    "adapt": "adapting.adapter",
    "count": "video.counting",
    "load": "detection.models",
    "save": "detection.models",
    "stream": "video.streaming",
    "train": "training.trainer",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'passerby' has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
