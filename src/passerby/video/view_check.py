"""Noticing that an adapted model's camera was turned, without being fooled by a passing lorry."""

from passerby.detection.detector import Detector
from passerby.detection.pyramid import Pyramid

SECONDS, LOOKS = 1.0, 5
"""The view is looked at this often, and so many looks in a row change the verdict. At the start, one does."""


class ViewCheck:
    def __init__(self, detector: Detector) -> None:
        self._adapted, self._waited, self._needed = detector, SECONDS, 1
        self.detector = detector
        """What should search the frames now."""

    def update(self, pyramid: Pyramid, seconds: float) -> bool:
        """Returns whether it looked, and holds this to be another view."""
        self._waited += seconds
        if self._waited < SECONDS:
            return False
        self._waited, fits = 0.0, self._adapted.fits(pyramid)
        if fits is not None:
            self._needed = LOOKS if fits == (self.detector is self._adapted) else self._needed - 1
            if not self._needed:
                self.detector, self._needed = self._adapted if fits else self._adapted.elsewhere, LOOKS
        return self.detector is not self._adapted
