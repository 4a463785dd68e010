"""Aggregated channel features, after Dollar, Appel, Belongie and Perona (PAMI 2014)."""

from typing import Literal

import numpy as np
from numpy import float32 as f32
from numpy import int16 as i16

from passerby.arrays import Array, Floats, Planes
from passerby.features.base import Feature
from passerby.jit import aligned, kernel, scratch, subkernel

ORIENTATIONS = 6
MAGNITUDE = 3
CHANNELS = MAGNITUDE + 1 + ORIENTATIONS

CONTRAST_FLOOR = 8.0
"""Grey levels over two pixels, added to the local contrast so that flat areas do not amplify noise."""
COLOUR_FLOOR = 48.0
"""Added to R + G + B, for the same reason in dark areas."""
COLOUR_GAIN, MAGNITUDE_GAIN, ORIENTATION_GAIN = 255.0, 180.0, 250.0
"""These spread each channel over a byte."""


class Channels(Feature):
    """Ten bytes a cell: brightness, two of colour, edge strength, and edge strength in six directions.

    Edges are measured on smoothed brightness and divided by the contrast of the 3x3 cells around.
    Every channel is then smoothed over its neighbours, which forgives a small shift.
    """

    kind: str = "channels"
    cell: Literal[2, 4] = 4

    @property
    def margin(self) -> int:
        return 3 * self.cell  # one cell each for the gradient, the contrast and the smoothing

    @property
    def channels(self) -> int:
        return CHANNELS

    @property
    def families(self) -> list[str]:
        return ["colour"] * MAGNITUDE + ["edge strength"] + ["edge direction"] * ORIENTATIONS

    @property
    def directions(self) -> Floats:
        return np.append(np.full(MAGNITUDE + 1, np.nan), np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS)

    def maps(self, planes: Planes) -> Array:
        rows, columns = self.grid_shape(planes)
        out = aligned((CHANNELS, rows, columns), np.uint8)
        if out.size:
            _channels(np.ascontiguousarray(planes), self.cell, _work_rows(planes.shape[2], columns), out)
        return out


@scratch
def _work_rows(width: int, columns: int) -> tuple[Array, ...]:
    pixel_rows = aligned((10, width + 32), i16)
    sums, pooled = aligned((CHANNELS, width), i16), aligned((3, CHANNELS, columns), f32)
    flat = sums.reshape(-1).view(np.uint32), pooled.reshape(3, -1)
    return pixel_rows, sums, pooled, *flat, aligned(pooled.shape, f32), aligned((2, columns + 16), f32)


@kernel
def _channels(planes: Array, cell: int, work: tuple[Array, ...], out: Array) -> None:
    """out (10, h / cell, w / cell) from planes (3, h, w). Edges are replicated at every step.

    Each step runs one row of cells behind the last, through rings of three rows that stay in cache.
    """
    _, height, width = planes.shape
    _, rows, columns = out.shape
    pixel_rows, sums, pooled, paired_sums, flat_pooled, scaled, cell_rows = work
    grey, smooth, padded = pixel_rows[:3], pixel_rows[3:6], pixel_rows[6]
    dx, dy, length = pixel_rows[7, :width], pixel_rows[8], pixel_rows[9]
    line, contrast = cell_rows[0], cell_rows[1, :columns]
    greyed = smoothed = 0
    for row in range(rows + 2):
        if row < rows:
            for x in range(len(paired_sums)):
                paired_sums[x] = 0
            for y in range(row * cell, (row + 1) * cell):
                while smoothed < min(y + 2, height):
                    while greyed < min(smoothed + 2, height):
                        _grey(planes[0, greyed], planes[1, greyed], planes[2, greyed], grey[greyed % 3])
                        greyed += 1
                    up, at, down = _ring(smoothed, height)
                    _smooth_pixels(grey[up], grey[at, :width], grey[down], padded, smooth[at])
                    smoothed += 1
                up, at, down = _ring(y, height)
                _gradient(smooth[up], smooth[at], smooth[down], dx, dy, length)
                _vote(dx, dy, length, sums)
                _add(length, sums[MAGNITUDE])
                for channel in range(3):
                    _add(planes[channel, y], sums[channel])
            _pool(paired_sums, cell, flat_pooled[row % 3])
        if 1 <= row <= rows:
            up, at, down = _ring(row - 1, rows)
            _blur(pooled[up, MAGNITUDE], pooled[at, MAGNITUDE], pooled[down, MAGNITUDE], line, contrast)
            _scale(pooled[at], contrast, f32(cell * cell), scaled[at])
        if row >= 2:
            up, at, down = _ring(row - 2, rows)
            for channel in range(CHANNELS):
                _blur(scaled[up, channel], scaled[at, channel], scaled[down, channel], line, contrast)
                _to_bytes(contrast, out[channel, row - 2])


@subkernel
def _ring(index: int, count: int) -> tuple[int, int, int]:
    """Where a ring of three keeps a row and its two neighbours."""
    return max(index - 1, 0) % 3, index % 3, min(index + 1, count - 1) % 3


