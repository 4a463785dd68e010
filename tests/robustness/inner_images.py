"""Any shape, stride, height range and region. `test_isolated.py` runs this with bounds checks on."""

import json

import numpy as np
import pytest

import passerby
from passerby import windows
from passerby.detection.explanation import explain
from passerby.detection.pyramid import Pyramid
from passerby.detection.sliding_window.scan_plan import plan_blocks
from passerby.detection.sliding_window.window import Window
from tests.robustness.making import NAMES, SEEDS, assert_same, assert_sound, model, one_person


@pytest.fixture(params=SEEDS)
def rng(request):
    """Each test, model and seed has its own stream."""
    return np.random.default_rng(list(request.node.name.encode()))


def window_of(detector):
    """For a network, what holds its smallest person."""
    return (
        detector.grid.window if hasattr(detector, "grid") else Window(width=32, height=48, person_height=40)
    )


def shapes(rng, window):
    """Tiny, thin, just around the window and its person, and any."""
    person = np.round(window.person[::-1]).astype(int)
    yield from [(1, 1), rng.integers(1, 6, 2), (rng.integers(1, 4), 301), (301, rng.integers(1, 4))]
    yield from (size + rng.integers(-2, 3, 2) for size in (person, window.size[::-1]))
    yield rng.integers(20, 160, 2)


def picture(rng, street, shape):
    if rng.random() < 0.25:  # the strongest edges there are
        return rng.choice(np.array([0, 255], np.uint8), (*shape, 3))
    top, left = 314 - shape[0] // 2, 575 - shape[1] // 2
    return street[top : top + shape[0], left : left + shape[1]].copy()


def height_range(rng, shape):
    """Around what fits, and at times above it. The range is narrow, to stay quick."""
    fits = min(shape[0], shape[1] / 0.41)
    low = max(fits * rng.choice([rng.uniform(0.6, 1), 1, 1.05], p=[0.6, 0.3, 0.1]), max(shape) / 12)
    return low, rng.choice([low, 1.25 * low, None if low > 0.8 * fits else 1.1 * low])


def _unaligned(pixels):
    return np.frombuffer(b"\0" + pixels.tobytes(), np.uint8, offset=1).reshape(pixels.shape)


