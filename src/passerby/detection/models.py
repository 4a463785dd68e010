"""Loading and saving a model of any kind."""

import hashlib
import os
from pathlib import Path
from typing import TypeAlias

from passerby.arguments import OneOrMore, listed
from passerby.atomic_write import atomic_write
from passerby.detection.adaptable import Adaptable
from passerby.detection.bundled import MODELS
from passerby.detection.custom import CustomDetector, FindsPeople
from passerby.detection.detector import Detector
from passerby.detection.model_file import as_bytes, read_model
from passerby.detection.onnx.detector import OnnxDetector
from passerby.detection.site import Site
from passerby.detection.trained import TrainedDetector
from passerby.errors import UsageError

DetectorLike: TypeAlias = FindsPeople | str | os.PathLike[str] | None
"""A detector, a user's own object with a `detect` method, what `load` takes, or None for the default."""


def load(model: str | os.PathLike[str] = "default", person_class: OneOrMore[str | int] = ()) -> Detector:
    """A bundled model by name, a model file, or an .onnx file.

    `person_class` gives the names or numbers of an ONNX model's classes that mean a person.
    """
    asked: list[object] = listed(person_class)
    path, classes = MODELS.find(model), list(map(str, asked))
    if is_onnx(path):
        from passerby.detection.onnx.model_file import read_onnx  # the onnx package is slow to import

        return read_onnx(path, classes)
    if classes:
        raise UsageError(f"{model}: finds only people, so leave out --class. It is for ONNX models.")
    return read_model(path)


def is_onnx(model: str | os.PathLike[str]) -> bool:
    return Path(model).suffix.lower() == ".onnx"


def as_detector(given: DetectorLike) -> Detector:
    if given is None or isinstance(given, str | os.PathLike):
        return load("default" if given is None else given)
    if isinstance(given, Detector) and getattr(given.detect, "__func__", None) is Detector.detect:
        return given
    if isinstance(given, type) or not callable(getattr(given, "detect", None)):
        raise UsageError(
            f"Expected a detector, a model's name or an object with a detect method, got {given!r:.60}."
        )
    return CustomDetector(given)


def own_model(detector: DetectorLike, purpose: str) -> TrainedDetector:
    """For what needs a model's own parameters. `purpose` completes "cannot be ..."."""
    model = as_detector(detector)
    if not isinstance(model, TrainedDetector):
        raise UsageError(
            f"{model.description}: cannot be {purpose}. That takes a bundled model or one that you trained."
        )
    return model


def site_of(detector: Detector) -> Site | None:
    """The camera that it is adapted to, if any."""
    return detector.site if isinstance(detector, Adaptable) else None


def save(detector: Detector, path: str | os.PathLike[str]) -> None:
    """Write a model file. Whatever was at `path` stays whole until the new file is."""
    content = as_bytes(as_detector(detector))
    with atomic_write(Path(path)) as temporary:
        temporary.write_bytes(content)


def model_digest(detector: Detector) -> str:
    """The SHA-256 of its file."""
    if isinstance(detector, OnnxDetector):
        return detector.graph.sha256
    return hashlib.sha256(as_bytes(detector)).hexdigest()


def model_identity(detector: Detector) -> str:
    """Differs whenever the results can. An ONNX model is more than its one file."""
    return detector.identity if isinstance(detector, OnnxDetector) else model_digest(detector)
