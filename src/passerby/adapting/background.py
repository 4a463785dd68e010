"""The camera's view with nobody passing, and the check that there is such a view."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from passerby.adapting.statics import Empty
from passerby.adapting.stills import Still, check_shape
from passerby.arrays import Floats, Mask, Pixels
from passerby.detection.correlation import local_correlation
from passerby.errors import InputError

MEDIAN_OF = 25
THUMBNAIL = 160
"""Views are compared with their longer side this long."""
SHAKE = 1
"""Pixels of a thumbnail by which a fixed camera may sway: about 1 % of the frame."""
SAME_DETAIL = 0.6
"""The correlation from which a detail is the same."""
MIN_SHARE = 0.3
"""Of the view's detail, this much must be in place. A crowd may hide the rest."""
SAME_LEVEL, PLAIN_SHARE = 10, 0.45
"""On a plain floor all the detail is people. A frame fits if this share is plain and unchanged."""
CLEAR_PEAK = 0.1
"""Of phase correlation. Noise in a blank view peaks at about 0.03."""
MAX_STRAYS = 0.15
"""The share of frames that may show something else, as when a lorry passes."""


def fixed_background(stills: Sequence[Still]) -> Pixels:
    """The median frame. InputError if the camera moves."""
    stack = np.stack([still.pixels for still in stills[:: -(-len(stills) // MEDIAN_OF)]])
    stack.partition(len(stack) // 2, axis=0)
    background: Pixels = stack[len(stack) // 2].copy()
    frames = [still.pixels for still in stills]
    shares = shares_in_place(frames, background)
    is_off = (shares < MIN_SHARE) | _shifted(frames, frames[shares.argmax()])
    strays = np.flatnonzero(is_off & (_plain_shares(frames, background) < PLAIN_SHARE))
    if len(strays) > MAX_STRAYS * len(stills):
        raise InputError(
            f"The camera moves, or the footage shows several views: {len(strays) / len(stills):.0%} of the "
            f"frames do not line up with the rest, such as {stills[strays[0]].where}. What a model learns "
            "about each place holds only for a fixed camera. Give footage of one still view."
        )
    return background


def check_empties(empties: Sequence[Empty], background: Pixels) -> None:
    for each in empties:
        check_shape(each.where, each.pixels, background.shape[:2])
    if empties and shares_in_place([each.pixels for each in empties], background).max() < MIN_SHARE / 2:
        raise InputError(f"{empties[0].where}: shows another view than the footage. Give one of this camera.")


def shares_in_place(frames: Sequence[Pixels], background: Pixels) -> Floats:
    """For each frame, how much of its detail is where the background has it."""
    alike, weight = local_correlation(
        np.stack([_thumbnail(pixels) for pixels in frames]), _thumbnail(background)
    )
    return np.asarray(((weight * (alike > SAME_DETAIL)).sum(axis=(1, 2)) + 1) / (weight.sum(axis=(1, 2)) + 1))


def _plain_shares(frames: Sequence[Pixels], background: Pixels) -> Floats:
    views, view = np.stack([_thumbnail(pixels) for pixels in frames]), _thumbnail(background)
    is_plain = (local_correlation(views, view)[1] == 0) & (abs(views - view.astype(int)) < SAME_LEVEL)
    return np.asarray(is_plain.mean(axis=(1, 2)))


def _shifted(frames: Sequence[Pixels], reference: Pixels) -> Mask:
    """Which frames fit the reference far better when moved, by phase correlation. It sees a slow pan."""
    views = np.stack([_thumbnail(pixels) for pixels in (reference, *frames)])
    spectra = np.fft.rfft2(views * np.outer(*map(np.hanning, views.shape[1:])))
    cross = spectra[1:] * spectra[0].conj()
    fit = np.fft.irfft2(cross / (abs(cross) + 1e-9), views.shape[1:])
    in_place = np.roll(fit, SHAKE, axis=(1, 2))[:, : 2 * SHAKE + 1, : 2 * SHAKE + 1]
    return np.asarray(fit.max(axis=(1, 2)) > np.maximum(2 * in_place.max(axis=(1, 2)), CLEAR_PEAK))


def _thumbnail(pixels: Pixels) -> Pixels:
    image = Image.fromarray(pixels).convert("L")
    image.thumbnail((THUMBNAIL, THUMBNAIL), Image.Resampling.BOX)
    return np.asarray(image)
