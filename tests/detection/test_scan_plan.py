import numpy as np
import pytest

from passerby.boxes import centres, heights
from passerby.detection.pyramid import Pyramid
from passerby.detection.sliding_window.descriptor import Descriptor
from passerby.detection.sliding_window.grid import Grid
from passerby.detection.sliding_window.scan_plan import MAX_HEIGHT, MAX_WIDTH, plan
from passerby.detection.sliding_window.window import Window
from passerby.features import Channels
from passerby.reduction import Reducer, Shape

WINDOW = Window(width=32, height=64, person_height=50)


@pytest.mark.parametrize("stride", [2, 4, 8])
@pytest.mark.parametrize(("height", "width"), [(60, 30), (130, 2500), (1700, 90)])
def test_each_scale_is_an_even_grid_over_the_whole_image(stride, height, width):
    sheets = plan(Grid(WINDOW, 4, 12, stride, 1.2), height, width, 45, 60)
    boxes = np.vstack([sheet.boxes(sheet.starts) for sheet in sheets])
    assert len(boxes) == Grid(WINDOW, 4, 12, stride, 1.2).levels((height, width), 45, 60).windows
    assert all(sheet.shape[0] <= MAX_HEIGHT and sheet.shape[1] <= MAX_WIDTH for sheet in sheets)
    for person in (45, 54):
        level = boxes[np.isclose(heights(boxes), person)]
        xs, ys = (np.unique(axis.round(6)) for axis in centres(level).T)
        assert len(level) == len(xs) * len(ys)
        np.testing.assert_allclose(np.r_[np.diff(xs), np.diff(ys)], stride * person / 50, atol=1e-5)
        slack = stride * person / 50 / 2
        assert (level[:, :2].min(axis=0) <= slack).all()
        assert (level[:, 2:].max(axis=0) >= np.array([width, height]) - slack).all()


def test_a_window_has_the_same_vector_in_a_scan_as_in_training(street):
    descriptor, pyramid = (
        Descriptor(WINDOW, Channels(), Reducer(Shape(Channels().layout(64, 32), Channels().groups))),
        Pyramid(street),
    )
    for sheet in plan(Grid(WINDOW, 4, descriptor.margin, 2, 1.3), 576, 768, 47, 500):
        starts = sheet.starts[:: len(sheet.starts) // 70]
        scanned = descriptor.windows(
            pyramid.cut(sheet.corners, sheet.steps, sheet.places, sheet.shape), starts
        )
        cropped = descriptor.describe(pyramid, sheet.boxes(starts))
        assert (scanned.vectors() != cropped).mean() < 1e-4
