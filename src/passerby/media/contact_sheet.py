"""Contact sheets: rows of small pictures of boxes, under headings."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from passerby.arrays import Array, Pixels

SIGNATURE = "passerby contact sheet"
COLUMNS = 12
TILE = 104, 176
CAPTION, HEADING = 28, 26
CAPTION_LETTERS = 17

YELLOW, RED, BLUE = "#ffd400", "#ff3b30", "#00d2ff"


def tile(
    pixels: Pixels, box: Array, colour: str, caption: Sequence[str], others: Iterable[Array] = ()
) -> Image.Image:
    """The box and its surroundings, with any others in blue, over the ends of two lines of text."""
    size = np.array(TILE) - [2, 0]
    step = max((box[2:] - box[:2]) * 1.4 / size)
    corner = (box[:2] + box[2:] - size * step) / 2
    extent = (*corner, *(corner + size * step))
    view = Image.fromarray(pixels).transform(
        tuple(size), Image.Transform.EXTENT, extent, Image.Resampling.BILINEAR
    )
    for each, outline in (*((other, BLUE) for other in others), (box, colour)):
        ImageDraw.Draw(view).rectangle(
            ((each - np.tile(corner, 2)) / step).tolist(), outline=outline, width=2
        )
    whole = Image.new("RGB", (TILE[0], TILE[1] + CAPTION), "white")
    whole.paste(view)
    text = "\n".join(line[-CAPTION_LETTERS:] for line in caption)
    ImageDraw.Draw(whole).text((2, TILE[1]), text, "black", ImageFont.load_default(11), spacing=1)
    return whole


def section(title: str, tiles: Sequence[Image.Image]) -> Pixels:
    pitch = TILE[1] + CAPTION
    rows = blank(title, -(-len(tiles) // COLUMNS) * pitch)
    for place, each in enumerate(tiles):
        rows.paste(each, (place % COLUMNS * TILE[0], HEADING + place // COLUMNS * pitch))
    return np.asarray(rows)


def blank(title: str, height: int) -> Image.Image:
    """A section with only its heading, and this much room below `HEADING`."""
    rows = Image.new("RGB", (COLUMNS * TILE[0], HEADING + height), "white")
    ImageDraw.Draw(rows).text((4, 4), title, "black", ImageFont.load_default(16))
    return rows


def save_sheet(path: Path, sections: Sequence[Pixels]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    text = PngInfo()
    text.add_text("Software", SIGNATURE)
    Image.fromarray(np.vstack(sections)).save(path, pnginfo=text)