@subkernel
def _grey(red: Array, green: Array, blue: Array, out: Array) -> None:
    """Four times the brightness."""
    for x in range(len(red)):
        out[x] = i16(red[x]) + 2 * i16(green[x]) + i16(blue[x])


@subkernel
def _smooth_pixels(up: Array, at: Array, down: Array, line: Array, out: Array) -> None:
    """A 1-2-1 filter both ways, not divided. out has one replicated pixel at each end."""
    width = len(at)
    for x in range(width):
        line[x + 1] = up[x] + 2 * at[x] + down[x]
    line[0], line[width + 1] = line[1], line[width]
    for x in range(width):
        out[x + 1] = line[x] + 2 * line[x + 1] + line[x + 2]
    out[0], out[width + 1] = out[1], out[width]


@subkernel
def _gradient(up: Array, at: Array, down: Array, dx: Array, dy: Array, length: Array) -> None:
    """Central differences of padded rows, in eighths of a grey level: all that follows fits 16 bits."""
    for x in range(len(dx)):
        dx[x] = i16(at[x + 2] - at[x] + 4) >> 3
    for x in range(len(dx)):
        dy[x] = i16(down[x + 1] - up[x + 1] + 4) >> 3
    for x in range(len(dx)):
        across, along = f32(dx[x]), f32(dy[x])
        length[x] = np.int32(np.sqrt(across * across + along * along) + f32(0.5))


@subkernel
def _vote(dx: Array, dy: Array, length: Array, sums: Array) -> None:
    """Add each gradient to the directions within 30 degrees of it, by 1 - 2 |sin(angle between)|.

    That is within 5 % of linear interpolation, and needs no arctangent. One loop serves a direction and
    the one at right angles; a loop with more outputs is not vectorised.
    """
    for k in range(3):
        first, second = sums[MAGNITUDE + 1 + k], sums[MAGNITUDE + 4 + k]
        cosine, sine = i16((8, 7, 4)[k]), i16((0, 4, 7)[k])  # times 8, of 0, 30 and 60 degrees
        for x in range(len(dx)):
            across, along, size = dx[x], dy[x], length[x]
            first[x] += _share(size, i16(along * cosine - across * sine))
            second[x] += _share(size, i16(across * cosine + along * sine))


@subkernel
def _share(size: i16, cross: i16) -> i16:
    off = i16(max(cross, i16(-cross)) >> 2)
    return max(i16(size - off), i16(0))


@subkernel
def _add(values: Array, total: Array) -> None:
    for x in range(len(total)):
        total[x] += values[x]


@subkernel
def _pool(pairs: Array, cell: int, out: Array) -> None:
    """Sums of `cell` 16-bit neighbours, which are two to a word."""
    if cell == 2:
        for x in range(len(out)):
            out[x] = np.int32((pairs[x] & 0xFFFF) + (pairs[x] >> 16))
    else:
        for x in range(len(out)):
            pair = np.uint32(pairs[2 * x] + pairs[2 * x + 1])
            out[x] = np.int32((pair & 0xFFFF) + (pair >> 16))


@subkernel
def _blur(up: Array, at: Array, down: Array, line: Array, out: Array) -> None:
    """A 1-2-1 filter both ways."""
    width = len(at)
    for x in range(width):
        line[x + 1] = up[x] + f32(2) * at[x] + down[x]
    line[0], line[width + 1] = line[1], line[width]
    for x in range(width):
        out[x] = (line[x] + f32(2) * line[x + 1] + line[x + 2]) * f32(1 / 16)


@subkernel
def _scale(sums: Array, contrast: Array, area: f32, out: Array) -> None:
    """out (10, columns) in the range of a byte, from cell sums of R, G, B and edges. Spoils `contrast`."""
    red, green, blue = sums[0], sums[1], sums[2]
    light, warm, cool = out[0], out[1], out[2]
    for x in range(len(contrast)):
        light[x] = (red[x] + f32(2) * green[x] + blue[x]) * (f32(0.25) / area)
    for x in range(len(contrast)):
        r, g, b = red[x], green[x], blue[x]
        gain = f32(COLOUR_GAIN) / (r + g + b + f32(COLOUR_FLOOR) * area)
        warm[x] = f32(128) + (r - g) * gain
        cool[x] = f32(128) + (b - f32(0.5) * (r + g)) * gain
    for x in range(len(contrast)):
        contrast[x] = f32(1) / (contrast[x] + f32(8 * CONTRAST_FLOOR) * area)
    for channel in range(MAGNITUDE, CHANNELS):
        source, target = sums[channel], out[channel]
        gain = f32(MAGNITUDE_GAIN if channel == MAGNITUDE else ORIENTATION_GAIN)
        for x in range(len(contrast)):
            target[x] = source[x] * contrast[x] * gain


@subkernel
def _to_bytes(values: Array, out: Array) -> None:
    for x in range(len(out)):
        out[x] = np.int32(min(max(values[x] + f32(0.5), f32(0)), f32(255)))
