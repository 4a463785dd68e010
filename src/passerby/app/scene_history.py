"""The shapes that were drawn, with undo and redo. Each size of frame has its own, so none is ever lost."""

import numpy as np

from passerby.video.scene import Line, Scene, Zone

MOST_STEPS = 200


class SceneHistory:
    def __init__(self) -> None:
        self._done, self._undone = [Scene()], list[Scene]()
        self._by_size = {self.scene.size: self._done}
        self.left_behind: Scene | None = None
        """What was drawn on the footage before, if that had another size, until the user decides about it."""

    @property
    def scene(self) -> Scene:
        return self._done[-1]

    def draw(self, scene: Scene) -> None:
        if scene != self.scene:
            self._done[:], self._undone = [*self._done[-MOST_STEPS:], scene], []

    def undo(self) -> None:
        if len(self._done) > 1:
            self._undone.append(self._done.pop())

    def redo(self) -> None:
        if self._undone:
            self._done.append(self._undone.pop())

    def resize(self, size: tuple[int, int]) -> None:
        if size != (old := self.scene).size:
            self._done, self._undone = self._by_size.setdefault(size, [Scene(size=size)]), []
            left = old if _has_shapes(old) else self.left_behind
            self.left_behind = None if _has_shapes(self.scene) else left

    def bring_along(self) -> None:
        """Stretch the shapes that were left behind over this size of frame."""
        if (old := self.left_behind) and old.size and (size := self.scene.size):
            scale = np.divide(size, old.size)
            ends = (np.round(scale * own.points, 1) for own in old.lines)
            lines = [
                Line(a, b, own.name, own.directions) for own, (a, b) in zip(old.lines, ends, strict=True)
            ]
            zones, ignore = (
                [Zone(np.round(scale * own.points, 1), own.name) for own in areas]
                for areas in (old.zones, old.ignore)
            )
            self.draw(Scene(size=size, lines=lines, zones=zones, ignore=ignore, anchor=old.anchor))
        self.leave_behind()

    def leave_behind(self) -> None:
        self.left_behind = None

    def as_dict(self) -> dict[str, object]:
        return {
            "undo": len(self._done) > 1,
            "redo": bool(self._undone),
            "left_behind": self.left_behind and self.left_behind.size,
        }


def _has_shapes(scene: Scene) -> bool:
    return bool(scene.lines or scene.zones or scene.ignore)
