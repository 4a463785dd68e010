"""A picture of what a model looks for, drawn from its parameters alone."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw

from passerby.arrays import Boxes, Floats
from passerby.boxes import PERSON_ASPECT, centres, from_centres
from passerby.detection.evidence.leanings import Leanings
from passerby.detection.evidence.painting import (
    AGAINST,
    FAINT,
    FOR,
    INK,
    PAPER,
    RULE,
    scaled,
    spread,
    tinted,
    wrapped,
    write,
)
from passerby.detection.trained import TrainedDetector
from passerby.media.drawing import Colour

HEIGHT, PAD, LEAST_WIDTH = 320, 18, 560
OVERSAMPLING = 3
"""Pillow's lines have hard edges, so they are drawn larger and reduced."""
KEY = (
    "Orange speaks for a person and blue against. A stroke is an edge at that place and angle. "
    "Grey shows how much a place matters, either way. The frame is where the person stands."
)


def draw_model(detector: TrainedDetector) -> Image.Image:
    """A row of panels for each stage."""
    stages = detector.leanings()
    rows = [list(_panels(stage)) for stage in stages]
    width = max(LEAST_WIDTH, *(PAD + sum(panel.width + PAD for _, panel in row) for row in rows))
    title, key = wrapped(detector.description, width - 2 * PAD, 18), wrapped(KEY, width - 2 * PAD, 13)
    top, pitch = PAD + 24 * len(title) + 18 * len(key) + 12, HEIGHT + 72
    page = Image.new("RGB", (width, top + pitch * len(rows)), PAPER)
    canvas = ImageDraw.Draw(page)
    for row, line in enumerate(title):
        write(canvas, PAD, PAD + 10 + 24 * row, line, 18)
    for row, line in enumerate(key):
        write(canvas, PAD, PAD + 12 + 24 * len(title) + 18 * row, line, 13, FAINT)
    for number, (stage, panels) in enumerate(zip(stages, rows, strict=True)):
        x, y = PAD, top + number * pitch
        canvas.line((PAD, y, width - PAD, y), RULE)
        write(canvas, PAD, y + 20, stage.title, 15)
        for caption, panel in panels:
            page.paste(panel, (x, y + 38))
            write(canvas, x + panel.width / 2, y + HEIGHT + 52, caption, 12, anchor="mm")
            x += panel.width + PAD
    return page


def _panels(window: Leanings) -> Iterator[tuple[str, Image.Image]]:
    feature, layout = window.feature, window.layout
    values, boxes = window.values, feature.footprints(layout).astype(np.float64)
    names, angles = np.array(feature.families)[layout[:, 0]], feature.directions[layout[:, 0]]
    for name in dict.fromkeys(names.tolist()):
        own = names == name
        if np.isfinite(angles[own]).all():
            for side, sign, colour in (("for", 1, FOR), ("against", -1, AGAINST)):
                strokes = _strokes(window, sign * values[own], boxes[own], angles[own], colour)
                yield f"{name}: {side}", _framed(strokes, window)
        elif feature.families.count(name) == 1:
            yield name, _framed(_shades(window, values[own], boxes[own], FOR), window)
        else:  # its channels mean different things, so their signs cannot be added
            yield (
                f"{name}: where it looks",
                _framed(_shades(window, abs(values[own]), boxes[own], INK), window),
            )


def _size(window: Leanings) -> tuple[int, int]:
    return round(HEIGHT * window.size[0] / window.size[1]), HEIGHT


def _shades(window: Leanings, values: Floats, boxes: Boxes, colour: Colour) -> Image.Image:
    shades = tinted(np.array(PAPER), scaled(spread(values, boxes, window.size[::-1])), colour)
    return Image.fromarray(shades).resize(_size(window), Image.Resampling.NEAREST)


def _strokes(window: Leanings, values: Floats, boxes: Boxes, angles: Floats, colour: Colour) -> Image.Image:
    """One across each gradient, as dark as the sum of the values for that place and angle."""
    keys = np.column_stack([centres(boxes), boxes[:, 2] - boxes[:, 0], (angles % np.pi).round(6)])
    strokes, stroke_of = np.unique(keys, axis=0, return_inverse=True)
    strengths = scaled(np.bincount(stroke_of.ravel(), values).astype(np.float64))
    image = Image.new("RGB", [OVERSAMPLING * side for side in _size(window)], PAPER)
    canvas, zoom = ImageDraw.Draw(image), image.height / window.size[1]
    for row in np.argsort(strengths)[(strengths <= 0).sum() :]:
        x, y, length, angle = strokes[row]
        dx, dy = -np.sin(angle) * length * 0.55, np.cos(angle) * length * 0.55
        shade = tuple(tinted(np.array(PAPER), np.array(strengths[row]), colour).tolist())
        canvas.line([zoom * end for end in (x - dx, y - dy, x + dx, y + dy)], shade, 2 * OVERSAMPLING)
    return image.reduce(OVERSAMPLING)


def _framed(panel: Image.Image, window: Leanings) -> Image.Image:
    canvas = ImageDraw.Draw(panel)
    person = (
        from_centres(np.array([window.size]) / 2, window.person_height * np.array([[PERSON_ASPECT, 1]]))[0]
        * HEIGHT
        / window.size[1]
    )
    canvas.rectangle(person.tolist(), outline=(170, 176, 184))
    canvas.rectangle((0, 0, panel.width - 1, panel.height - 1), outline=RULE)
    return panel
