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


def blurred(pixels: Pixels, boxes: Boxes, moving: Mask | None = None) -> Pixels:
    """A copy in which the boxes, and whatever a coarser mask says is moving, cannot be made out."""
    image = Image.fromarray(pixels)
    if moving is not None:
        cells = MOTION_CELLS, max(MOTION_CELLS * image.height // image.width, 1)
        near = Image.fromarray(moving.astype(np.float32)).resize(cells, Image.Resampling.BILINEAR)
        mask = Image.fromarray(np.asarray(near) > 0.02).resize(image.size, Image.Resampling.NEAREST)
        image.paste(_coarse(image, max(image.size) / MOTION_CELLS), mask=mask)
    for (left, top, right, bottom), side in zip(
        with_margin(boxes, image.size), _sides(boxes)[:, 0].tolist(), strict=True
    ):
        if right > left and bottom > top:
            image.paste(_coarse(image.crop((left, top, right, bottom)), side / CELLS), (left, top))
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
