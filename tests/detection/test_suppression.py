import numpy as np
import pytest

from passerby.boxes import areas, from_xywh, intersections, iou
from passerby.detection.suppression import Suppression


def naive_suppress(settings, boxes, scores):
    overlap = iou(boxes, boxes)
    cover = intersections(boxes, boxes) / np.minimum.outer(areas(boxes), areas(boxes))
    waiting, kept = list(np.argsort(-scores)), []
    while waiting:
        best = waiting[0]
        group = [
            i for i in waiting if overlap[best, i] > settings.max_iou or cover[best, i] > settings.max_cover
        ]
        voters = [i for i in group if overlap[best, i] > settings.vote_iou]
        weights = np.exp(scores[voters] / settings.vote_scale)
        kept.append([*np.average(boxes[voters], axis=0, weights=weights), scores[best]])
        waiting = [i for i in waiting if i not in group]
    return np.array(kept)


@pytest.mark.parametrize("seed", range(5))
def test_matches_naive_version(seed):
    rng = np.random.default_rng(seed)
    boxes, scores = from_xywh(rng.uniform([0, 0, 20, 40], [150, 60, 50, 120], (200, 4))), rng.normal(size=200)
    ours = np.column_stack(Suppression().apply(boxes, scores))
    np.testing.assert_allclose(ours, naive_suppress(Suppression(), boxes, scores))


def test_a_penalty_spares_a_small_person_in_front_of_a_large_one():
    boxes = from_xywh([(0, 0, 80, 200), (20, 100, 40, 100), (21, 100, 40, 100), (300, 0, 40, 100)])
    scores = np.array([5.0, 4.0, 3.5, 3.0])
    assert Suppression().apply(boxes, scores)[1].tolist() == [5, 3]
    assert Suppression(cover_penalty=2).apply(boxes, scores)[1].tolist() == [5, 3, 2]
