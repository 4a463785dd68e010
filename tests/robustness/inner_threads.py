"""Threads that share a detector from its first call. `test_isolated.py` runs this with nothing compiled."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

from tests.robustness.making import NAMES, assert_same, model, one_person


@pytest.mark.parametrize("name", NAMES)
def test_racing_threads_give_the_results_of_one(name, street):
    piece = one_person(street)
    images = [piece, piece[:, ::-1], np.roll(piece, 5, axis=1), street[225:340, 600:680]]
    shared, start = model(name, piece), Barrier(len(images))

    def detect(image):
        start.wait()
        return shared.detect(image, 85, 95, threshold=0)

    with ThreadPoolExecutor(len(images)) as pool:
        together = list(pool.map(detect, 2 * images))
    alone = model(name, piece)
    expected = [alone.detect(image, 85, 95, threshold=0) for image in images]
    assert len(expected[0])
    for people, wanted in zip(together, 2 * expected, strict=True):
        assert_same(people, wanted)
