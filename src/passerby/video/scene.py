"""What to count in one camera's view: lines, zones and areas to ignore."""

from collections.abc import Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from passerby.arguments import OneOrMore, listed
from passerby.errors import InputError, UsageError
from passerby.video import geometry
from passerby.video.geometry import Point, Segment
from passerby.video.settings import DetectionOptions

Anchor: TypeAlias = Literal["feet", "centre"]

MAX_CORNERS = 500
"""Of one outline. Checking that it does not cross itself compares every two edges."""
MAX_POINTS = 5_000
"""Of a whole scene. Each is looked at for every person in every frame."""
_FAULTS_SHOWN = 10


def _name(name: str) -> str:
    if not name.strip() or not name.isprintable():
        raise ValueError("a name is one line of visible text")
    return name


def _distinct(names: tuple[str, str]) -> tuple[str, str]:
    if names[0] == names[1]:
        raise ValueError("the two directions need different names")
    return names


def _in_pixels(points: tuple[Point, ...]) -> tuple[Point, ...]:
    """Other programs write 0 to 1 across the frame. As pixels, such a shape would silently count nobody."""
    if all(abs(value) <= 1 for point in points for value in point):
        raise ValueError("give x and y in pixels, not as shares of the frame")
    return points


def _segment(points: tuple[Point, ...]) -> tuple[Point, ...]:
    if len(points) != 2 or points[0] == points[1]:
        raise ValueError("a line has two different points")
    return points


def _polygon(points: tuple[Point, ...]) -> tuple[Point, ...]:
    if len(points) < 3:
        raise ValueError("an area has at least three corners")
    if len(points) > MAX_CORNERS:
        raise ValueError(f"has {len(points):,} corners, and the limit is {MAX_CORNERS}. Simplify the outline")
    if geometry.crosses_itself(points):
        raise ValueError("the outline crosses itself, so give the corners in order around it")
    if not geometry.area(points):
        raise ValueError("the corners enclose nothing")
    return points


Name = Annotated[str, AfterValidator(_name)]
_Coordinate = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-1e6, le=1e6)]
_Side = Annotated[int, Field(gt=0, le=1_000_000)]
_Points = tuple[tuple[_Coordinate, _Coordinate], ...]


_LinePoints = Annotated[_Points, AfterValidator(_segment), AfterValidator(_in_pixels)]
_ZonePoints = Annotated[_Points, AfterValidator(_polygon), AfterValidator(_in_pixels)]
_Directions = Annotated[tuple[Name, Name], AfterValidator(_distinct)] | None
_NAME, _LINE, _ZONE = (TypeAdapter[Any](kind) for kind in (Name, _LinePoints, _ZonePoints))
_DIRECTIONS = TypeAdapter[Any](_Directions)
_NOUNS = {"lines": "line", "zones": "zone", "ignore": "ignore"}


@dataclass(frozen=True, init=False)
class Line:
    """Going "in" is crossing to the right-hand side, facing from `start` to `end`. Points are x and y."""

    name: Name
    """If it is given none, its scene calls it "line 1", "line 2" and so on."""
    points: _LinePoints
    directions: _Directions = None
    """What "in" and "out" are called, such as "to the station" and "to town"."""

    def __init__(
        self, start: ArrayLike, end: ArrayLike, name: str = "", directions: tuple[str, str] | None = None
    ) -> None:
        with _as_usage_error(with_keys=False):
            self.__dict__["directions"] = _DIRECTIONS.validate_python(directions)
        self.__dict__.update(_checked(_LINE, [start, end], name))

    @property
    def direction_names(self) -> tuple[str, str]:
        return self.directions or ("in", "out")

    @property
    def segment(self) -> Segment:
        return self.points[0], self.points[1]


@dataclass(frozen=True, init=False)
class Zone:
    """A polygon, by the x and y of its corners in order around it."""

    name: Name
    points: _ZonePoints

    def __init__(self, points: ArrayLike, name: str = "") -> None:
        self.__dict__.update(_checked(_ZONE, points, name))


