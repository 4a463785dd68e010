"""Passing frames from the thread that receives them to the one that uses them."""

import threading
from collections.abc import Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item")

_WAKE_SECONDS = 0.5
"""On Windows, Ctrl-C does not interrupt a wait."""


class FrameBuffer(Generic[Item]):
    """Holds one item. Iterating gives each with its number, which counts the replaced ones too."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._held: tuple[int, Item] | None = None
        self._count = 0
        self._error: Exception | None = None
        self.closed = False

    def put(self, item: Item, *, replace: bool) -> None:
        """Replace the item that is held, or wait until it is taken. The very first is never replaced."""
        with self._changed:
            if not replace or self._count == 1:
                self._changed.wait_for(lambda: self._held is None or self.closed)
            self._held = self._count, item
            self._count += 1
            self._changed.notify_all()

    def pause(self, seconds: float) -> None:
        """Sleep, but no longer than until either side closes."""
        with self._changed:
            self._changed.wait_for(lambda: self.closed, seconds)

    def close(self, error: Exception | None = None) -> None:
        """End the iteration after the item that is held, with the error if there is one."""
        with self._changed:
            self.closed, self._error = True, error
            self._changed.notify_all()

    def __iter__(self) -> Iterator[tuple[int, Item]]:
        while True:
            with self._changed:
                while self._held is None and not self.closed:
                    self._changed.wait(_WAKE_SECONDS)
                held, self._held = self._held, None
                self._changed.notify_all()
            if held is None:
                break
            yield held
        if self._error:
            raise self._error
