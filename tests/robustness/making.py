"""Models and images for the property tests."""

import json
import os

import numpy as np
import safetensors.numpy

import passerby
from passerby.boxes import as_boxes
from passerby.classifiers.linear import Linear
from passerby.detection.bundled import MODELS
from passerby.detection.fixtures import Fixtures
from passerby.detection.model_file import HEADER_KEY, as_bytes
from passerby.detection.perspective import Perspective
from passerby.detection.pyramid import Pyramid
from passerby.detection.site import Site
from passerby.stored import checksum

SEEDS = range(int(os.environ.get("PASSERBY_SEEDS", 2)))
NAMES = [*MODELS.names(), "adapted", "adapted default"]


def one_person(street):
    """A small piece of the clip's first frame, whose person is about 90 pixels tall."""
    return street[258:370, 540:610]


def model(name, pixels):
    """A fresh bundled model, or `upright` or the default with all that adapting to these pixels can add."""
    if not name.startswith("adapted"):
        return passerby.load(name)
    base, (height, width) = passerby.load("upright" if name == "adapted" else "default"), pixels.shape[:2]
    ground = Perspective(
        plane=(0.65 * height, 0, 0.15),
        doubt=((0.1 * height, 0, 0), (0, 0.01, 0), (0, 0, 0.01)),
        spared=((width / 2, height / 2, height / 3),),
    )
    site = Site(size=(width, height), scale_step=1.19, thin=0.45, perspective=ground)
    weights = np.random.default_rng(0).normal(
        0, 0.01, base.describe(Pyramid(pixels), as_boxes(), 50).shape[1]
    )
    boxes = np.array([[0, 0, 0.4, 0.7], [0.6, 0.4, 1.2, 1.1]]) * [width, height, width, height]
    fixtures = Fixtures().with_more(Pyramid(pixels), boxes)
    return base.adapted(site, Linear(weights.astype(np.float32), 0.1), fixtures)


def taken_apart(detector):
    """The arrays and the header of its model file."""
    content = as_bytes(detector)
    length = int.from_bytes(content[:8], "little")
    header = json.loads(json.loads(content[8 : 8 + length])["__metadata__"][HEADER_KEY])
    return {name: array.copy() for name, array in safetensors.numpy.load(content).items()}, header


def put_together(path, arrays, header):
    """A model file whose checksum fits, so that only the real checks can refuse it."""
    text = header if isinstance(header, str) else json.dumps(header | {"checksum": checksum(arrays)})
    safetensors.numpy.save_file(arrays, path, {HEADER_KEY: text})
    return path


def assert_same(first, second):
    np.testing.assert_array_equal(first.xyxy, second.xyxy)
    np.testing.assert_array_equal(first.confidence, second.confidence)
    np.testing.assert_array_equal(first.tracker_id, second.tracker_id)


def assert_sound(people, shape):
    """Every comparison here fails on a NaN."""
    assert (people.xyxy[:, :2] >= 0).all() and (people.xywh[:, 2:] >= 0).all()
    assert (people.xyxy[:, 2:] <= (shape[1], shape[0])).all()
    assert ((people.confidence > 0) & (people.confidence < 1)).all()
