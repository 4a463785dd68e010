"""A model on disk: one safetensors file, with the recipe and the card as JSON in its header."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel, ValidationError

from passerby.classifiers.linear import Linear
from passerby.detection.adaptable import Adaptable, AdaptedDetector
from passerby.detection.calibration import Calibration
from passerby.detection.card import Card
from passerby.detection.convnet.detector import NetworkDetector
from passerby.detection.convnet.recipe import NetworkRecipe
from passerby.detection.convnet.weights import Weights
from passerby.detection.detector import Detector
from passerby.detection.fixtures import Fixtures
from passerby.detection.onnx.detector import OnnxDetector
from passerby.detection.recipes import parse_recipe
from passerby.detection.site import Site
from passerby.detection.sliding_window.detector import WindowDetector
from passerby.detection.sliding_window.stage import Stage
from passerby.detection.trained import TrainedDetector
from passerby.errors import InputError, UsageError
from passerby.parts import faults
from passerby.stored import Stored, checksum, under

FORMAT_VERSION = 2
"""It holds networks and fingerprints. A model with neither is written as 1, which every version reads."""
HEADER_KEY = "passerby"
"""One key, because safetensors writes several in no fixed order."""
MAX_HEADER = 1 << 20
"""Characters. A bundled model's has a few thousand."""


class _Version(BaseModel):
    """All that every format has in common."""

    format: int


class _Foreign(BaseModel):
    """An adapted ONNX model, whose graph is one of the arrays."""

    name: str
    sha256: str
    metadata: dict[str, str]
    names: dict[int, str]
    classes: list[int]


class _Header(_Version):
    recipe: dict[str, Any]
    card: Card
    onnx: _Foreign | None = None
    """If it is there, the recipe and the card are empty."""
    site: Site | None = None
    checksum: int


def read_model(path: Path) -> Adaptable:
    """Nothing in the file is imported, and only an adapted ONNX model has a graph to run."""
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header = (file.metadata() or {}).get(HEADER_KEY)
            if header is None:
                raise InputError(f"{path}: a safetensors file, but not a passerby model.")
            return _restore(path, _parse_header(path, header), _read_arrays(file))
    except InputError:
        raise
    except (safetensors.SafetensorError, OSError, ValueError, TypeError, KeyError) as error:
        cause = faults(error) if isinstance(error, ValidationError) else error
        raise InputError(f"{path}: damaged, or not a passerby model ({cause}).") from None


def _parse_header(path: Path, text: str) -> _Header:
    if len(text) > MAX_HEADER:
        raise ValueError(f"its header is over {MAX_HEADER >> 20} MB")
    version = _Version.model_validate_json(text).format  # unlike `json`, this parser bounds the nesting
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: model format {version} is newer than this passerby reads ({FORMAT_VERSION}). "
            "Upgrade passerby."
        )
    return _Header.model_validate_json(text)


def _read_arrays(file: Any) -> Stored:
    arrays = {}
    for name in file.keys():  # noqa: SIM118
        try:
            arrays[name] = file.get_tensor(name)
        except (AttributeError, TypeError):
            raise ValueError(f"the array {name} is of a type that NumPy lacks") from None
    return Stored(arrays)


def _restore(path: Path, header: _Header, stored: Stored) -> Adaptable:
    site = header.site
    detector, tuning = (
        (_foreign(path, header.onnx, stored), None) if header.onnx else _own(path, header, stored)
    )
    if site:
        detector = detector.adapted(site, tuning, Fixtures.restore(stored.under("fixtures"), site.fixtures))
    if checksum(stored.arrays) != header.checksum:
        raise ValueError("its arrays do not match their checksum")
    return detector


def _own(path: Path, header: _Header, stored: Stored) -> tuple[Adaptable, Linear | None]:
    try:
        recipe = parse_recipe(header.recipe)
    except ValueError as error:
        raise InputError(f"{path}: its recipe cannot be used here: {error}") from None
    detector: TrainedDetector
    site, last = header.site, stored
    if isinstance(recipe, NetworkRecipe):
        layers = recipe.network.layers
        taught = Weights.restore(layers, stored.under("taught")) if site and site.teaching else None
        detector, size = (
            NetworkDetector(recipe, Weights.restore(layers, stored), taught=taught),
            layers[-1].inputs,
        )
    else:
        stages = tuple(Stage.restore(stage, stored.under(i)) for i, stage in enumerate(recipe.stages))
        detector, size = WindowDetector(recipe, stages), stages[-1].descriptor.reducer.size
        last = stored.under(len(stages) - 1)
    tuning = Linear.restore(last.under("tuning"), size) if site and site.tuned else None
    calibration = Calibration(*stored.get("calibration", np.float64, 2).tolist())
    return replace(detector, calibration=calibration, card=header.card), tuning


def _foreign(path: Path, facts: _Foreign, stored: Stored) -> Adaptable:
    from passerby.detection.onnx.graph import Graph, checked_content  # the onnx package is slow to import
    from passerby.detection.onnx.model_file import from_graph

    content = checked_content(stored.arrays["graph"].tobytes())
    graph = Graph(content, facts.sha256, facts.metadata, facts.names)
    return AdaptedDetector(
        replace(from_graph(path, graph, list(map(str, facts.classes))), path=Path(facts.name))
    )


def as_bytes(detector: Detector) -> bytes:
    header: dict[str, Any] = {"format": FORMAT_VERSION, "recipe": {}, "card": {}}
    if isinstance(detector, TrainedDetector):
        arrays = {"calibration": np.array([detector.calibration.slope, detector.calibration.midpoint])}
        arrays |= {name: np.ascontiguousarray(array) for name, array in detector.arrays().items()}
        header = {
            "format": format_of(detector),
            "recipe": detector.recipe.model_dump(mode="json"),
            "card": detector.card.model_dump(mode="json"),
        }
    elif isinstance(detector, AdaptedDetector) and isinstance(base := detector.base, OnnxDetector):
        graph = base.graph
        arrays = {"graph": np.frombuffer(graph.content, np.uint8)}
        header["onnx"] = _Foreign(
            name=base.path.name,
            sha256=graph.sha256,
            metadata=graph.metadata,
            names=graph.names,
            classes=base.people.tolist(),
        ).model_dump(mode="json")
    else:
        raise UsageError(
            f"{detector.description}: cannot be saved. "
            "That takes a bundled model, one that you trained, or an adapted ONNX model."
        )
    arrays |= under("fixtures", detector.fixtures.arrays())
    if site := detector.site:
        header["site"] = site.model_dump(mode="json", exclude=None if site.view else {"view", "teaching"})
    header["checksum"] = checksum(arrays)
    return safetensors.numpy.save(arrays, {HEADER_KEY: json.dumps(header, sort_keys=True)})


def format_of(detector: TrainedDetector) -> int:
    return FORMAT_VERSION if detector.site and detector.site.view else detector.file_format
