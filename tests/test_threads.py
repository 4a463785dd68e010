import threading
from itertools import count, islice
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import passerby
from passerby.classifiers.network import Net
from passerby.sample import CLIP
from passerby.threads import ordered_map, thread_count
from tests.detection.graphs import save_model


def test_results_keep_their_order_when_later_work_ends_first():
    second_done = threading.Event()

    def work(number):
        if number == 0:
            assert second_done.wait(30)
        second_done.set()
        return number

    assert list(ordered_map(work, range(20), 2)) == list(range(20))


@pytest.mark.parametrize("threads", [1, 3])
def test_only_a_few_items_are_read_ahead_and_closing_ends_the_threads(threads):
    items, before = count(), threading.active_count()
    results = ordered_map(str, items, threads)
    assert next(results) == "0"
    results.close()
    assert next(items) <= 2 * threads + 1 and threading.active_count() == before


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("failing", ["function", "items"])
def test_an_error_comes_after_the_results_before_it(threads, failing):
    texts = ["1", "2", "three", "4"]
    function, items = (int, texts) if failing == "function" else (abs, map(int, texts))
    results = ordered_map(function, items, threads)
    assert [next(results), next(results)] == [1, 2]
    with pytest.raises(ValueError, match="three"):
        next(results)


def blas_threads():
    return {
        pool["num_threads"]
        for pool in threadpool_info()
        if pool["user_api"] == "blas" and "numpy" in pool["filepath"]
    }


def test_a_search_has_one_blas_thread_and_the_caller_keeps_their_own(monkeypatch):
    inside, score = set(), Net.score
    monkeypatch.setattr(Net, "score", lambda *arguments: inside.update(blas_threads()) or score(*arguments))
    with threadpool_limits(2):
        if blas_threads() != {2}:
            pytest.skip("this NumPy's BLAS has no setting for its threads")
        for _ in islice(passerby.stream(CLIP, "upright", threads=1), 2):
            assert blas_threads() == {2}
    before = blas_threads()
    assert len(list(passerby.stream(CLIP, "upright", min_height=90, motion="off", threads=3))) == 50
    assert inside == {1} and blas_threads() == before


@pytest.mark.skipif(
    not Path("/proc/self/task").is_dir(), reason="counts the process's threads as Linux lists them"
)
def test_one_thread_starts_no_other_whatever_the_model(tmp_path):
    list(islice(passerby.stream(CLIP, save_model(tmp_path, "yolox"), threads=1), 1))  # loads the libraries
    before = set(Path("/proc/self/task").iterdir())
    for model in ("default", save_model(tmp_path, "v8")):
        for _ in islice(passerby.stream(CLIP, model, track=True, threads=1), 3):
            assert set(Path("/proc/self/task").iterdir()) <= before


def test_the_default_count_is_within_the_containers_quota(monkeypatch):
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda *_: 1)
    assert thread_count(None) == 1
