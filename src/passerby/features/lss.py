"""Local self-similarity (Shechtman and Irani, CVPR 2007)."""

from functools import cache
from typing import Literal

import numpy as np
from numpy import float32 as f32
from pydantic import Field

from passerby.arrays import Array, Integers, Planes
from passerby.features.base import Crops, Feature, Fill, grid_layout
from passerby.features.grey import brightness
from passerby.jit import aligned, kernel

PATCH = 5
LANES = 16
"""Crops are padded to a multiple of this, since a vector loop's remainder is the slow part."""
_WANTED, _DONE = 1, 2
NEIGHBOURS = ((0, 1), (1, 0), (0, -1), (-1, 0))
"""The shifts whose largest difference is a patch's local variance."""


@cache
def log_polar_bins(radius: int, rings: int, angles: int) -> tuple[Array, ...]:
    """Each bin's shifts, as rows of dy, dx: ring by ring from 2 pixels out, each ring by angle."""
    shifts = np.indices((2 * radius + 1,) * 2).reshape(2, -1).T - radius
    shifts = shifts[(np.hypot(*shifts.T) >= 2) & (np.hypot(*shifts.T) <= radius)]
    ring = np.minimum(np.log(np.hypot(*shifts.T) / 2) / np.log(radius / 2) * rings, rings - 1).astype(int)
    sector = np.floor(np.arctan2(*shifts.T) / (2 * np.pi) * angles + 0.5).astype(int) % angles
    return tuple(shifts[ring * angles + sector == b] for b in range(rings * angles))


