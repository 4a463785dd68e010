"""The colours, type and maps that the pictures of explanations share."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from passerby.arrays import Boxes, Floats, Pixels
from passerby.media.drawing import Colour

FOR, AGAINST = (235, 104, 0), (16, 105, 200)
"""Orange and blue stay apart under each common kind of colour blindness."""
PAPER, INK, FAINT, RULE = (255, 255, 255), (24, 28, 34), (105, 112, 122), (222, 225, 230)
BLUR = 2.5
"""In pixels of the map. It hides the cells' corners, for the eye only."""


def spread(values: Floats, boxes: Boxes, shape: tuple[int, int]) -> Floats:
    """A map of (rows, columns) with each value spread evenly over its box. It keeps their sum."""

    def shares(low: Floats, high: Floats, count: int) -> Floats:
        covered = np.diff(np.arange(count + 1.0).clip(low[:, None], high[:, None]))
        return np.asarray(covered / covered.sum(axis=1, keepdims=True))

    left, top, right, bottom = boxes[values != 0].T
    return np.asarray((shares(top, bottom, shape[0]).T * values[values != 0]) @ shares(left, right, shape[1]))


def overlay(crop: Pixels, evidence: Floats, zoom: int) -> Pixels:
    """The crop in grey, tinted most where the evidence is strongest."""
    from scipy.ndimage import gaussian_filter  # slow to import, and detection does without it

    size = crop.shape[1] * zoom, crop.shape[0] * zoom
    grey = np.asarray(Image.fromarray(crop).convert("L").resize(size, Image.Resampling.BICUBIC))
    smooth = Image.fromarray(gaussian_filter(evidence, BLUR).astype(np.float32))
    values = np.asarray(smooth.resize(size, Image.Resampling.BILINEAR))
    return tinted(70 + 0.7 * grey[..., None], 0.85 * scaled(values))


def scaled(values: Floats) -> Floats:
    """From -1 to 1. The very largest are clipped, so that one spot does not make the rest pale."""
    sizes = abs(values[values != 0])
    return np.asarray((values / np.quantile(sizes, 0.99)).clip(-1, 1)) if len(sizes) else values


def tinted(ground: Floats, values: Floats, positive: Colour = FOR) -> Pixels:
    """A ground that takes the full colour where the values are 1 or -1."""
    strength = values[..., None]
    colours = np.where(strength > 0, positive, AGAINST)
    return np.asarray((ground + (colours - ground) * abs(strength)).round(), np.uint8)


def write(
    canvas: ImageDraw.ImageDraw,
    x: float,
    y: float,
    text: str,
    size: int = 14,
    colour: Colour = INK,
    anchor: str = "lm",
) -> None:
    canvas.text((x, y), text, colour, _font(size), anchor)


def text_width(text: str, size: int = 14) -> float:
    return _font(size).getlength(text)


def wrapped(text: str, width: float, size: int = 14) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and text_width(f"{lines[-1]} {word}", size) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
