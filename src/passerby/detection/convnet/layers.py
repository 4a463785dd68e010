"""The network's layers, and what they read and answer: for training, the 8-bit graph and explanations."""

from typing import NamedTuple

import numpy as np

from passerby.arrays import Array, Boxes, Floats, Planes
from passerby.features.channels import CHANNELS, Channels
from passerby.jit import kernel

FEATURE = Channels(cell=2)
INPUTS = 4 * CHANNELS
"""A place of the input is 2x2 cells of the maps, by channel, then row, then column."""
INPUT_STRIDE, STRIDE, BLOCK = 4, 8, 16
"""Pixels from one place to the next: of the input, of the answers, and of the deepest layers."""
RIM = 6
"""The pixels that an image needs before its first block. After its last, it needs the rest of a block."""
REACH = 3, 3
"""How many blocks away, across and down, the picture has a say in an answer. Gating pays for each."""

PERSON = 36
"""What the least height searched is scaled to."""
SMALLEST, LARGEST = 30, 80
"""The sizes that it answers for: an octave, with some to spare."""
WIDTH_WEIGHT = 1.2
"""A person's size is their height, or their width times this if that is more."""

SCORE, OFFSET, SIZE, OUTPUTS = 0, 1, 3, 5
"""An answer: the log-odds; the centre's x and y from its place, in strides; and the logarithms of the width
and height over `PERSON`."""


class Layer(NamedTuple):
    """A convolution, then a ReLU unless it is the last."""

    name: str
    inputs: int
    outputs: int
    kernel: tuple[int, int] = (1, 1)
    stride: int = 1
    before: int | None = None
    """The padding above and to the left, if it is not half of the kernel. The rest goes after."""
    unfolds: bool = False
    """Whether its outputs become 2x2 places, with a quarter of the channels each."""
    adds: str | None = None
    """The layer whose result is then added."""

    @property
    def padding(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """Above and below, and left and right."""
        rows, columns = (
            (before := side // 2 if self.before is None else self.before, side - self.stride - before)
            for side in self.kernel
        )
        return rows, columns


def layers(widths: tuple[int, int, int], mixers: int) -> list[Layer]:
    """Depth is in 1x1 layers where it can be, since those add nothing to `REACH`."""
    first, fine, deep = widths
    stack = [
        Layer("stem", INPUTS, first),
        Layer("down1", first, fine, (3, 3), 2, before=0),
        Layer("fine", fine, fine, (3, 3), adds="down1"),
        Layer("down2", fine, deep, (3, 3), 2, before=1),
    ]
    for name in ("deep1", "deep2"):
        stack.append(Layer(name, deep, deep, (3, 3), adds=stack[-1].name))
        for number in range(mixers):
            stack.append(Layer(f"{name}_spread{number}", deep, 2 * deep))
            stack.append(Layer(f"{name}_mix{number}", 2 * deep, deep, adds=stack[-2].name))
    up = Layer("up", deep, 4 * fine, unfolds=True, adds="fine")
    return [*stack, up, Layer("head", fine, 2 * fine), Layer("answer", 2 * fine, OUTPUTS)]


def sizes(boxes: Boxes) -> Floats:
    return np.maximum(boxes[:, 3] - boxes[:, 1], WIDTH_WEIGHT * (boxes[:, 2] - boxes[:, 0]))


def unfolded(values: Array) -> Array:
    """(..., 2 * rows, 2 * columns, n) from (..., rows, columns, 4 * n), for NumPy and for JAX."""
    *batch, rows, columns, depth = values.shape
    halves = values.reshape(*batch, rows, columns, 2, depth // 2).swapaxes(-2, -3)
    return halves.reshape(*batch, 2 * rows, 2 * columns, depth // 4)


def network_input(sheet: Planes) -> Array:
    """(height / 4, width / 4, INPUTS) bytes, which start `RIM` pixels into a sheet of whole blocks."""
    if sheet.shape[1] % BLOCK or sheet.shape[2] % BLOCK:
        raise ValueError(f"a sheet is made of blocks of {BLOCK} pixels")
    maps = FEATURE.maps(sheet)
    out = np.empty((maps.shape[1] // 2, maps.shape[2] // 2, INPUTS), np.uint8)
    out[(maps.shape[1] - RIM // 2) // 2 :] = 0
    _interleave(
        maps, np.zeros(out.shape[1], np.uint32), out.reshape(len(out), out.shape[1] * INPUTS).view(np.uint32)
    )
    return out


@kernel
def _interleave(maps: Array, line: Array, out: Array) -> None:
    """out (h / 2, w / 2 * 10): each word is 2x2 cells of one of maps (10, h, w). A row ends as line does."""
    skip = RIM // 2
    rows, columns = (maps.shape[1] - skip) // 2, (maps.shape[2] - skip) // 2
    for y in range(rows):
        row = out[y]
        for channel in range(len(maps)):  # unrolled, this would be no faster, and take a second to compile
            upper, lower = maps[channel, 2 * y + skip, skip:], maps[channel, 2 * y + skip + 1, skip:]
            for x in range(columns):
                line[x] = upper[2 * x] | upper[2 * x + 1] << 8 | lower[2 * x] << 16 | lower[2 * x + 1] << 24
            for x in range(len(line)):
                row[CHANNELS * x + channel] = line[x]
