import numpy as np
import pytest
from scipy import ndimage

from passerby.detection.pyramid import Pyramid
from passerby.video import background as constants
from passerby.video.background import Background
from passerby.video.blobs import GAP, MIN_AREA, MIN_HEIGHT, blobs


def naive_changed(image, mean, noise, gain):
    change = abs(image - gain * mean).max(axis=2)
    light = (image.sum(axis=2) + 1) / (mean.sum(axis=2) + 1)
    edges = [
        abs(
            np.roll(image[..., 1], -1, axis)
            - image[..., 1]
            - light * (np.roll(mean[..., 1], -1, axis) - mean[..., 1])
        )
        for axis in (0, 1)
    ]
    shadow = (
        (light < gain)
        & (light > constants.SHADOW_DARKEST * gain)
        & (np.maximum(*edges) < constants.SHADOW_TEXTURE)
    )
    shadow &= abs(image - light[..., None] * mean).max(axis=2) < constants.SHADOW_TINT
    return (change > constants.MIN_CHANGE) & (change**2 > constants.SIGMAS**2 * noise) & ~shadow


def test_matches_naive_version(clip_frames):
    first, *rest = (Pyramid(pixels).halving(2) for pixels in clip_frames[:5])
    model, mean, noise, rate = (
        Background(first),
        first[..., :3].astype(float),
        0,
        1 - np.exp(-0.5 / constants.LEARN_SECONDS),
    )
    for small in rest:
        changed, gain = model.update(small, 0.5)
        assert changed.sum() > 300
        assert (changed != naive_changed(small[..., :3].astype(float), mean, noise, gain))[:-1, :-1].sum() < 5
        noise += (
            (np.minimum((small[..., 1] - mean[..., 1]) ** 2, 400) - noise) * np.where(changed, 0.03, 1) * rate
        )
        mean += ~changed[..., None] * rate * (small[..., :3] - mean)


def test_a_shadow_is_ignored_and_a_parked_thing_is_absorbed(street):
    small = Pyramid(street).halving(2).copy()
    model, later = Background(small), small.copy()
    later[60:80, 10:60] = small[60:80, 10:60] * 0.7
    later[100:120, 100:120] = (250, 10, 10, 0)
    changed, _ = model.update(later, 0.1)
    assert changed[61:79, 11:59].mean() < 0.02
    assert changed[100:120, 100:120].all()
    for _ in range(35):
        changed, _ = model.update(later, 0.1)
    assert not changed[100:120, 100:120].any()


def test_fragments_merge_and_specks_do_not_count():
    changed = np.zeros((60, 60), bool)
    changed[10:14, 21:24] = changed[16:24, 19:26] = changed[26:34, 20:25] = changed[50:52, 50:52] = True
    assert blobs(changed, 16).tolist() == [[19, 10, 26, 34]]


@pytest.mark.parametrize("seed", range(20))
def test_blobs_match_scipys_connected_components(seed):
    rng = np.random.default_rng(seed)
    changed, smallest = rng.random(rng.integers(1, 70, 2)) < rng.uniform(0.1, 0.6), rng.uniform(2, 14)
    solid = changed[:-1] & changed[1:]
    joined = solid.copy()
    for shift in range(1, round(GAP * smallest) + 1):
        joined[shift:] |= solid[:-shift]
    labels = ndimage.label(joined, np.ones((3, 3)))[0] * solid
    expected = [
        [x.start, y.start, x.stop, y.stop + 1]
        for label, (y, x) in enumerate(ndimage.find_objects(labels) if labels.size else [], 1)
        if (labels == label).sum() >= MIN_AREA * 0.41 * smallest**2
        and y.stop + 1 - y.start >= MIN_HEIGHT * smallest
    ]
    assert blobs(changed, smallest).tolist() == expected