VIEWS = [
    np.asfortranarray,
    _unaligned,  # and read-only
    lambda pixels: pixels[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
    lambda pixels: pixels.repeat(2, axis=0).repeat(3, axis=1)[1::2, 1::3],
    lambda pixels: np.dstack([pixels, pixels])[..., :3],
    lambda pixels: np.dstack([pixels, pixels])[..., :4],
    lambda pixels: np.broadcast_to(pixels[:1], pixels.shape),
    lambda pixels: np.broadcast_to(pixels[..., :1], pixels.shape),
    lambda pixels: pixels[..., 1],
]


def strided(rng, pixels):
    return VIEWS[rng.integers(len(VIEWS))](pixels)


def test_a_read_out_of_bounds_is_caught():
    """The control, on a real kernel. The value past the end exists, so an unchecked read would pass."""
    values, out = np.zeros(9, np.uint8)[:8], np.empty((1, 1), np.uint8)
    windows._gather(values, np.array([4]), np.array([3]), out)
    with pytest.raises(IndexError):
        windows._gather(values, np.array([4]), np.array([4]), out)


def test_it_is_caught_in_a_kernel_that_another_calls():
    pyramid = Pyramid(np.zeros((4, 4, 3), np.uint8))
    pyramid._bytes = pyramid._bytes[:64]  # without the padding that `_blend_rows` runs into
    with pytest.raises(IndexError):
        pyramid.cut(np.zeros((1, 2)), np.ones(1), np.array([[0, 0, 4, 4]]), (4, 4))


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_has_the_people_of_its_copy(view, detector, street):
    image = view(one_person(street))
    for bgr in (False, True):
        assert_same(*(detector.detect(each, threshold=0, bgr=bgr) for each in (image, image.copy("C"))))


@pytest.mark.parametrize("name", NAMES)
def test_any_image_and_height_range(name, rng, street):
    for shape in shapes(rng, window_of(model(name, street))):
        pixels, heights = picture(rng, street, shape), height_range(rng, shape)
        detector, image = model(name, pixels), strided(rng, pixels)
        people = detector.detect(image, *heights, threshold=0)
        assert_sound(people, shape)
        assert_same(people, detector.detect(image.copy("C"), *heights, threshold=0))


@pytest.mark.parametrize("name", NAMES)
def test_any_regions(name, rng, street):
    shape = tuple(rng.integers(100, 170, 2).tolist())
    pixels = picture(rng, street, shape)
    detector, pyramid = model(name, pixels), Pyramid(pixels)
    levels = detector.levels(shape, 75, 100) if hasattr(detector, "levels") else None
    for count in (0, 1, 6):
        corners, low = rng.uniform(-40, 150, (count, 2)), rng.uniform(50, 100, (count, 1))
        regions = np.hstack([corners, corners + rng.uniform(-5, 120, (count, 2)), low, 1.3 * low])
        odd = rng.random(regions.shape) < 0.15
        regions[odd] = rng.choice([np.nan, np.inf, -np.inf, 1e30, -1e30, 0], odd.sum())
        assert_sound(detector.search(pyramid, 75, 100, regions), shape)
        if levels is None:
            continue
        blocks = levels.covering(regions)
        assert (blocks >= 0).all() and (blocks[:, 3:] <= levels.counts[blocks[:, 0]]).all()
        boxes = [tuple(box) for sheet in plan_blocks(levels, blocks) for box in sheet.boxes(sheet.starts)]
        assert len(set(boxes)) == len(boxes) == (blocks[:, 3:] - blocks[:, 1:3]).prod(axis=1).sum()


@pytest.mark.parametrize("name", NAMES)
def test_any_video(name, rng, street):
    """The size changes, things move, and the clock jumps both ways."""
    piece = one_person(street)
    tiny, other = (picture(rng, street, rng.integers(*sides, 2)) for sides in ((1, 12), (60, 110)))
    detector, motion = model(name, piece), rng.choice(["auto", "on"])
    cameras = [passerby.VideoDetector(detector, 85, 90, 0, motion, track=True) for _ in range(2)]
    time, view = 0, VIEWS[rng.integers(len(VIEWS))]
    for pixels in (piece, piece, piece, tiny, tiny, other, other):
        frame = view(np.roll(pixels, rng.integers(-9, 10), axis=1))
        time += rng.choice([0.1, 0.1, 0.4, 0, -3, 1e6])
        people = cameras[0].update(frame, time)
        assert_sound(people, frame.shape)
        assert_same(people, cameras[1].update(frame.copy("C"), time))


def test_a_gate_on_frames_of_a_few_pixels(rng, detector, street):
    for shape in [(1, 1), (1, 9), (9, 1), rng.integers(2, 12, 2)]:
        camera = passerby.VideoDetector(detector, min(shape), motion="on", track=True)
        for time in range(3):
            assert_sound(camera.update(rng.integers(0, 256, (*shape, 3), np.uint8), time), shape)
        assert camera.foreground is not None


@pytest.mark.parametrize("name", NAMES)
def test_any_box_is_explained(name, rng, street):
    every = list(shapes(rng, window_of(model(name, street))))
    for shape in (every[rng.integers(4)], every[rng.integers(4, len(every))]):
        pixels = picture(rng, street, shape)
        inside, most = rng.random((2, 2)) * shape[::-1], 2 * max(shape)
        reach = rng.uniform([0.01, 2], [most, most], (2, 2)) * [[1, 1], [0.3, 1]]
        boxes = np.hstack([inside - reach.clip(max=0.99 * most), inside + reach.clip(max=0.99 * most)])
        boxes = boxes[boxes[:, 3] - boxes[:, 1] >= 4]
        detector, image, heights = model(name, pixels), strided(rng, pixels), height_range(rng, shape)
        for given in (boxes, None):
            for each in explain(detector, image, given, *heights):
                json.dumps(each.as_dict(), allow_nan=False)


@pytest.mark.parametrize(
    "pixels", [np.zeros((9, 9, 4), np.uint8), np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8)]
)
def test_only_rgb_bytes_reach_the_kernels(pixels):
    with pytest.raises(ValueError, match="uint8 pixels"):
        Pyramid(pixels)
