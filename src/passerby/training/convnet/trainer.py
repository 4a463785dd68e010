"""From labelled images to a network's weights."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from passerby.detection.convnet.recipe import NetworkRecipe, Variation
from passerby.detection.convnet.weights import Weights
from passerby.stored import checksum
from passerby.threads import thread_count
from passerby.training.convnet import model
from passerby.training.convnet.crops import Cropper
from passerby.training.convnet.descent import PART, PARTS, descend
from passerby.training.convnet.folding import folded, refolded, unfolded_weights
from passerby.training.convnet.images import StoredImage, prepared, store_images
from passerby.training.corpus import Corpus, Report

MEASURED_PARTS = 100
"""The batch norms and the bytes' ranges are measured on at most so many parts of a step."""
STRANGE = Variation(tilt=180, stretch=2, overhead_share=0.3, hidden_share=0.5)


def fit_weights(
    recipe: NetworkRecipe,
    start: Weights | None,
    corpus: Corpus,
    sets: Sequence[int],
    seed: int,
    checkpoint: Path | None,
) -> Weights:
    """`sets` numbers each sample's data set."""
    layers, schedule = recipe.network.layers, recipe.training
    read = corpus.visit(
        corpus.samples,
        lambda own, pixels, _: prepared(pixels, own.people, own.ignore),
        np.random.default_rng(0),
    )
    images = store_images(read, len(corpus.samples), corpus.report)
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


def fine_tuned(
    recipe: NetworkRecipe, start: Weights, images: Sequence[StoredImage], threads: int | None, report: Report
) -> Weights:
    """For images that are all alike, which would make it forget the rest of the world.

    The batch norms stay as they are. And the same images, turned every way and in false colours, stand in for
    that rest: there its answers must not change.
    """
    sets, rng = [0] * len(images), np.random.default_rng(0)
    cropper, anchors = Cropper(images, sets, recipe.augment), Cropper(images, sets, STRANGE, scrambles=True)
    batches = [cropper.batch(PART, np.empty((0, 4)), rng, mosaics=False).inputs for _ in range(PARTS)]
    parameters, steps = unfolded_weights(start, batches, is_frozen=True), recipe.training.steps
    parameters = descend(
        recipe, parameters, cropper, steps, 0, thread_count(threads), report, anchors=anchors
    )
    return refolded(start, parameters)
