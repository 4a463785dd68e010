"""Hiding people in a picture."""

import numpy as np
from PIL import Image

from passerby.arrays import Boxes, Mask, Pixels

MARGIN = 0.15
"""Around a box, as a share of its longer side."""
CELLS = 5
"""What is left of a person is about so many blotches, from head to foot."""
MOTION_CELLS = 40
"""What moves is left so many blotches across the frame."""
_WORKING_SIDE = 360


def blurred(pixels: Pixels, boxes: Boxes, moving: Mask | None = None) -> Pixels:
    """A copy in which the boxes, and whatever a coarser mask says is moving, cannot be made out.

    A crowd's boxes cover the picture several times over, so they are blurred in a small copy of it.
    """
    image = Image.fromarray(pixels)
    shrink = max(round((image.width * image.height) ** 0.5 / _WORKING_SIDE), 1)
    small, hidden = image.reduce(shrink), Image.new("1", image.size)
    if moving is not None:
        cells = MOTION_CELLS, max(MOTION_CELLS * image.height // image.width, 1)
        near = Image.fromarray(moving.astype(np.float32)).resize(cells, Image.Resampling.BILINEAR)
        mask = Image.fromarray(np.asarray(near) > 0.02)
        hidden = mask.resize(image.size, Image.Resampling.NEAREST)
        rough = _coarse(small, max(small.size) / MOTION_CELLS)
        small.paste(rough, mask=mask.resize(small.size, Image.Resampling.NEAREST))
    for box, side in zip(with_margin(boxes, image.size), _sides(boxes)[:, 0].tolist(), strict=True):
        left, top, right, bottom = box
        if right > left and bottom > top:
            own = left // shrink, top // shrink, -(-right // shrink), -(-bottom // shrink)
            small.paste(_coarse(small.crop(own), side / CELLS / shrink), own)
            hidden.paste(1, (left, top, right, bottom))
    if area := hidden.getbbox():
        left, top, right, bottom = area
        within = left / shrink, top / shrink, right / shrink, bottom / shrink
        enlarged = small.resize((right - left, bottom - top), Image.Resampling.BILINEAR, within)
        image.paste(enlarged, area, hidden.crop(area))
    return np.array(image)


def with_margin(boxes: Boxes, size: tuple[int, int]) -> list[list[int]]:
    """In whole pixels, within a picture of this width and height."""
    return list(
        (boxes + MARGIN * _sides(boxes) * [-1, -1, 1, 1]).round().astype(int).clip(0, size * 2).tolist()
    )


def _sides(boxes: Boxes) -> Boxes:
    return np.asarray((boxes[:, 2:] - boxes[:, :2]).max(axis=1, keepdims=True, initial=1))


def _coarse(image: Image.Image, cell: float) -> Image.Image:
    size = max(round(image.width / cell), 1), max(round(image.height / cell), 1)
    return image.resize(size, Image.Resampling.BOX).resize(image.size, Image.Resampling.BILINEAR)
