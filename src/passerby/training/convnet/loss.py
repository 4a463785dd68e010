"""Which places answer for which people, and what their answers cost.

Arrays here are (sides or outputs, crops, people, places), with a length of 1 on an axis that does not apply.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from passerby.arrays import Array
from passerby.detection.convnet.layers import OFFSET, PERSON, SCORE, SIZE, STRIDE, WIDTH_WEIGHT, Layer
from passerby.training.convnet.model import Parameters, forward
from passerby.training.convnet.targets import CENTRAL, PLACES, SIZES, Targets

SHARPNESS = 1.5
"""A place's wanted score falls with this power of its IoU. A higher power finds fewer people."""
CLEAR = 0.25
"""A box is a false alarm, and not just a poor fit, if its IoU with everybody is below this."""
DRIFT_WEIGHT = 0.3

_CENTRES = (np.indices((PLACES, PLACES), np.float32)[::-1].reshape(2, 1, 1, -1) + 0.5) * STRIDE


def loss(layers: Sequence[Layer], parameters: Parameters, inputs: Array, targets: Targets) -> tuple[Any, Any]:
    """The mean cost of a crop, and the scores of the places that would be false alarms."""
    return cost(forward(layers, parameters, inputs)[0], targets)


def drift(layers: Sequence[Layer], start: Parameters, parameters: Parameters, inputs: Array) -> Any:
    """How far a crop's answers have moved from those at the start, where that saw anything like a person."""
    new, old = (forward(layers, own, inputs)[0] for own in (parameters, start))
    return DRIFT_WEIGHT * (jax.nn.sigmoid(old[..., SCORE, None] + 1) * (new - old) ** 2).sum() / len(inputs)


def cost(answers: Any, targets: Targets) -> tuple[Any, Any]:
    """Quality focal loss (Li et al., NeurIPS 2020) for the scores, and GIoU for the boxes."""
    outputs = jnp.moveaxis(answers.reshape(len(answers), 1, PLACES**2, -1), 3, 0)
    centre = _CENTRES + outputs[OFFSET : OFFSET + 2] * STRIDE
    half = PERSON / 2 * jnp.exp(jnp.minimum(outputs[SIZE : SIZE + 2], 2))
    scores, boxes = outputs[SCORE], jnp.concatenate([centre - half, centre + half])
    people = jnp.moveaxis(targets.people, 2, 0)[..., None]
    iou = jax.lax.stop_gradient(_overlaps(boxes, people)[0])
    is_owned, wanted = _assigned(iou, people)
    is_person, counted = is_owned.any(axis=1, keepdims=True), targets.counted.reshape(scores.shape)
    focal = optax.sigmoid_binary_cross_entropy(scores, wanted) * (jax.nn.sigmoid(scores) - wanted) ** 2
    misfit = 1 - _overlaps(boxes, (people * is_owned).sum(axis=2, keepdims=True))[1]
    total = ((counted | is_person) * focal + wanted * misfit).sum() / len(answers)
    is_clear = counted & ~is_person & (iou < CLEAR).all(axis=1, keepdims=True)
    return total, jnp.where(is_clear, scores, -jnp.inf).reshape(-1, PLACES, PLACES)


def _assigned(iou: Any, people: Any) -> tuple[Any, Any]:
    """Whose each place is, and the score that it should give (after Feng et al., ICCV 2021).

    Of the people near a place, it goes to the one whom its box fits best. So it does not learn a box that is
    halfway between two people. A person's best place learns its own IoU, and their other places less.
    """
    sides = people[2:] - people[:2]
    is_near = (abs(_CENTRES - (people[:2] + people[2:]) / 2) <= jnp.maximum(CENTRAL * sides, STRIDE)).all(0)
    fit = (is_near & (sides[0] > 0)) * (iou + 1e-3)
    is_owned = (fit > 0) & (np.arange(iou.shape[1])[:, None] == fit.argmax(axis=1, keepdims=True))
    best = (fit * is_owned).max(axis=2, keepdims=True) + 1e-6
    size = jnp.maximum(sides[1], WIDTH_WEIGHT * sides[0])
    suits = jnp.interp(size, np.array(SIZES, np.float32), np.array([0, 1, 1, 0], np.float32))
    return is_owned, (is_owned * suits * best * (fit / best) ** SHARPNESS).sum(axis=1, keepdims=True)


def _overlaps(first: Any, second: Any) -> tuple[Any, Any]:
    """IoU and GIoU."""
    shared = _area(jnp.maximum(jnp.minimum(first[2:], second[2:]) - jnp.maximum(first[:2], second[:2]), 0))
    union = _area(first[2:] - first[:2]) + _area(second[2:] - second[:2]) - shared + 1e-3
    hull = _area(jnp.maximum(first[2:], second[2:]) - jnp.minimum(first[:2], second[:2])) + 1e-3
    return shared / union, shared / union + union / hull - 1


def _area(sides: Any) -> Any:
    return sides[0] * sides[1]
