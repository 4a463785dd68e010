import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import passerby
from passerby.boxes import iou
from passerby.detection.bundled import MODELS
from passerby.detection.calibration import Calibration
from passerby.evaluation import curve, detect_dataset
from passerby.labels import load_dataset


def assert_same(first, second):
    np.testing.assert_array_equal(first.xyxy, second.xyxy)
    np.testing.assert_array_equal(first.confidence, second.confidence)


def test_finds_what_moves_in_the_clip(detector, clip_frames):
    """The camera is fixed, so the people are what differs from the median frame."""
    background = np.median(clip_frames, axis=0)
    shares = []
    for pixels in clip_frames:
        moving = abs(pixels - background).max(axis=2) > 30
        people = detector.detect(pixels)
        assert (np.diff(people.confidence) < 0).all()
        shares += [moving[y1:y2, x1:x2].mean() for x1, y1, x2, y2 in people.xyxy.astype(int)]
    assert len(shares) >= 4 * len(clip_frames)
    assert np.mean(np.array(shares) > 0.2) > 0.9


def test_every_form_of_an_image_gives_the_same_boxes(detector, street, tmp_path):
    Image.fromarray(street).save(tmp_path / "a.png")
    expected = detector.detect(street)
    for image in (
        tmp_path / "a.png",
        str(tmp_path / "a.png"),
        Image.fromarray(street),
        np.asfortranarray(street),
    ):
        assert_same(detector.detect(image), expected)
    assert_same(detector.detect(street[..., ::-1], bgr=True), expected)


def test_a_threshold_only_filters(detector, street):
    everyone = detector.detect(street, threshold=0)
    assert len(everyone) > len(detector.detect(street))
    assert_same(detector.detect(street), everyone[everyone.confidence >= 0.5])


def test_boxes_follow_the_image_when_it_is_enlarged(detector, street):
    small = detector.detect(street, min_height=60)[:3]
    large = detector.detect(Image.fromarray(street).resize((2304, 1728)), min_height=180)
    assert (iou(3 * small.xyxy, large.xyxy).max(axis=1) > 0.8).all()


def test_heights_bound_the_search(detector, street):
    width, height = detector.detect(street, min_height=120, max_height=200, threshold=0).xywh[:, 2:].T
    assert len(height) and ((np.maximum(width, height) > 90) & (height < 260)).all()
    assert detector.height_range((2160, 3840)) == (108, 2160)
    assert detector.height_range((480, 640), max_height=30) == (30, 30)


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 1), (49, 500), (500, 15), (50, 21)])
def test_an_image_too_small_for_a_person_has_nobody(detector, street, shape):
    people = detector.detect(np.resize(street, (*shape, 3)))
    assert len(people) == 0
    assert people.xywh.shape == (0, 4)


@pytest.mark.parametrize(
    "options",
    [{"min_height": 0}, {"min_height": np.nan}, {"min_height": 90, "max_height": 80}, {"threshold": 50}],
)
def test_wrong_options_are_refused(detector, street, options):
    with pytest.raises(passerby.UsageError):
        detector.detect(street, **options)


def test_a_pyramid_past_the_limit_is_refused(detector, street):
    with pytest.raises(passerby.InputError, match="Raise the minimum height"):
        detector.detect(street, min_height=1)


def test_threads_and_copies_agree(detector, clip_frames):
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(pickle.loads(pickle.dumps(detector)).detect, clip_frames))
    for pixels, people in zip(clip_frames, together, strict=True):
        assert_same(detector.detect(pixels), people)


def test_confidence_rises_strictly_and_never_saturates():
    confidence = Calibration(2.0, 3.0)(np.linspace(-997, 1003, 2001))
    assert (np.diff(confidence) > 0).all()
    assert confidence[0] > 0
    assert confidence[-1] < 1
    assert confidence[1000:1002] == pytest.approx([0.5, 1 / (1 + np.exp(-2))])


@pytest.mark.parametrize(("model", "lamr"), [("default", 12.2), ("upright", 14.6), ("channels", 16.3)])
def test_bundled_models_keep_their_published_accuracy(shared, model, lamr):
    samples = load_dataset(shared / "data/inria-test").samples
    assert 100 * curve(samples, detect_dataset(passerby.load(model), samples, 100)).lamr == pytest.approx(
        lamr, abs=0.5
    )


@pytest.mark.parametrize("model", MODELS.names())
def test_every_bundled_model_finds_the_people_in_the_clip(detector, street, model):
    piece = street[100:400, 100:700]
    expected, found = (
        detector.detect(piece, 65, 130),
        passerby.load(model).detect(piece, 65, 130, threshold=0),
    )
    assert len(expected) >= 3
    assert (iou(expected.xyxy, found[:10].xyxy).max(axis=1) > 0.5).mean() >= 0.75
