"""A graph that takes one image: what to feed it, and what it answers."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from passerby.arrays import Array, Floats
from passerby.detection.runtime import GraphError, Port, Session

Outputs: TypeAlias = dict[str, Array]

MAX_INPUT_VALUES = 3 * 4096**2
_REALS = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
_TYPES = _REALS | {"tensor(int64)": np.int64, "tensor(int32)": np.int32, "tensor(bool)": np.bool_}
MASK, SIZES = "pixel_mask", "orig_target_sizes"
"""The inputs that DETR and RT-DETR can have beside the image."""


@dataclass(frozen=True)
class Network:
    session: Session
    image: Port
    others: tuple[Port, ...]

    @classmethod
    def of(cls, session: Session) -> Self | None:
        """None unless it takes one image as (batch, 3, height, width) real numbers."""
        others = tuple(port for port in session.inputs if port.name in (MASK, SIZES) and port.type in _TYPES)
        images = [port for port in session.inputs if port not in others]
        if len(images) != 1 or images[0].type not in _REALS or images[0].shape[1:2] not in ((3,), (None,)):
            return None
        if any(
            np.prod([side or 1 for side in port.shape], dtype=float) > MAX_INPUT_VALUES
            for port in session.inputs
        ):
            raise GraphError("its input is larger than one image of 4096x4096 pixels")
        return cls(session, images[0], others) if len(images[0].shape) == 4 else None

    @property
    def size(self) -> tuple[int, int] | None:
        """The height and width that it declares. If only one is fixed, a square of that."""
        height, width = self.image.shape[2:]
        side = height or width
        return (height or side, width or side) if side else None

    def run(self, values: Floats) -> Outputs:
        """`values` are (3, height, width). A graph with a fixed batch gets the same image in each place."""
        batch, (height, width) = self.image.shape[0] or 1, values.shape[1:]
        images = values[None] if batch == 1 else values[None].repeat(batch, axis=0)
        feeds = {self.image.name: images.astype(_REALS[self.image.type], copy=False)}
        for port in self.others:
            if port.name == SIZES:
                feeds[SIZES] = np.array([[width, height]] * batch, _TYPES[port.type])
            else:
                sides = [own or side for own, side in zip(port.shape, (batch, height, width), strict=False)]
                feeds[MASK] = np.ones(sides, _TYPES[port.type])
        return self.session.run(feeds)


def of_one_image(outputs: Outputs) -> Outputs:
    """Without the batch's axis, and in float32 at least."""
    return {
        name: each[0].astype(np.float32) if each.dtype == np.float16 else each[0]
        for name, each in outputs.items()
    }