class Scene(BaseModel):
    """Where to count. Points are in pixels of the upright frame, from its top left.

    >>> Scene(lines=[Line((100, 300), (500, 300), name="door")], zones=[Zone([(0, 0), (90, 0), (0, 90)])])
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    size: tuple[_Side, _Side] | None = None
    """The width and height of the frames that the points refer to."""
    lines: tuple[Line, ...] = ()
    zones: tuple[Zone, ...] = ()
    ignore: tuple[Zone, ...] = ()
    """Nobody is counted whose feet are in one of these."""
    anchor: Anchor = "feet"
    """The point of a box that stands for the person: the middle of its lower edge, or its centre."""
    detection: DetectionOptions = DetectionOptions()
    """How to find the people, where the caller does not say."""

    def __init__(self, /, **fields: Any) -> None:
        """Raises a UsageError that names each key at fault."""
        named = {key: _named(fields[key], noun) for key, noun in _NOUNS.items() if key in fields}
        with _as_usage_error():
            super().__init__(**fields | named)

    @model_validator(mode="before")
    @classmethod
    def _bound(cls, table: Any) -> Any:
        """Runs before the outlines are checked, which is the slow part."""
        groups = table.values() if isinstance(table, Mapping) else ()
        shapes = (shape for group in groups if isinstance(group, list | tuple) for shape in group)
        outlines = (s.get("points") if isinstance(s, Mapping) else getattr(s, "points", ()) for s in shapes)
        count = sum(len(points) for points in outlines if isinstance(points, Sized))
        if count > MAX_POINTS:
            raise ValueError(f"the scene has {count:,} points, and the limit is {MAX_POINTS:,}. Simplify it")
        return table

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in _NOUNS:
            shapes: Sequence[Line | Zone] = getattr(self, key)
            for index, shape in enumerate(shapes):
                if any(shape.name == other.name for other in shapes[:index]):
                    raise ValueError(f'{key}: two are named "{shape.name}". Rename one')
                if self.size and not geometry.reaches_frame(shape.points, self.size):
                    raise ValueError(
                        f'{key}: "{shape.name}" lies outside the {_by(self.size)} frame. '
                        "Give x and y in pixels from the top left"
                    )
        return self

    def as_table(self) -> dict[str, Any]:
        """All that differs from the defaults, in the types of JSON."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def with_detection(self, **given: Any) -> "Scene":
        """With these options in place of its own. None leaves one as it is."""
        given = {key: own for key, own in given.items() if own is not None}
        kept = self.detection.model_dump(exclude={"person_class"} if "model" in given else None)
        return Scene(**dict(self) | {"detection": kept | given})

    def for_size(self, size: tuple[int, int]) -> "Scene":
        """This scene, bound to frames of this width and height. InputError if it is bound to others."""
        if self.size is None:
            return Scene(**dict(self) | {"size": size})
        if self.size != size:
            raise InputError(
                f"the frame is {_by(size)}, but the lines and zones are for {_by(self.size)}. "
                "Count it with a scene of its own size."
            )
        return self

    def with_flags(
        self,
        lines: OneOrMore[str] = (),
        zones: OneOrMore[str] = (),
        ignore: OneOrMore[str] = (),
        anchor: Anchor | None = None,
    ) -> "Scene":
        """This scene and more shapes, each written as on the command line: `[NAME=]X1,Y1,X2,Y2...`."""
        table: dict[str, Any] = dict(self) | {"anchor": anchor or self.anchor}
        for key, given in (("lines", lines), ("zones", zones), ("ignore", ignore)):
            texts: list[str] = listed(given)
            table[key] += tuple(_from_flag(_NOUNS[key], text) for text in texts)
        return Scene(**table)


def _checked(outline: TypeAdapter[Any], points: Any, name: str) -> dict[str, Any]:
    try:
        rows = np.asarray(points, np.float64)
    except (TypeError, ValueError):
        rows = np.empty(1)
    if rows.shape[1:] != (2,):
        raise UsageError(f"A point is two numbers, x and y, and these are not: {points!r:.80}.")
    with _as_usage_error(with_keys=False):
        return {
            "name": name and _NAME.validate_python(name),
            "points": outline.validate_python(rows.tolist()),
        }


def _named(shapes: Any, noun: str) -> Any:
    """With a name for each shape that has none. Anything but a list is left for the checks to refuse."""
    shapes = [shapes] if isinstance(shapes, Line | Zone) else shapes
    if not isinstance(shapes, list | tuple):
        return shapes
    named = [copy(shape) for shape in shapes]
    for number, shape in enumerate(named, 1):
        if isinstance(shape, Line | Zone) and not shape.name:
            shape.__dict__["name"] = f"{noun} {number}"
    return named


@contextmanager
def _as_usage_error(with_keys: bool = True) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        shown = error.errors()[: _FAULTS_SHOWN if with_keys else 1]
        faults = ((".".join(map(str, fault["loc"])) * with_keys, _cause(fault["msg"])) for fault in shown)
        raise UsageError("; ".join(": ".join(filter(None, fault)) for fault in faults) + ".") from None


def _from_flag(flag: str, text: str) -> Line | Zone:
    name, _, numbers = text.rpartition("=")
    try:
        values = [float(value) for value in numbers.split(",")]
        points = list(zip(values[::2], values[1::2], strict=True))
    except ValueError:
        raise UsageError(f"--{flag} {text}: expected pairs of numbers, as [NAME=]X1,Y1,X2,Y2...") from None
    try:
        if flag == "line":
            start, end = _checked(_LINE, points, "")["points"]
            return Line(start, end, name.strip())
        return Zone(points, name.strip())
    except UsageError as error:
        raise UsageError(f"--{flag} {text}: {error}") from None


def _cause(message: str) -> str:
    """Pydantic's words for a dataclass speak of Python, and these may be about a file."""
    plain = message.replace("Unexpected keyword argument", "Extra inputs are not permitted")
    return plain.removeprefix("Value error, ")


def _by(size: tuple[int, int]) -> str:
    return f"{size[0]}x{size[1]}"
