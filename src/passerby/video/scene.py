"""What to count in one camera's view: lines, zones and areas to ignore."""

from collections.abc import Mapping, Sequence, Sized
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from passerby.arguments import OneOrMore, listed
from passerby.errors import InputError, UsageError
from passerby.video import geometry
from passerby.video.geometry import Point, Segment

MAX_CORNERS = 500
"""Of one outline. Checking that it does not cross itself compares every two edges."""
MAX_POINTS = 5_000
"""Of a whole scene. Each is looked at for every person in every frame."""
_FAULTS_SHOWN = 10


def _name(name: str) -> str:
    if not name.strip() or not name.isprintable():
        raise ValueError("a name is one line of visible text")
    return name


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


_Name = Annotated[str, AfterValidator(_name)]
_Coordinate = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-1e6, le=1e6)]
_Side = Annotated[int, Field(gt=0, le=1_000_000)]
_Points = tuple[tuple[_Coordinate, _Coordinate], ...]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Line(_Table):
    """Going "in" is crossing to the right-hand side, facing from the first point to the second."""

    name: _Name
    points: Annotated[_Points, AfterValidator(_segment), AfterValidator(_in_pixels)]

    @property
    def segment(self) -> Segment:
        return self.points[0], self.points[1]


class Area(_Table):
    name: _Name
    points: Annotated[_Points, AfterValidator(_polygon), AfterValidator(_in_pixels)]


class Scene(_Table):
    """Points are x and y in pixels of the upright frame."""

    size: tuple[_Side, _Side] | None = None
    """The width and height of the frames that the points refer to."""
    lines: tuple[Line, ...] = ()
    zones: tuple[Area, ...] = ()
    ignore: tuple[Area, ...] = ()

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
        for key in ("lines", "zones", "ignore"):
            shapes: Sequence[Line | Area] = getattr(self, key)
            for index, shape in enumerate(shapes):
                if any(shape.name == other.name for other in shapes[:index]):
                    raise ValueError(f'{key}: two are named "{shape.name}". Rename one')
                if self.size and not geometry.reaches_frame(shape.points, self.size):
                    raise ValueError(
                        f'{key}: "{shape.name}" lies outside the {_by(self.size)} frame. '
                        "Give x and y in pixels from the top left"
                    )
        return self

    def for_size(self, size: tuple[int, int]) -> "Scene":
        """This scene, bound to frames of this width and height. InputError if it is bound to others."""
        if self.size is None:
            return parse_scene({**dict(self), "size": size})
        if self.size != size:
            raise InputError(
                f"the frame is {_by(size)}, but the lines and zones are for {_by(self.size)}. "
                "Count it with a scene of its own size."
            )
        return self

    def with_flags(
        self, lines: OneOrMore[str] = (), zones: OneOrMore[str] = (), ignore: OneOrMore[str] = ()
    ) -> "Scene":
        """This scene and more shapes, each written as on the command line: `[NAME=]X1,Y1,X2,Y2...`."""
        table = dict(self)
        for key, flag, kind, texts in (
            ("lines", "line", Line, lines),
            ("zones", "zone", Area, zones),
            ("ignore", "ignore", Area, ignore),
        ):
            each: list[str] = listed(texts)
            for text in each:
                table[key] += (_from_flag(kind, flag, text, len(table[key]) + 1),)
        return parse_scene(table)


def parse_scene(table: Mapping[str, Any]) -> Scene:
    """Raises a UsageError that names each key at fault."""
    try:
        return Scene.model_validate(table)
    except ValidationError as error:
        shown = error.errors()[:_FAULTS_SHOWN]
        faults = ((".".join(map(str, fault["loc"])), _cause(fault["msg"])) for fault in shown)
        raise UsageError("; ".join(": ".join(filter(None, fault)) for fault in faults) + ".") from None


def _from_flag(kind: type[Line | Area], flag: str, text: str, number: int) -> Line | Area:
    name, _, numbers = text.rpartition("=")
    try:
        values = [float(value) for value in numbers.split(",")]
        points = tuple(zip(values[::2], values[1::2], strict=True))
    except ValueError:
        raise UsageError(f"--{flag} {text}: expected pairs of numbers, as [NAME=]X1,Y1,X2,Y2...") from None
    try:
        return kind(name=name.strip() or f"{flag} {number}", points=points)
    except ValidationError as error:
        raise UsageError(f"--{flag} {text}: {_cause(error.errors()[0]['msg'])}.") from None


def _cause(message: str) -> str:
    return message.removeprefix("Value error, ")


def _by(size: tuple[int, int]) -> str:
    return f"{size[0]}x{size[1]}"
