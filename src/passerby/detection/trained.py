"""What our own models share, whatever their kind: a calibration, a card, and candidates with raw scores."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar

import numpy as np

from passerby.arrays import Array, Boxes, Floats, Regions
from passerby.detection.adaptable import Adaptable
from passerby.detection.calibration import Calibration
from passerby.detection.card import Card
from passerby.detection.evidence.leanings import Leanings
from passerby.detection.pyramid import Pyramid
from passerby.detection.suppression import Candidates


@dataclass(frozen=True, eq=False, repr=False)
class TrainedDetector(Adaptable):
    """It can be saved, drawn and adapted."""

    recipe: Any
    """Every kind's has a `description` and a `suppression`."""
    _: KW_ONLY
    calibration: Calibration = field(default_factory=Calibration)
    card: Card = field(default_factory=Card)

    file_format: ClassVar[int]
    """The first version of the model file that can hold this kind."""

    @property
    def description(self) -> str:
        return str(self.recipe.description)

    def candidates(
        self, pyramid: Pyramid, low: float, high: float, regions: Regions | None = None
    ) -> Candidates:
        """The boxes and their raw scores, before suppression."""
        raise NotImplementedError

    def arrays(self) -> dict[str, Array]:
        """All that it learned, but for the calibration and the fixtures."""
        raise NotImplementedError

    def leanings(self) -> list[Leanings]:
        """What it looks for."""
        raise NotImplementedError

    def examples(self, pyramid: Pyramid, low: float, high: float) -> Candidates:
        """The candidates, at the boxes that `describe` needs to see what their scores came from."""
        return self.candidates(pyramid, low, high)

    def describe(self, pyramid: Pyramid, boxes: Boxes, low: float) -> Array:
        """A row for each box: the last values that its score is made from, in a search from `low`."""
        raise NotImplementedError

    def last_scores(self, vectors: Array) -> Floats:
        """What those rows add to their scores."""
        raise NotImplementedError

    def height_scores(self, boxes: Boxes) -> Floats:
        """What an adapted model adds to each box's score for its height at its place."""
        perspective = self.site.perspective if self.site else None
        return perspective.log_odds(boxes) / self.calibration.slope if perspective else np.zeros(len(boxes))

    def at_site(self, pyramid: Pyramid, found: Candidates) -> Candidates:
        """Without the fixtures, and with the scores for their heights."""
        if len(self.fixtures):
            free = ~self.fixtures.cover(pyramid, found.boxes)
            found = Candidates(found.boxes[free], found.scores[free])
        return Candidates(found.boxes, found.scores + self.height_scores(found.boxes)) if self.site else found
