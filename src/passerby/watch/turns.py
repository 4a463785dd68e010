"""Sharing the cores between cameras."""

import threading
from collections import deque


class Turns:
    """A semaphore that serves in order of arrival. Python's lets a busy thread keep its turn."""

    def __init__(self, count: int) -> None:
        self._free, self._lock, self._queue = count, threading.Lock(), deque[threading.Lock]()

    def __enter__(self) -> None:
        with self._lock:
            self._free -= 1
            if self._free >= 0:
                return
            self._queue.append(own := threading.Lock())
            own.acquire()
        own.acquire()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._free += 1
            if self._queue:
                self._queue.popleft().release()
