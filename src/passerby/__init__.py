"""Find pedestrians in photos and video on an ordinary CPU.

>>> import passerby
>>> people = passerby.load().detect("street.jpg")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from passerby.errors import InputError, PasserbyError, UsageError

if TYPE_CHECKING:
    from passerby.adapting.adapter import adapt
    from passerby.boxes import Detections
    from passerby.detection.detector import Detector
    from passerby.detection.sliding_window.model_file import load, save
    from passerby.training.trainer import train
    from passerby.video.camera import VideoDetector

__all__ = [
    "Detections",
    "Detector",
    "InputError",
    "PasserbyError",
    "UsageError",
    "VideoDetector",
    "adapt",
    "load",
    "save",
    "train",
]

# Imported on first use, because Numba alone takes longer to import than `passerby --help` may.
_HOMES = {
    "Detections": "passerby.boxes",
    "Detector": "passerby.detection.detector",
    "VideoDetector": "passerby.video.camera",
    "adapt": "passerby.adapting.adapter",
    "load": "passerby.detection.sliding_window.model_file",
    "save": "passerby.detection.sliding_window.model_file",
    "train": "passerby.training.trainer",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'passerby' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
