"""From a stream's own seconds to UTC, while either clock drifts or is set."""

import time

STEP = 1.0
"""Seconds. The computer's clock was set if it moves by more against the one that cannot be set."""
CREEP, LONGEST_LAG = 0.01, 5.0
"""How fast a camera's clock is taken to fall behind, and the most that a frame is taken to have waited."""


class StreamClock:
    """For one connection. The frame that waited least says best when the stream's clock read 0."""

    def __init__(self) -> None:
        self._origin, self._last, self._skew = float("inf"), 0.0, 0.0

    @property
    def origin(self) -> float:
        """In UTC."""
        return self._origin + self._skew

    def note(self, seconds: float) -> float:
        """A frame of this time is here now. Returns by how much the computer's clock was just set."""
        steady, is_first = time.monotonic(), self._origin == float("inf")
        skew, latest = time.time() - steady, steady - seconds
        self._origin = max(min(self._origin + CREEP * (seconds - self._last), latest), latest - LONGEST_LAG)
        step, self._skew, self._last = 0.0 if is_first else skew - self._skew, skew, seconds
        return step if abs(step) > STEP else 0.0
