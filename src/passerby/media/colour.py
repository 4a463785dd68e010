"""From any of Pillow's colour modes and depths to 8-bit RGB."""

import numpy as np
from PIL import Image

from passerby.arrays import Array, Pixels

_SENSOR_DEPTHS = (8, 10, 12, 14, 16)
_STRIP_PIXELS = 1 << 19


def rgb_pixels(image: Image.Image) -> Pixels:
    """The stored pixels as a new RGB array."""
    image.load()  # a TIFF's size changes as it is turned upright
    if image.mode == "F" or image.mode.startswith("I"):  # convert() would clip these at 255
        return eight_bits(np.asarray(image))[..., None].repeat(3, axis=2)
    if image.has_transparency_data:
        return _without_alpha(image.convert("RGBA"))
    # Pillow's own export would make two more copies of the whole picture, which costs more than decoding it.
    pixels, rows = (
        np.empty((image.height, image.width, 3), np.uint8),
        _STRIP_PIXELS // max(image.width, 1) + 1,
    )
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        pixels[top : top + rows] = np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))
    return pixels


def eight_bits(values: Array) -> Pixels:
    """The top 8 of the bits in use. Files say 16 whatever the sensor gave, so the brightest value decides."""
    if values.dtype.kind == "f":
        values = np.nan_to_num(values, posinf=0)
        values = np.rint(values * 255 if values.max() <= 1 else values).clip(0, 2**31).astype(np.int64)
    used = int(values.max()).bit_length()
    depth = next((depth for depth in _SENSOR_DEPTHS if depth >= used), used)
    scaled: Pixels = (values.clip(0) >> (depth - 8)).astype(np.uint8)
    return scaled


def _without_alpha(image: Image.Image) -> Pixels:
    """Colours as stored, but white where nobody could see them."""
    pixels = np.array(image.convert("RGB"))
    hidden = np.asarray(image.getchannel("A")) == 0
    if not hidden.all():  # some programs leave an unused alpha at zero
        pixels[hidden] = 255
    return pixels
