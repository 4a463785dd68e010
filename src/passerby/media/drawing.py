"""Drawing detections on a picture."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from passerby.arrays import Pixels
from passerby.boxes import Detections

BOX_COLOUR = (0, 229, 255)
_INK = (8, 24, 32)
_PLAIN_SIZE = 768
"""The longer side of a picture on which lines are 2 px and labels 12 px. Larger pictures scale them up."""


def draw(pixels: Pixels, people: Detections) -> Pixels:
    """A copy of the picture with a box around each person and the confidence above it."""
    image = Image.fromarray(pixels)
    canvas = ImageDraw.Draw(image)
    scale = max(1.0, max(image.size) / _PLAIN_SIZE)
    line = round(2 * scale)
    boxes = people.xyxy.round().astype(int).tolist()
    for left, top, right, bottom in boxes:
        # A dark rim keeps the line visible on a bright scene.
        for colour, rim in ((_INK, line // 2), (BOX_COLOUR, 0)):
            corners = (left - rim, top - rim, right + rim, bottom + rim)
            canvas.rounded_rectangle(corners, radius=line + rim, outline=colour, width=line + rim)
    # Labels go over all boxes, and the most confident goes on top.
    for (left, top, _, _), confidence in zip(boxes[::-1], people.confidence[::-1], strict=True):
        label = _label(f"{confidence:.2f}", round(12 * scale))
        x = max(0, min(left, image.width - label.width))
        image.paste(label, (x, max(0, top + line - label.height)), label)
    return np.array(image)


@lru_cache(maxsize=256)
def _label(text: str, size: int) -> Image.Image:
    """A tag with the text on it. Cached, since rendering text costs more than all other drawing."""
    font = ImageFont.load_default(size)
    width, height = round(font.getlength(text) + size / 2), round(size * 1.25)
    label = Image.new("RGBA", (width, height))
    canvas = ImageDraw.Draw(label)
    canvas.rounded_rectangle((0, 0, width - 1, height - 1), radius=size // 5, fill=BOX_COLOUR)
    canvas.text((width / 2, height / 2), text, _INK, font, anchor="mm", stroke_width=size / 50)
    return label
