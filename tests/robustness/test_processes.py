import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from tests.robustness.making import NAMES, assert_same, model, one_person


def test_every_model_pickles_into_a_spawned_process(street):
    piece = one_person(street)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for name in NAMES:
            detector = model(name, piece)
            expected = detector.detect(piece, threshold=0)
            assert len(expected)
            for each in (model(name, piece), detector):  # before and after it has cached anything
                assert_same(pool.submit(each.detect, piece, threshold=0).result(), expected)
