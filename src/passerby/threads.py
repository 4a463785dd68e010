"""How many threads to use, and pools that keep their results in order and their memory bounded."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from passerby.errors import UsageError

Item = TypeVar("Item")
Value = TypeVar("Value")

_AHEAD = 2
"""Items in hand for each thread: one being worked on, and one so that it never waits for the reader."""


class _OneBlasThread:
    """Keeps NumPy's BLAS on one thread while any caller is inside, and then puts back what was set.

    Its other threads would spin between our small products. The setting may be the whole process's, so never
    hold this across a `yield`.
    """

    def __init__(self) -> None:
        self._lock, self._own = threading.Lock(), threading.local()
        self._inside, self._shared = 0, list[tuple[Any, int]]()

    @cached_property
    def _libraries(self) -> list[tuple[Any, bool]]:
        """Each, and whether its setting is a thread's own. Looking them up takes milliseconds."""
        found = ThreadpoolController().select(user_api="blas").lib_controllers
        return [
            (each, each.internal_api == "mkl" or getattr(each, "threading_layer", "") == "openmp")
            for each in found
        ]

    def __enter__(self) -> None:
        own = list[tuple[Any, int]]()
        self._own.__dict__.setdefault("levels", []).append(own)
        with self._lock:
            self._inside += 1
            for library, is_per_thread in self._libraries:
                if (count := library.num_threads) != 1:
                    (own if is_per_thread else self._shared).append((library, count))
                    _set_threads(library, 1)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            before = self._own.levels.pop()
            if not self._inside:
                before, self._shared = before + self._shared, []
            for library, count in before:
                _set_threads(library, count)


def _set_threads(library: Any, count: int) -> None:
    library.set_num_threads(count)
    if library.internal_api == "openblas":
        library.clear_controlling_thread()  # or threadpoolctl would ignore every other thread from now on


one_blas_thread = _OneBlasThread()


def thread_count(threads: int | None) -> int:
    """By default one for each core that the process may use, within its container's CPU quota."""
    if threads is None:
        from joblib import cpu_count  # slow to import

        return int(cpu_count())
    if threads < 1:
        raise UsageError(f"The number of threads must be at least 1, not {threads}.")
    return threads


def ordered_map(
    function: Callable[[Item], Value], items: Iterable[Item], threads: int | None = None
) -> Generator[Value, None, None]:
    """Like `map`, on `threads` threads (by default one a core), reading only a few items ahead.

    `items` is read on the caller's thread. An error, whether from `function` or from `items`, is
    raised after the results that precede it.
    """
    count = thread_count(threads)
    yield from map(function, items) if count == 1 else _pooled(function, items, count)


def read_ahead(items: Iterator[Item], threads: int | None = None) -> Generator[Item, None, None]:
    """The items, each fetched on a second thread while the caller works on the last, if it may use two."""
    if thread_count(threads) == 1:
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
