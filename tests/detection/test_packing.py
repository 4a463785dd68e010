import numpy as np
import pytest

from passerby.detection.packing import merged, pack


def painted(rectangles, shape):
    """How many of the rectangles cover each pixel."""
    counts = np.zeros(shape, int)
    for left, top, right, bottom in rectangles:
        counts[top:bottom, left:right] += 1
    return counts


@pytest.mark.parametrize("seed", range(10))
def test_merged_rectangles_cover_all_and_nothing_twice(seed):
    rng = np.random.default_rng(seed)
    corners = rng.integers(0, 80, (12, 2))
    given = np.column_stack([rng.integers(2, size=12), corners, corners + rng.integers(0, 20, (12, 2))])
    joined = merged(given, 2, 3)
    for group in (0, 1):
        before, after = (painted(each[each[:, 0] == group, 1:], (100, 100)) for each in (given, joined))
        assert after.max() <= 1 and after[before > 0].all() and after.mean() < 0.5


@pytest.mark.parametrize("seed", range(10))
def test_each_patch_gets_one_place_of_its_own(seed):
    sizes = np.random.default_rng(seed).integers(1, 60, (40, 2))
    sizes, seen = sizes[np.argsort(-sizes[:, 1])], []
    sheets = list(pack(sizes, 100, 150))
    for rows, places, bottom in sheets:
        counts = painted(np.hstack([places[:, :2], places[:, :2] + places[:, 2:]]), (bottom, 100))
        assert bottom <= 150 and counts.max() == 1 and counts.sum() == sizes[rows].prod(axis=1).sum()
        seen += rows.tolist()
    assert sorted(seen) == list(range(40))
    assert sizes.prod(axis=1).sum() > 0.7 * 100 * sum(bottom for *_, bottom in sheets)


def test_a_patch_that_fits_no_sheet_is_an_error():
    with pytest.raises(ValueError, match="larger"):
        list(pack(np.array([[9, 9], [101, 5]]), 100, 100))
