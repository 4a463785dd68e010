import threading
from itertools import count

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from passerby.threads import ordered_map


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


def test_blas_stays_on_one_thread():
    def blas_threads(matrix):
        np.linalg.inv(matrix)
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    assert next(ordered_map(blas_threads, [np.eye(2)], 2)) <= {1}
