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
from passerby.detection.calibration import Calibration
from passerby.detection.card import Card
from passerby.detection.convnet.detector import NetworkDetector
from passerby.detection.convnet.recipe import NetworkRecipe
from passerby.detection.convnet.weights import Weights
from passerby.detection.fixtures import Fixtures
from passerby.detection.recipes import AnyRecipe, parse_recipe
from passerby.detection.site import Site
from passerby.detection.sliding_window.detector import WindowDetector
from passerby.detection.sliding_window.stage import Stage
from passerby.detection.trained import TrainedDetector
from passerby.errors import InputError
from passerby.parts import faults
from passerby.stored import Stored, checksum, under

FORMAT_VERSION = 2
"""Networks came with 2. Other models are still written as 1, which every version reads."""
HEADER_KEY = "passerby"
"""One key, because safetensors writes several in no fixed order."""
MAX_HEADER = 1 << 20
"""Characters. A bundled model's has a few thousand."""


class _Version(BaseModel):
    """All that every format has in common."""

    format: int


class _Header(_Version):
    recipe: dict[str, Any]
    card: Card
    site: Site | None = None
    checksum: int


def read_model(path: Path) -> TrainedDetector:
    """Nothing in the file is run or imported."""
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


def _restore(path: Path, header: _Header, stored: Stored) -> TrainedDetector:
    try:
        recipe = parse_recipe(header.recipe)
    except ValueError as error:
        raise InputError(f"{path}: its recipe cannot be used here: {error}") from None
    detector, tuning = _unadapted(recipe, stored, bool(header.site and header.site.tuned))
    calibration = Calibration(*stored.get("calibration", np.float64, 2).tolist())
    detector = replace(detector, calibration=calibration, card=header.card)
    if site := header.site:
        detector = detector.adapted(site, tuning, Fixtures.restore(stored.under("fixtures"), site.fixtures))
    if checksum(stored.arrays) != header.checksum:
        raise ValueError("its arrays do not match their checksum")
    return detector


def _unadapted(recipe: AnyRecipe, stored: Stored, is_tuned: bool) -> tuple[TrainedDetector, Linear | None]:
    detector: TrainedDetector
    if isinstance(recipe, NetworkRecipe):
        layers = recipe.network.layers
        detector, size = NetworkDetector(recipe, Weights.restore(layers, stored)), layers[-1].inputs
    else:
        stages = tuple(Stage.restore(stage, stored.under(i)) for i, stage in enumerate(recipe.stages))
        detector, size = WindowDetector(recipe, stages), stages[-1].descriptor.reducer.size
        stored = stored.under(len(stages) - 1)
    return detector, Linear.restore(stored.under("tuning"), size) if is_tuned else None


def as_bytes(detector: TrainedDetector) -> bytes:
    arrays = {"calibration": np.array([detector.calibration.slope, detector.calibration.midpoint])}
    arrays |= {name: np.ascontiguousarray(array) for name, array in detector.arrays().items()}
    arrays |= under("fixtures", detector.fixtures.arrays())
    header = {
        "format": detector.file_format,
        "recipe": detector.recipe.model_dump(mode="json"),
        "card": detector.card.model_dump(mode="json"),
        "checksum": checksum(arrays),
    }
    if detector.site:
        header["site"] = detector.site.model_dump(mode="json")
    return safetensors.numpy.save(arrays, {HEADER_KEY: json.dumps(header, sort_keys=True)})
