"""From labelled images to a network's weights."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from passerby.detection.convnet.recipe import NetworkRecipe
from passerby.detection.convnet.weights import Weights
from passerby.stored import checksum
from passerby.threads import thread_count
from passerby.training.convnet import model
from passerby.training.convnet.crops import Cropper
from passerby.training.convnet.descent import PART, PARTS, descend
from passerby.training.convnet.folding import folded, unfolded_weights
from passerby.training.convnet.images import store_images
from passerby.training.corpus import Corpus

MEASURED_PARTS = 100
"""The batch norms and the bytes' ranges are measured on at most so many parts of a step."""


def fit_weights(
    recipe: NetworkRecipe,
    start: Weights | None,
    corpus: Corpus,
    sets: Sequence[int],
    seed: int,
    checkpoint: Path | None,
) -> Weights:
    """`sets` numbers each sample's data set."""
    images, layers, schedule = store_images(corpus), recipe.network.layers, recipe.training
    cropper, rng = Cropper(images, sets, recipe.augment), np.random.default_rng(seed)
    steps = min(schedule.steps, math.ceil(len(images) * schedule.crops_per_image / (PART * PARTS)))
    batches = [
        cropper.batch(PART, np.empty((0, 4)), rng, mosaics=False).inputs
        for _ in range(min(MEASURED_PARTS, steps * PARTS))
    ]
    parameters = unfolded_weights(start, batches) if start else model.initial(layers, rng)
    run = (
        recipe.model_dump_json(include={"network", "training", "augment"}),
        seed,
        start and checksum(start.arrays()),
    )
    identity = hashlib.sha256(repr(run).encode())
    for image in images:
        identity.update(image.people.tobytes() + image.ignore.tobytes() + image.halvings[-1].tobytes())
    saving = (checkpoint, identity.hexdigest()) if checkpoint else None
    parameters = descend(
        recipe, parameters, cropper, steps, seed, thread_count(corpus.threads), corpus.report, saving
    )
    corpus.report("Rounding to 8 bits", 0, 1)
    return folded(layers, parameters, batches)
