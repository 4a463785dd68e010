"""Drawing detections on a picture."""

from base64 import b64encode
from colorsys import hsv_to_rgb
from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from passerby.arrays import Array, Pixels
from passerby.boxes import Detections

Colour = tuple[int, int, int]

BOX_COLOUR = (0, 229, 255)
INK = (8, 24, 32)
_PLAIN_SIZE = 768
"""The longer side of a picture on which lines are 2 px and labels 12 px. Larger pictures scale them up."""
_GOLDEN_TURN = 0.618034
"""Steps of this share of the colour wheel keep the hues of nearby ids far apart."""


def track_colour(tracker_id: int) -> Colour:
    """A bright colour that depends only on the id."""
    red, green, blue = (round(255 * part) for part in hsv_to_rgb(tracker_id * _GOLDEN_TURN % 1, 0.6, 1))
    return red, green, blue


def drawing_scale(image: Image.Image) -> float:
    """How much to enlarge lines and text on this picture."""
    return max(1.0, max(image.size) / _PLAIN_SIZE)


def draw(pixels: Pixels, people: Detections) -> Pixels:
    """A copy of the picture with a box around each person and above it the id, or else the confidence."""
    image = Image.fromarray(pixels)
    canvas = ImageDraw.Draw(image)
    scale = drawing_scale(image)
    line = round(2 * scale)
    boxes = people.xyxy.round().astype(int).tolist()
    if people.tracker_id is None:
        tags = [(f"{confidence:.2f}", BOX_COLOUR) for confidence in people.confidence]
    else:
        tags = [(f"#{track}", track_colour(track)) for track in people.tracker_id.tolist()]
    for (left, top, right, bottom), (_, own_colour) in zip(boxes, tags, strict=True):
        # A dark rim keeps the line visible on a bright scene.
        for colour, rim in ((INK, line // 2), (own_colour, 0)):
            corners = (left - rim, top - rim, right + rim, bottom + rim)
            canvas.rounded_rectangle(corners, radius=line + rim, outline=colour, width=line + rim)
    # Labels go over all boxes, and the most confident goes on top.
    for (left, top, _, _), (text, colour) in zip(boxes[::-1], tags[::-1], strict=True):
        label = text_tag(text, round(12 * scale), colour)
        x = max(0, min(left, image.width - label.width))
        image.paste(label, (x, max(0, top + line - label.height)), label)
    return np.array(image)


def as_png(pixels: Array) -> bytes:
    """RGB pixels, or a mask."""
    Image.fromarray(pixels).save(png := BytesIO(), "PNG", compress_level=1)
    return png.getvalue()


def as_jpeg(pixels: Pixels, quality: int = 85) -> bytes:
    Image.fromarray(pixels).save(jpeg := BytesIO(), "JPEG", quality=quality)
    return jpeg.getvalue()


def data_url(content: bytes, kind: str) -> str:
    """For a page: `kind` is png or jpeg."""
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def can_draw(text: str) -> bool:
    return text.isascii() or _font(text, 12) is not None


@lru_cache(maxsize=256)
def text_tag(text: str, size: int, colour: Colour) -> Image.Image:
    """A tag with the text on it. Cached, since rendering text costs more than all other drawing."""
    font = _font(text, size) or ImageFont.load_default(size)
    width, height = round(font.getlength(text) + size / 2), round(size * 1.25)
    label = Image.new("RGBA", (width, height))
    canvas = ImageDraw.Draw(label)
    canvas.rounded_rectangle((0, 0, width - 1, height - 1), radius=size // 5, fill=colour)
    canvas.text((width / 2, height / 2), text, INK, font, anchor="mm", stroke_width=size / 50)
    return label


@lru_cache(maxsize=256)
def _font(text: str, size: int) -> ImageFont.FreeTypeFont | None:
    """For text that Pillow's own font cannot draw."""
    if text.isascii():
        return None
    from passerby.media.fonts import font_for  # Matplotlib is slow to import

    found = font_for(frozenset(text))
    return ImageFont.truetype(found.fname, size) if found else None
