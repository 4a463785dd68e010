"""Passing frames from the thread that receives them to the one that uses them."""

import threading
from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item")

_WAKE_SECONDS = 0.5
"""On Windows, Ctrl-C does not interrupt a wait."""


class FrameBuffer(Generic[Item]):
    """Holds the newest items. Iterating gives each with its number, which counts the replaced ones too."""

    def __init__(self, size: int = 1) -> None:
        self._changed = threading.Condition()
        self._held = deque[tuple[int, Item]](maxlen=size)
        self._count = 0
        self._error: Exception | None = None
        self.closed = False

    def put(self, item: Item, *, replace: bool) -> None:
        """Replace the oldest if it is full, or wait until all are taken. The first is never replaced."""
        with self._changed:
            if not replace or self._count == 1:
                self._changed.wait_for(lambda: not self._held or self.closed)
            self._held.append((self._count, item))
            self._count += 1
            self._changed.notify_all()

    def pause(self, seconds: float) -> None:
        """Sleep, but no longer than until either side closes."""
        with self._changed:
            self._changed.wait_for(lambda: self.closed, seconds)

    def close(self, error: Exception | None = None) -> None:
        """End the iteration after the items that are held, with the error if there is one."""
        with self._changed:
            self.closed, self._error = True, error
            self._changed.notify_all()

    def __iter__(self) -> Iterator[tuple[int, Item]]:
        while True:
            with self._changed:
                while not self._held and not self.closed:
                    self._changed.wait(_WAKE_SECONDS)
                held = self._held.popleft() if self._held else None
                self._changed.notify_all()
            if held is None:
                break
            yield held
        if self._error:
            raise self._error
