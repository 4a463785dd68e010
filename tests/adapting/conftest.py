from functools import partial
from itertools import islice

import numpy as np
import pytest
from PIL import Image

import passerby
from passerby.media.video import read_video
from passerby.media.writing import VideoWriter
from passerby.sample import CLIP

adapt = partial(passerby.adapt, frames=0)
"""These tests are of what needs no fine-tuning."""


@pytest.fixture(scope="session")
def film(tmp_path_factory):
    """Writes frames as a video of ten a second."""

    def write(frames, name="camera.mp4"):
        path = tmp_path_factory.mktemp("film") / name
        with VideoWriter(path) as video:
            for index, pixels in enumerate(frames):
                video.write(np.ascontiguousarray(pixels), index / 10)
        return path

    return write


@pytest.fixture(scope="session")
def walk():
    return [frame.pixels for frame in islice(read_video(CLIP), 50)]


@pytest.fixture(scope="session")
def vacant(walk):
    return np.median(walk[::2], axis=0).astype(np.uint8)


@pytest.fixture(scope="session")
def stand(street, upright):
    """Puts one of the clip's people, of any height, with their feet at a point. Returns the box too."""
    left, top, right, bottom = upright.detect(street, 70).xyxy[0]
    middle, tall = (left + right) / 2, bottom - top
    cut = Image.fromarray(street).crop(
        (middle - 0.25 * tall, top - 0.1 * tall, middle + 0.25 * tall, bottom + 0.1 * tall)
    )

    def put(pixels, x, y, height, mirrored=False):
        person, scene = cut.resize((round(0.5 * height), round(1.2 * height))), Image.fromarray(pixels)
        person = person.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirrored else person
        scene.paste(person, (round(x - 0.25 * height), round(y - 1.1 * height)))
        return np.array(scene), np.array([[x - 0.205 * height, y - height, x + 0.205 * height, y]])

    return put


@pytest.fixture(scope="session", params=["default", "upright"])
def detector(request):
    return passerby.load(request.param)


@pytest.fixture(scope="session")
def adaptation(detector):
    return adapt(detector, [CLIP])
