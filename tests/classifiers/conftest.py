import numpy as np
import pytest

from passerby.classifiers import Lesson
from passerby.windows import Windows


@pytest.fixture
def lesson_of():
    """Makes a lesson that mines its negatives from a fixed pool."""

    def make(positives, pool):
        rng = np.random.default_rng(0)

        def negatives(count, fooling=None, above=0.0):
            hard = pool if fooling is None else pool[fooling.score(Windows.of(pool)) > above]
            return hard[rng.permutation(len(hard))[:count]]

        return Lesson(positives, negatives, rng)

    return make
