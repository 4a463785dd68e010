"""Saying when the computer cannot keep up with its cameras."""

import logging
import time
from collections.abc import Mapping

from passerby.watch.camera import Camera

SECONDS, DROPPED_SHARE, REMINDER_SECONDS = 10.0, 0.05, 3600.0
"""A camera is overloaded if it drops this share of its frames in so long. It is said again this often."""


class Overload:
    def __init__(self) -> None:
        self.cameras: set[str] = set()
        self._before: dict[Camera, tuple[int, int]] = {}
        self._due, self._reminder = time.monotonic() + SECONDS, 0.0

    def note(self, cameras: Mapping[str, Camera]) -> None:
        if (now := time.monotonic()) < self._due:
            return
        counts, shares = {own: (own.received, own.dropped) for own in cameras.values()}, {}
        for name, camera in cameras.items():
            received, dropped = (
                new - old for new, old in zip(counts[camera], self._before.get(camera, (0, 0)), strict=True)
            )
            if dropped > DROPPED_SHARE * received:
                shares[name] = dropped / received
        if shares and now >= self._reminder:
            logging.getLogger("passerby").warning(
                f"Overloaded: {len(shares)} of {len(cameras)} cameras drop frames, "
                f"up to {max(shares.values()):.0%}. "
                "Use their smaller streams, or raise `min_height`, or set `fps`."
            )
            self._reminder = now + REMINDER_SECONDS
        self.cameras, self._before, self._due = set(shares), counts, now + SECONDS
