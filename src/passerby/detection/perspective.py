"""How tall people are at each place in one camera's frame."""

from typing import Annotated, TypeAlias

import numpy as np
from pydantic import Field

from passerby.arrays import Array, Boxes, Floats, Mask
from passerby.boxes import centres, from_centres, heights
from passerby.parts import Settings

SHORTEST, TALLEST = 0.72, 1.1
"""The heights that are scanned, as shares of the usual one. A window also fires on somebody a little
smaller or larger, so this reaches from a child of about five to the tallest adult. Larger windows would take
two people for one."""
SURE = 1.5
"""The range widens by this many deviations of the plane, so where nobody walked more sizes are scanned."""
ADULT_SPREAD = 0.09
"""The deviation of the logarithm of a box's height: people's own, and the detector's error."""
USUAL_ODDS, ODD_ODDS = 3.0, 0.1
"""What the usual height and any other do to a box's odds. Only false alarms come in all sizes."""
PULL, PULL_REACH = 0.6, 0.15
"""A box moves this share of the way to the usual height, unless it is further off than about this share."""
SPARED_REACH = 0.25
"""In a spared box's heights: how far the feet of a box on the same person can be, and its height differ."""
MAX_SPARED = 1000
"""Each is compared with every window."""

_Value: TypeAlias = Annotated[float, Field(ge=-1e9, le=1e9)]
_Row: TypeAlias = tuple[_Value, _Value, _Value]


class Perspective(Settings):
    """On level ground a person's height is a plane over where their feet are: a + b x + c y."""

    plane: _Row
    doubt: tuple[_Row, _Row, _Row]
    """Times its own transpose, the plane's covariance."""
    spared: tuple[_Row, ...] = Field(default=(), max_length=MAX_SPARED)
    """The x and y of the feet, and the height, of people who stood off the plane: on a step, or a chair."""

    def usual(self, x: Array, y: Array) -> tuple[Floats, Floats]:
        """The usual height of people whose feet are at these points, and its deviation."""
        rows = np.array([(own, *doubt) for own, doubt in zip(self.plane, self.doubt, strict=True)])
        values = rows[0] + x[..., None] * rows[1] + y[..., None] * rows[2]
        return values[..., 0], np.sqrt(np.square(values[..., 1:]).sum(axis=-1))

    def admits(self, x: Array, y: Array, height: Array | float) -> Mask:
        """Whether a person this tall is worth looking for, with their feet at these points."""
        usual, doubt = self.usual(x, y)
        fits = (height >= SHORTEST * (usual - SURE * doubt)) & (height <= TALLEST * (usual + SURE * doubt))
        return fits | self._spares(x, y, height)

    def log_odds(self, boxes: Boxes) -> Floats:
        """What each box's height at its place says for it, or against it."""
        (x, y), height = feet(boxes), heights(boxes)
        usual, doubt = self.usual(x, y)
        variance = (ADULT_SPREAD * np.maximum(usual, 1)) ** 2 + doubt**2
        closeness = np.exp(-0.5 * (height - usual) ** 2 / variance)
        odds = ODD_ODDS + (USUAL_ODDS - ODD_ODDS) * closeness
        return np.asarray(np.log(np.maximum(odds, self._spares(x, y, height))))

    def settled(self, boxes: Boxes) -> Boxes:
        """The boxes nearer to the usual height, about their centres. A child's is too far off to move."""
        (usual, doubt), height = self.usual(*feet(boxes)), heights(boxes)
        error = 1 - usual / height
        pull = PULL * np.exp(-0.5 * (error / PULL_REACH) ** 2) / (1 + (doubt / (ADULT_SPREAD * height)) ** 2)
        # As a box grows its feet come down, to where people are taller still.
        zoom = 1 - pull * error / max(1 - self.plane[2] / 2, 0.4)
        return from_centres(centres(boxes), (boxes[:, 2:] - boxes[:, :2]) * zoom[:, None])

    def _spares(self, x: Array, y: Array, height: Array | float) -> Mask | bool:
        near: Mask | bool = False
        for own_x, own_y, own in self.spared:
            near |= (
                np.maximum(np.maximum(abs(x - own_x), abs(y - own_y)), np.abs(height - own))
                < SPARED_REACH * own
            )
        return near


def feet(boxes: Boxes) -> tuple[Floats, Floats]:
    """The x and y of the middle of each box's lower edge."""
    return (boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3]
