"""Things in one camera's view that look like people, and that its user says are not."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from passerby.arrays import Array, Boxes, Mask
from passerby.boxes import as_boxes, centres, heights, iou
from passerby.detection.correlation import local_correlation
from passerby.detection.pyramid import Pyramid, around
from passerby.features.grey import brightness
from passerby.stored import Stored

PERSON, WIDTH, HEIGHT = 40, 32, 56
"""A fixture's picture is this wide and tall, with its box `PERSON` tall in the middle."""
NEAR = 0.3
"""The IoU from which a box is compared with a fixture."""
CORE = (0.3, 0.9)
"""The width and height, in a box's heights, that a person in it would hide."""
MIN_CORRELATION = 0.55
PAIRS_PER_BATCH = 1 << 14
"""Of a box and a fixture. A pair that overlaps takes a picture's worth of memory."""


@dataclass(frozen=True, eq=False)
class Fixtures:
    """Each is a place and its picture. Somebody in front of one changes the picture, and so is found."""

    boxes: Boxes = field(default_factory=as_boxes)
    pictures: Array = field(default_factory=lambda: np.empty((0, HEIGHT, WIDTH), np.uint8))

    @classmethod
    def restore(cls, stored: Stored, count: int) -> Fixtures:
        if not count:
            return cls()
        boxes = stored.get("boxes", np.float64, count, 4)
        if (abs(boxes) > 1e6).any() or (boxes[:, 2:] - boxes[:, :2] < 1).any():
            raise ValueError("a fixture's box is empty or far outside the frame")
        return cls(boxes, stored.get("pictures", np.uint8, count, HEIGHT, WIDTH))

    def arrays(self) -> dict[str, Array]:
        return {"boxes": self.boxes, "pictures": self.pictures} if len(self) else {}

    def __len__(self) -> int:
        return len(self.boxes)

    def with_more(self, pyramid: Pyramid, boxes: Boxes) -> Fixtures:
        """These, and those of the boxes in this frame that they do not yet cover."""
        new = boxes[~self.cover(pyramid, boxes)]
        return Fixtures(np.vstack([self.boxes, new]), np.vstack([self.pictures, _pictures(pyramid, new)]))

    def cover(self, pyramid: Pyramid, boxes: Boxes) -> Mask:
        """Which boxes lie on a fixture that still looks as it did."""
        rows = PAIRS_PER_BATCH // (len(self) + 1) + 1
        starts = range(0, max(len(boxes), 1), rows)
        return np.concatenate([self._cover(pyramid, boxes[start : start + rows]) for start in starts])

    def _cover(self, pyramid: Pyramid, boxes: Boxes) -> Mask:
        covered = np.zeros(len(boxes), bool)
        row, fixture = np.nonzero(iou(boxes, self.boxes) > NEAR)
        if len(row):
            seen, which = np.unique(fixture, return_inverse=True)
            alike, weight = local_correlation(_pictures(pyramid, self.boxes[seen]), self.pictures[seen])
            weight = weight[which] * _cores(boxes[row], self.boxes[fixture])
            covered[row[(weight * (alike[which] - MIN_CORRELATION)).sum(axis=(1, 2)) > 0]] = True
        return covered


def _pictures(pyramid: Pyramid, boxes: Boxes) -> Array:
    sheet = pyramid.cut(*around(boxes, PERSON, WIDTH, HEIGHT), (len(boxes) * HEIGHT, WIDTH))
    return brightness(sheet).reshape(len(boxes), HEIGHT, WIDTH)


def _cores(boxes: Boxes, fixtures: Boxes) -> Mask:
    """For each pair, the pixels of the fixture's picture that a person in the box would hide."""
    scale = PERSON / heights(fixtures)[:, None]
    middle = (centres(boxes) - centres(fixtures)) * scale + [WIDTH / 2, HEIGHT / 2]
    reach = heights(boxes)[:, None] * scale * CORE / 2
    across = abs(np.arange(WIDTH) + 0.5 - middle[:, :1]) <= reach[:, :1]
    down = abs(np.arange(HEIGHT) + 0.5 - middle[:, 1:]) <= reach[:, 1:]
    return np.asarray(down[:, :, None] & across[:, None, :])
