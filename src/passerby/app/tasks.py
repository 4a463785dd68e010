"""Long work on its own thread, which the page can watch and cancel."""

import logging
import threading
from collections.abc import Callable
from itertools import count
from time import monotonic
from typing import Any, Literal

from passerby.errors import PasserbyError

_numbers = count(1)


class _CancelledError(Exception):
    pass


class Task:
    def __init__(self, work: Callable[["Task"], None]) -> None:
        """`work` calls `report` often, which is where a cancelled task ends."""
        self.number = next(_numbers)
        self.state: Literal["running", "done", "cancelled", "failed"] = "running"
        self._step, self._done, self._total, self._error = "Starting", 0, 0, ""
        self._started = self._updated = monotonic()
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    def report(self, step: str, done: int, total: int) -> None:
        if self.state == "cancelled":
            raise _CancelledError
        self._step, self._done, self._total, self._updated = step, done, total, monotonic()

    def cancel(self) -> None:
        self._end("cancelled")

    def wait(self, seconds: float) -> None:
        self._thread.join(seconds)

    def as_dict(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "state": self.state,
            "step": self._step,
            "done": self._done,
            "total": self._total,
            "seconds": self._updated - self._started,
            "silent": monotonic() - self._updated,
            "error": self._error,
        }

    def _run(self, work: Callable[["Task"], None]) -> None:
        try:
            work(self)
        except _CancelledError:
            pass
        except Exception as error:
            if not isinstance(error, PasserbyError | OSError | MemoryError):
                logging.getLogger("passerby").exception("Unexpected error: %r", error)
            self._error = message_of(error)
        self._end("failed" if self._error else "done")

    def _end(self, state: Literal["done", "cancelled", "failed"]) -> None:
        with self._lock:
            if self.state == "running":
                self.state = state


def message_of(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Raise the shortest height, or close other programs."
    if isinstance(error, OSError):
        return f"A file cannot be read or written: {error.strerror or error}."
    if isinstance(error, PasserbyError):
        return str(error)
    return "Something went wrong inside passerby. Your work is kept, and the terminal has the details."