class Lss(Feature):
    """How well the 5x5 patch at a cell's centre matches its surroundings, as the best match in each bin.

    A match is exp(-squared difference / max(noise, local variance)), from 0 to 1. Every value stands
    alone, so a selection of them costs only its own share.
    """

    kind: str = "lss"
    cell: Literal[4, 8, 16] = 8
    radius: int = Field(default=16, ge=4, le=40)
    rings: int = Field(default=3, ge=1, le=4)
    angles: int = Field(default=8, ge=2, le=20)
    noise: float = Field(default=8.0, ge=0.25, le=255)
    """The difference in grey levels that counts as noise."""

    @property
    def channels(self) -> int:
        return self.rings * self.angles

    @property
    def margin(self) -> int:
        return max(self._reach - self.cell - self.cell // 2 + 1, 0)

    @property
    def _reach(self) -> int:
        return self.radius + PATCH // 2

    def layout(self, height: int, width: int) -> Integers:
        """All but the window's outermost cells, whose surroundings are mostly outside it."""
        rows, columns = max(height // self.cell - 2, 0), max(width // self.cell - 2, 0)
        return np.asarray(grid_layout(self.channels, rows, columns) + np.array([0, 1, 1]))

    def footprints(self, layout: Integers) -> Integers:
        """Around the cell's own patch and all those that the bin compares it with."""
        bins = log_polar_bins(self.radius, self.rings, self.angles)
        reach = np.array([[*b.min(axis=0, initial=0)[::-1], *b.max(axis=0, initial=0)[::-1]] for b in bins])
        corners = layout[:, :0:-1] * self.cell + self.cell // 2 - PATCH // 2
        return np.asarray(np.hstack([corners, corners + PATCH]) + reach[layout[:, 0]])

    def maps(self, planes: Planes) -> Array:
        (rows, columns), phased = self.grid_shape(planes), self._phased(planes)
        out = np.empty((rows, self.channels, columns), f32)
        wanted = np.indices((rows, self.channels)).reshape(2, -1).T
        self._compute(*phased, wanted, out.reshape(-1, columns))
        return np.ascontiguousarray(out.transpose(1, 0, 2))

    def lazy_maps(self, planes: Planes) -> tuple[Array, Fill | None]:
        """A channel is computed for a whole row of cells at once. Shorter runs cost more than they save."""
        (rows, columns), phased = self.grid_shape(planes), self._phased(planes)
        states, work = (
            np.zeros((self.channels, rows), np.uint8),
            np.empty((self.channels * rows, 2), np.int64),
        )

        def fill(values: Array, starts: Integers, offsets: Integers) -> None:
            wanted = work[: _missing(np.unique(starts // columns), offsets // columns, states, work)]
            self._compute(*phased, wanted, out := np.empty((len(wanted), columns), f32))
            values.reshape(self.channels, rows, columns)[wanted[:, 1], wanted[:, 0]] = out

        return np.zeros((self.channels, rows, columns), f32), fill

    def _phased(self, planes: Planes) -> tuple[Array, Array, Array, Array]:
        """Pixels sorted by their place within a cell, so that one instruction serves many cells.

        Also gives `_match` its `down` and `across`, and the first cell of each row.
        """
        (rows, columns), cell = self.grid_shape(planes), self.cell
        border = -(-self._reach // cell)
        grey = np.pad(brightness(planes), border * cell, mode="edge")
        pitch = columns + 2 * border
        values = np.empty((len(grey), cell, pitch), np.uint8)
        _by_phase(grey, values)
        line = np.arange(-border * cell, (border + 1) * cell)
        across = line % cell * pitch + line // cell + border
        down = (line + border * cell) * cell * pitch
        bases, centres = np.arange(rows) * cell * cell * pitch, np.full(rows, border * cell + cell // 2)
        return values, down, across, np.column_stack([bases, centres, centres])

    def vectors(self, crops: Crops, layout: Integers) -> Array:
        """Only the values of `layout`. The crops are interleaved, so that one instruction serves many."""
        height, width, reach = crops.height, crops.width, self._reach
        count = crops.count + -crops.count % LANES or LANES
        values = np.zeros((height, width, count), np.uint8)
        _interleave(brightness(crops.sheet), crops.corners(1), values)
        down = np.arange(-reach, height + reach).clip(0, height - 1) * width * count
        across = np.arange(-reach, width + reach).clip(0, width - 1) * count
        cells, cell_of = np.unique(layout[:, 1] * width + layout[:, 2], return_inverse=True)
        centres = np.column_stack(np.divmod(cells, width)) * self.cell + self.cell // 2 + reach
        order = np.argsort(cell_of, kind="stable")
        out = np.empty((len(layout), count), f32)
        wanted = np.column_stack([cell_of, layout[:, 0]])[order]
        self._compute(values, down, across, np.pad(centres, ((0, 0), (1, 0))), wanted, out)
        return np.asarray(out[np.argsort(order), : crops.count].T)

    def _compute(
        self, values: Array, down: Array, across: Array, cells: Array, wanted: Array, out: Array
    ) -> None:
        bins = log_polar_bins(self.radius, self.rings, self.angles)
        shifts = np.concatenate([*bins, NEIGHBOURS])
        ends = np.cumsum([0, *map(len, bins), len(NEIGHBOURS)])
        work = aligned((3, out.shape[1]), np.int32)
        floor = PATCH**2 * self.noise**2
        _match(values.reshape(-1), down, across, cells.copy(), wanted.copy(), shifts, ends, floor, work, out)
        np.exp(out, out=out)


@kernel
def _by_phase(grey: Array, out: Array) -> None:
    """out (h, cell, w / cell) from grey (h, w)."""
    cell = np.uint64(out.shape[1])
    for y in range(len(grey)):
        for phase in range(cell):
            source, target = grey[y, phase:], out[y, phase]
            for x in range(np.uint64(len(target))):
                target[x] = source[x * cell]


@kernel
def _missing(tops: Array, lines: Array, states: Array, out: Array) -> int:
    """Rows of out (n, 2): each row and channel that windows in these top rows read, unless it is done.

    states (channels, rows) remembers. Returns how many there are.
    """
    flat, count = states.reshape(-1), 0
    for top in tops:
        for line in lines:
            flat[top + line] |= _WANTED
    for row in range(states.shape[1]):
        for channel in range(len(states)):
            if states[channel, row] == _WANTED:
                states[channel, row], out[count, 0], out[count, 1] = _DONE, row, channel
                count += 1
    return count


@kernel
def _interleave(grey: Array, corners: Array, out: Array) -> None:
    """out (height, width, lanes) from the crops of grey that start at corners (n, 2)."""
    for y in range(out.shape[0]):
        row = out[y]
        for n in range(len(corners)):
            source = grey[corners[n, 0] + y, corners[n, 1] :]
            for x in range(out.shape[1]):
                row[x, n] = source[x]


@kernel
def _match(
    values: Array,
    down: Array,
    across: Array,
    cells: Array,
    wanted: Array,
    shifts: Array,
    ends: Array,
    floor: float,
    work: Array,
    out: Array,
) -> None:
    """out (n, lanes): minus the least normalised difference, for each row of wanted: a cell and a bin.

    A row of cells is a base, y and x. The lanes of the pixel at y, x start at base + down[y] + across[x].
    Bin b owns shifts[ends[b]:ends[b + 1]], and the neighbours come last.
    """
    variance, best, total = work[0], work[1], work[2]
    for i in range(len(wanted)):
        cell, b = cells[wanted[i, 0]], wanted[i, 1]
        if i == 0 or wanted[i, 0] != wanted[i - 1, 0]:
            variance.fill(floor)
            for k in range(ends[-2], ends[-1]):
                _difference(values, down, across, cell, shifts[k], total)
                for lane in range(len(total)):
                    variance[lane] = max(variance[lane], total[lane])
        best.fill(2**30)
        for k in range(ends[b], ends[b + 1]):
            _difference(values, down, across, cell, shifts[k], total)
            for lane in range(len(total)):
                best[lane] = min(best[lane], total[lane])
        for lane in range(len(total)):
            out[i, lane] = max(-f32(best[lane]) / f32(variance[lane]), f32(-30))


@kernel
def _difference(values: Array, down: Array, across: Array, cell: Array, shift: Array, total: Array) -> None:
    """The sum of squared differences between a patch and the one `shift` away."""
    base, y, x = cell[0], cell[1], cell[2]
    u = x + shift[1]
    own = across[x - 2], across[x - 1], across[x], across[x + 1], across[x + 2]
    other = across[u - 2], across[u - 1], across[u], across[u + 1], across[u + 2]
    total.fill(0)
    for row in range(y - 2, y + 3):
        here, there = base + down[row], base + down[row + shift[0]]
        for lane in range(np.uint64(len(total))):
            part = np.int32(0)
            for k in range(PATCH):
                a, b = values[np.uint64(here + own[k]) + lane], values[np.uint64(there + other[k]) + lane]
                step = np.int16(np.int16(a) - np.int16(b))
                part = np.int32(part + np.uint16(step * step))
            total[lane] += part
