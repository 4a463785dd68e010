"""Gradient descent on crops. The result depends on the seed, and not on the threads or on any stop."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import optax

from passerby.arrays import Array
from passerby.detection.convnet.recipe import NetworkRecipe
from passerby.training.convnet.checkpoint import read_checkpoint, write_checkpoint
from passerby.training.convnet.crops import Batch, Cropper
from passerby.training.convnet.loss import drift, loss
from passerby.training.convnet.model import Parameters
from passerby.training.convnet.sampling import Spot
from passerby.training.corpus import Report

PART, PARTS = 8, 8
"""A step's crops come in parts, each for one thread. Larger parts take half as long again."""
ANCHOR_PARTS = 2
WARM_UP, STEADY = 0.01, 0.2
"""The learning rate rises for this share of the steps, holds until this, and then falls evenly to 0."""
MINED, FALSE_ALARM = 4000, -0.6
"""How many of the latest false alarms are kept to be cut again, and the log-odds that make one."""
MOSAIC_SHARE_OF_STEPS = 0.8
"""The rest have no mosaics, as in YOLOX, or a change of colour at the waist is taken for a seam."""
CHECKPOINT_SECONDS = 60


class State(NamedTuple):
    step: Any
    parameters: Parameters
    optimiser: Any
    mined: Array
    """(n, 4) rows of `Spot`."""


def descend(
    recipe: NetworkRecipe,
    parameters: Parameters,
    cropper: Cropper,
    steps: int,
    seed: int,
    threads: int,
    report: Report,
    checkpoint: tuple[Path, str] | None = None,
    anchors: Cropper | None = None,
) -> Parameters:
    """`checkpoint` is a file, and what tells this run from any other.

    On the crops of `anchors`, the network is held to the answers that it starts with (Li and Hoiem, 2016).
    """
    optimiser = _optimiser(recipe, steps)
    state = State(np.array(0), parameters, optimiser.init(parameters), np.empty((0, 4)))
    state = read_checkpoint(*checkpoint, state) if checkpoint else state
    gradient = jax.jit(jax.grad(partial(loss, recipe.network.layers), has_aux=True))
    start, pull = parameters, jax.jit(jax.grad(partial(drift, recipe.network.layers), argnums=1))

    @jax.jit
    def update(parameters: Parameters, memory: Any, gradients: list[Parameters]) -> tuple[Parameters, Any]:
        changes, memory = optimiser.update(
            jax.tree.map(lambda *parts: sum(parts) / PARTS, *gradients), memory, parameters
        )
        return optax.apply_updates(parameters, changes), memory

    def learn(state: State, part: int) -> tuple[Parameters, list[Spot]]:
        rng = np.random.default_rng([seed, int(state.step), part])
        if anchors and part < ANCHOR_PARTS:
            return pull(start, state.parameters, anchors.batch(PART, np.empty((0, 4)), rng).inputs), []
        batch = cropper.batch(PART, state.mined, rng, mosaics=state.step < MOSAIC_SHARE_OF_STEPS * steps)
        slopes, scores = gradient(state.parameters, batch.inputs, batch.targets)
        return slopes, _false_alarms(batch, np.asarray(scores))

    saved = time.monotonic()
    # One more thread keeps the cores busy while another waits for Python.
    with ThreadPoolExecutor(min(threads + 1, PARTS), thread_name_prefix="passerby") as pool:
        for step in range(int(state.step), steps):
            gradients, alarms = zip(*pool.map(partial(learn, state), range(PARTS)), strict=True)
            mined = np.vstack([state.mined, *(spot for part in alarms for spot in part)])[-MINED:]
            parameters, memory = update(state.parameters, state.optimiser, list(gradients))
            state = State(np.array(step + 1), parameters, memory, mined)
            if checkpoint and (time.monotonic() > saved + CHECKPOINT_SECONDS or step + 1 == steps):
                write_checkpoint(*checkpoint, state)
                saved = time.monotonic()
            report("Training the network", step + 1, steps)
    return state.parameters


def _optimiser(recipe: NetworkRecipe, steps: int) -> Any:
    """Muon (Jordan et al., 2024) for the hidden kernels, and Adam for the rest."""
    schedule, layers = recipe.training, recipe.network.layers

    def rate(peak: float) -> Callable[[Any], Any]:
        shares = np.array([0, WARM_UP, STEADY, 1]) * steps
        return lambda step: jax.numpy.interp(step + 0.5, shares, np.array([0, peak, peak, 0]))

    def kinds(parameters: Parameters) -> dict[str, dict[str, str]]:
        hidden = {layer.name for layer in layers[1:-1]}
        return {
            name: {key: "muon" if key == "kernel" and name in hidden else "adam" for key in own}
            for name, own in parameters.items()
        }

    muon = optax.contrib.muon(rate(schedule.learning_rate), weight_decay=schedule.decay)
    return optax.multi_transform(
        {"muon": muon, "adam": optax.adam(rate(0.3 * schedule.learning_rate), b2=0.99)}, kinds
    )


def _false_alarms(batch: Batch, background: Array) -> list[Spot]:
    """The worst of each crop, if it has any."""
    return [
        batch.spot(crop, *divmod(int(scores.argmax()), scores.shape[1]))
        for crop, scores in enumerate(background)
        if scores.max() > FALSE_ALARM
    ]
