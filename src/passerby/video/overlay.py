"""Drawing on a video's frames: boxes, and for a count its lines, zones, trails and totals so far."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from passerby.arrays import Pixels
from passerby.boxes import Detections
from passerby.media.drawing import (
    BOX_COLOUR,
    INK,
    Colour,
    can_draw,
    draw,
    drawing_scale,
    text_tag,
    track_colour,
)
from passerby.media.video import Frame
from passerby.media.writing import VideoWriter
from passerby.video import geometry
from passerby.video.counting import Counter
from passerby.video.geometry import Point, Segment
from passerby.video.movement import Crossing
from passerby.video.scene import Scene
from passerby.video.streaming import DetectedFrame

LINE_COLOUR = (255, 214, 0)
ZONE_COLOUR = (105, 240, 174)
_IGNORED = (*INK, 130)
_TRAIL_SECONDS = 2.0
THUMBNAIL = 200


def draw_video(
    path: Path, frames: Iterable[DetectedFrame], counter: Counter | None = None, threads: int | None = None
) -> None:
    """Save one sequence with its boxes, and with a counter that has seen each frame by the time it comes.

    However it ends, Ctrl-C included, the file plays.
    """
    overlay = counter and _Overlay(counter)
    with VideoWriter(path, threads) as video:
        try:
            for frame in frames:
                pixels = overlay.paint(frame) if overlay else draw(frame.pixels, frame.people)
                video.write(pixels, frame.time, frame.pixel_aspect)
        finally:
            if overlay and (last := overlay.with_final_counts()) is not None:
                video.amend(last)


def thumbnail(frame: Frame, crossing: Crossing, scene: Scene) -> Pixels:
    """The surroundings of a crossing, with its line, box and trail. The frame may be a reduced one."""
    image, (left, top, right, bottom) = Image.fromarray(frame.pixels), crossing.box
    scale, reach = np.divide(image.size, scene.size or image.size), max(bottom - top, right - left)
    corner = np.array([(left + right) / 2 - reach / frame.pixel_aspect, top - 0.45 * reach])
    sides = np.array([2 * reach / frame.pixel_aspect, 2 * reach])
    extent = (np.r_[corner, corner + sides] * np.tile(scale, 2)).round().astype(int).tolist()
    image = image.crop(extent).resize((THUMBNAIL, THUMBNAIL), Image.Resampling.BICUBIC)

    def placed(points: Sequence[Point]) -> list[Point]:
        return [(x, y) for x, y in ((np.array(points) - corner) * THUMBNAIL / sides).tolist()]

    canvas, (line,) = ImageDraw.Draw(image), (own for own in scene.lines if own.name == crossing.line)
    _stroke(canvas, placed(line.points), LINE_COLOUR, 2)
    _stroke(canvas, placed(crossing.trail), BOX_COLOUR, 2)
    canvas.rectangle(placed([(left, top), (right, bottom)]), outline=BOX_COLOUR, width=2)
    return np.array(image)


class _Overlay:
    def __init__(self, counter: Counter) -> None:
        self._counter = counter
        self._recent: deque[tuple[float, int, Point]] = deque()
        self._unlabelled: Pixels | None = None

    def with_final_counts(self) -> Pixels | None:
        """The last frame again, with the crossings that are settled only as the tracks end."""
        (ended := deepcopy(self._counter)).finish()
        return None if self._unlabelled is None else _labelled(self._unlabelled, ended)

    def paint(self, frame: DetectedFrame) -> Pixels:
        counter, pixels, people, time = self._counter, frame.pixels, frame.people, frame.seconds
        people = people[
            np.array([not counter.ignores(point) for _, point, _ in counter.points(people)], bool)
        ]
        image = Image.fromarray(pixels)
        canvas, scale = ImageDraw.Draw(image, "RGBA"), drawing_scale(image)
        width = round(2 * scale)
        for area in counter.scene.ignore:
            canvas.polygon(area.points, fill=_IGNORED)
        for zone in counter.scene.zones:
            canvas.polygon(zone.points, fill=(*ZONE_COLOUR, 45))
            _stroke(canvas, [*zone.points, zone.points[0]], ZONE_COLOUR, width)
        for line in counter.scene.lines:
            _stroke(canvas, list(line.points), LINE_COLOUR, width + 1)
        for track, trail in self._trails(people, time).items():
            canvas.line(trail, fill=track_colour(track), width=width, joint="curve")
        self._unlabelled = draw(np.asarray(image), people)
        return _labelled(self._unlabelled, counter)

    def _trails(self, people: Detections, time: float) -> dict[int, list[Point]]:
        self._recent.extend((time, track, foot) for track, foot, _ in self._counter.points(people))
        while self._recent and self._recent[0][0] < time - _TRAIL_SECONDS:
            self._recent.popleft()
        trails: dict[int, list[Point]] = {}
        for _, track, foot in self._recent:
            trails.setdefault(track, []).append(foot)
        return trails


def _labelled(pixels: Pixels, counter: Counter) -> Pixels:
    image, totals = Image.fromarray(pixels), counter.totals()
    size = round(13 * (scale := drawing_scale(image)))
    for number, (line, own) in enumerate(zip(counter.scene.lines, totals["lines"], strict=True), 1):
        segment = _visible(line.segment, image.size)
        inward, outward = line.direction_names if all(map(can_draw, line.direction_names)) else ("in", "out")
        _arrow(image, segment, scale, inward)
        text = _caption(own, f"line {number}", f"{own['in']} {inward}, {own['out']} {outward}")
        x, y = min(segment, key=lambda point: point[1])
        _place(image, text_tag(text, size, LINE_COLOUR), (x, y - size))
    for number, (zone, own) in enumerate(zip(counter.scene.zones, totals["zones"], strict=True), 1):
        text = _caption(own, f"zone {number}", f"{own['occupancy']} now, {own['visits']} so far")
        xs, ys = zip(*zone.points, strict=True)
        _place(image, text_tag(text, size, ZONE_COLOUR), ((min(xs) + max(xs)) / 2, max(ys) + size))
    return np.array(image)


def _caption(totals: dict[str, Any], other_name: str, counts: str) -> str:
    """The other name is for a script that no installed font has."""
    is_observed = totals.get("in", totals.get("visits")) is not None
    name = totals["name"] if can_draw(totals["name"]) else other_name
    return f"{name}: {counts if is_observed else 'not counted'}"


def _stroke(canvas: ImageDraw.ImageDraw, points: list[Point], colour: Colour, width: int) -> None:
    canvas.line(points, fill=INK, width=width + 2, joint="curve")
    canvas.line(points, fill=colour, width=width, joint="curve")


def _visible(segment: Segment, size: tuple[int, int]) -> Segment:
    """The part of the segment within the frame, in the same direction."""
    width, height = size
    frame = geometry.edges([(0, 0), (width, 0), (width, height), (0, height)])
    points = [point for point in segment if geometry.contains(frame, point)]
    points += filter(None, (geometry.crossing(border, segment) for border in frame))
    ordered = sorted(set(points), key=lambda point: math.dist(segment[0], point))
    return (ordered[0], ordered[-1]) if len(ordered) > 1 else segment


def _arrow(image: Image.Image, segment: Segment, scale: float, name: str) -> None:
    """From the middle of the line towards the side that is "in"."""
    (x1, y1), (x2, y2) = segment
    unit = scale / math.dist(*segment)
    dx, dy = (x2 - x1) * unit, (y2 - y1) * unit
    x, y = geometry.between(*segment, 0.5)

    def at(along: float, inward: float) -> Point:
        return x + along * dx - inward * dy, y + along * dy + inward * dx

    outline = [at(-2, 0), at(-2, 12), at(-8, 12), at(0, 24), at(8, 12), at(2, 12), at(2, 0)]
    ImageDraw.Draw(image).polygon(outline, fill=LINE_COLOUR, outline=INK)
    _place(image, text_tag(name, round(12 * scale), LINE_COLOUR), at(0, 36))


def _place(image: Image.Image, tag: Image.Image, centre: Point) -> None:
    x = max(0, min(round(centre[0] - tag.width / 2), image.width - tag.width))
    y = max(0, min(round(centre[1] - tag.height / 2), image.height - tag.height))
    image.paste(tag, (x, y), tag)
