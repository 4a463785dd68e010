"""Points, segments and polygons. Plain floats, which are quicker than arrays for so few points."""

import math
from collections.abc import Sequence
from typing import TypeAlias

Point: TypeAlias = tuple[float, float]
Segment: TypeAlias = tuple[Point, Point]


def side(segment: Segment, point: Point) -> float:
    """Positive to the right of someone who walks along the segment, as seen in a picture (y points down)."""
    (x1, y1), (x2, y2) = segment
    return (x2 - x1) * (point[1] - y1) - (y2 - y1) * (point[0] - x1)


def between(start: Point, end: Point, share: float) -> Point:
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])


def crossing(segment: Segment, step: Segment) -> Point | None:
    """Where the step passes through the segment. A point on it is on its left, so no step counts twice."""
    before, after = side(segment, step[0]), side(segment, step[1])
    if (before > 0) == (after > 0) or side(step, segment[0]) * side(step, segment[1]) > 0:
        return None
    return between(*step, before / (before - after))


def distance(segment: Segment, point: Point, pixel_aspect: float = 1) -> float:
    """In the heights of pixels."""
    if pixel_aspect != 1:
        start, end, point = ((x * pixel_aspect, y) for x, y in (*segment, point))
        segment = start, end
    (x1, y1), (x2, y2) = segment
    squared = (x2 - x1) ** 2 + (y2 - y1) ** 2
    share = ((point[0] - x1) * (x2 - x1) + (point[1] - y1) * (y2 - y1)) / squared if squared else 0.0
    return math.dist(point, between(*segment, min(1.0, max(0.0, share))))


def edges(polygon: Sequence[Point]) -> list[Segment]:
    return list(zip(polygon, [*polygon[1:], polygon[0]], strict=True))


def area(polygon: Sequence[Point]) -> float:
    return abs(sum(x1 * y2 - x2 * y1 for (x1, y1), (x2, y2) in edges(polygon))) / 2


def contains(outline: Sequence[Segment], point: Point) -> bool:
    """Whether the point is inside the polygon that has these edges."""
    x, y = point
    inside = False
    for (x1, y1), (x2, y2) in outline:
        if (y1 > y) != (y2 > y) and x < x1 + (y - y1) * (x2 - x1) / (y2 - y1):
            inside = not inside
    return inside


def crosses_itself(polygon: Sequence[Point]) -> bool:
    outline = edges(polygon)
    return any(
        side(one, other[0]) * side(one, other[1]) < 0 and side(other, one[0]) * side(other, one[1]) < 0
        for index, one in enumerate(outline)
        for other in outline[:index]
    )


def reaches_frame(points: Sequence[Point], size: tuple[int, int]) -> bool:
    """Whether any part of a segment or polygon lies within a frame of this width and height."""
    width, height = size
    frame = edges([(0.5, 0.5), (width - 0.5, 0.5), (width - 0.5, height - 0.5), (0.5, height - 0.5)])
    outline = edges(points)
    return (
        any(contains(frame, point) for point in points)
        or contains(outline, (width / 2, height / 2))
        or any(crossing(border, edge) for border in frame for edge in outline)
    )


def through_border(segment: Segment, size: tuple[int, int]) -> Segment:
    """With each end that stops just short of the frame's border carried on past it."""
    length, ends = math.dist(*segment), []
    for end, other in (segment, segment[::-1]):
        is_near = any(
            (side - end[axis] if heading > 0 else end[axis]) <= max(2, side / 100) and abs(heading) > 0.3
            for axis, side in enumerate(size)
            for heading in [(end[axis] - other[axis]) / length]
        )
        ends.append(between(other, end, 1 + max(size) / length) if is_near else end)
    return ends[0], ends[1]


def within_frame(point: Point, size: tuple[int, int]) -> Point:
    """The nearest point that is inside any outline drawn along the frame's first or last pixels."""
    return min(max(point[0], 1.5), size[0] - 1.5), min(max(point[1], 1.5), size[1] - 1.5)
