import numpy as np
import pytest

from passerby.adapting.heights import NoPerspectiveError, fit_perspective
from passerby.boxes import from_centres

SHAPE = 720, 1280


def true_height(x, y):
    return 10 + 0.01 * x + 0.25 * y


def walker(rng, size=None, rows=(250, 700)):
    x, y = np.linspace(*rng.uniform(100, 1180, 2), 40), np.linspace(*rng.uniform(*rows, 2), 40)
    height = true_height(x, y) * (size or rng.normal(1, 0.05)) * rng.normal(1, 0.03, 40)
    return from_centres(np.column_stack([x, y - height / 2]), height[:, None] * [0.41, 1])


@pytest.mark.parametrize("seed", range(5))
def test_the_plane_is_found_despite_children_and_stray_boxes(seed):
    rng = np.random.default_rng(seed)
    people = [*(walker(rng) for _ in range(20)), walker(rng, 0.65), walker(rng, 1.8)]
    x, y = rng.uniform([[100], [250]], [[1180], [700]], (2, 50))
    assert fit_perspective(people, SHAPE).usual(x, y)[0] == pytest.approx(true_height(x, y), rel=0.08)


@pytest.mark.parametrize("seed", range(5))
def test_people_where_nobody_walked_are_still_scanned(seed):
    rng = np.random.default_rng(seed)
    perspective = fit_perspective([walker(rng, rows=(400, 410)) for _ in range(4)], SHAPE)
    x, y = rng.uniform([[0], [150]], [[1280], [720]], (2, 200))
    assert perspective.admits(x, y, true_height(x, y)).all()
    assert not perspective.admits(np.array(640), np.array(405), 2 * true_height(640, 405))


def test_boxes_cut_by_the_edge_are_left_out():
    rng = np.random.default_rng(0)
    whole = [walker(rng) for _ in range(5)]
    cut = [np.tile([600.0, 650, 670, 720], (40, 1))] * 10
    assert fit_perspective(whole + cut, SHAPE) == fit_perspective(whole, SHAPE)


def test_two_floors_give_no_plane():
    rng = np.random.default_rng(0)
    with pytest.raises(NoPerspectiveError, match="level ground"):
        fit_perspective([walker(rng, size) for size in (1, 0.45) * 8], SHAPE)
