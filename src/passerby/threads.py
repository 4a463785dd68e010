"""A thread pool that keeps its results in order and its memory bounded."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice
from typing import TypeVar

from threadpoolctl import threadpool_limits

from passerby.errors import UsageError

Item = TypeVar("Item")
Value = TypeVar("Value")

_AHEAD = 2
"""Items in hand for each thread: one being worked on, and one so that it never waits for the reader."""


class _OneBlasThread:
    """Keeps BLAS on one thread while any caller is inside. Nested and overlapping uses cost nothing."""

    def __init__(self) -> None:
        self._lock, self._inside, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit.enter_context(threadpool_limits(limits=1, user_api="blas"))
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.close()


one_blas_thread = _OneBlasThread()


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ordered_map(
    function: Callable[[Item], Value], items: Iterable[Item], threads: int | None = None
) -> Generator[Value, None, None]:
    """Like `map`, on `threads` threads (by default one a core), reading only a few items ahead.

    `items` is read on the caller's thread. An error, whether from `function` or from `items`, is
    raised after the results that precede it. BLAS stays on one thread meanwhile.
    """
    if threads is not None and threads < 1:
        raise UsageError(f"The number of threads must be at least 1, not {threads}.")
    threads = threads or usable_cores()
    with one_blas_thread:
        yield from map(function, items) if threads == 1 else _pooled(function, items, threads)


def read_ahead(items: Iterator[Item], threads: int | None = None) -> Generator[Item, None, None]:
    """The items, each fetched on a second thread while the caller works on the last, if it may use two."""
    with one_blas_thread:
        if (threads or usable_cores()) == 1:
            yield from items
            return
        with ThreadPoolExecutor(1, thread_name_prefix="passerby") as pool:
            coming = pool.submit(list, islice(items, 1))
            while fetched := coming.result():
                coming = pool.submit(list, islice(items, 1))
                yield fetched[0]


def _pooled(
    function: Callable[[Item], Value], items: Iterable[Item], threads: int
) -> Generator[Value, None, None]:
    pool = ThreadPoolExecutor(threads, thread_name_prefix="passerby")

    def submissions() -> Generator[Future[Value], None, None]:
        try:
            for item in items:
                yield pool.submit(function, item)
        except Exception as error:
            failed: Future[Value] = Future()
            failed.set_exception(error)
            yield failed

    pending: deque[Future[Value]] = deque()
    try:
        for future in submissions():
            pending.append(future)
            if len(pending) > _AHEAD * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
