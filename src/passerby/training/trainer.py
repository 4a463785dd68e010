"""From labelled data and a recipe of either kind to a calibrated detector."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from passerby.arguments import OneOrMore, listed
from passerby.detection.card import Card, TrainingSet
from passerby.detection.convnet.detector import NetworkDetector
from passerby.detection.convnet.recipe import NetworkRecipe
from passerby.detection.models import load
from passerby.detection.recipes import AnyRecipe, read_recipe
from passerby.detection.sliding_window.detector import WindowDetector
from passerby.detection.sliding_window.recipe import Recipe
from passerby.detection.trained import TrainedDetector
from passerby.errors import InputError, UsageError
from passerby.labels import Dataset, load_dataset
from passerby.threads import one_blas_thread
from passerby.training.calibrate import calibrate, calibrate_network
from passerby.training.corpus import Corpus, Report, hold_out
from passerby.training.stages import add_stage

MIN_IMAGES_WITH_PEOPLE = 2
"""One to learn from and one to calibrate on."""


def train(
    datasets: OneOrMore[Dataset | str | Path],
    recipe: AnyRecipe | str | Path = "default",
    *,
    seed: int = 0,
    threads: int | None = None,
    checkpoint: str | Path | None = None,
    report: Report = lambda step, done, total: None,
) -> TrainedDetector:
    """Train on labelled folders, or on what `load_dataset` read. The same seed gives the same model.

    A network's training is saved to `checkpoint` every minute, and goes on from there if the file exists.
    """
    recipe = recipe if isinstance(recipe, Recipe | NetworkRecipe) else read_recipe(recipe)
    check_trainable(recipe)
    start = _start(recipe) if isinstance(recipe, NetworkRecipe) else None
    given: list[Dataset | str | Path] = listed(datasets)
    loaded = [each if isinstance(each, Dataset) else load_dataset(each) for each in given]
    samples = [sample for dataset in loaded for sample in dataset.samples]
    if sum(len(sample.people) > 0 for sample in samples) < MIN_IMAGES_WITH_PEOPLE:
        raise InputError(f"Training needs at least {MIN_IMAGES_WITH_PEOPLE} images with a labelled person.")
    if all(sample.is_crop for sample in samples):
        raise InputError("The data holds only crops of people. Add a folder of images with nobody in them.")
    rng = np.random.default_rng(seed)
    learn_from, held = hold_out(samples, recipe.holdout, rng)
    corpus = Corpus(learn_from, threads, report)
    data = tuple(
        TrainingSet(name=d.name, images=len(d.samples), people=sum(len(s.people) for s in d.samples))
        for d in loaded
    )
    card = Card(seed=seed, data=(*(start.card.data if start else ()), *data))
    with one_blas_thread, threadpool_limits(1):  # BLAS sums in an order that depends on its thread count
        if isinstance(recipe, NetworkRecipe):
            from passerby.training.convnet.trainer import fit_weights  # it needs the extra

            sets = {sample: number for number, dataset in enumerate(loaded) for sample in dataset.samples}
            own, file = (
                [sets[sample] for sample in learn_from],
                None if checkpoint is None else Path(checkpoint),
            )
            network = NetworkDetector(
                recipe,
                fit_weights(recipe, start.weights if start else None, corpus, own, seed, file),
                card=card,
            )
            return calibrate_network(
                network, replace(corpus, samples=held), start.calibration if start else None, rng
            )
        detector = WindowDetector(recipe, (), card=card)
        for stage in recipe.stages:
            detector = add_stage(detector, stage, corpus, rng)
        return calibrate(detector, replace(corpus, samples=held), corpus.smallest_labelled, rng)


def can_train_networks() -> bool:
    return bool(find_spec("jax") and find_spec("optax"))


def check_trainable(recipe: AnyRecipe) -> None:
    if isinstance(recipe, NetworkRecipe) and not can_train_networks():
        raise UsageError(
            "Training a network needs the `train` extra. To add it, run: pip install jax optax. "
            "Or give --recipe upright, which needs no extra."
        )


def _start(recipe: NetworkRecipe) -> NetworkDetector | None:
    if recipe.training.start is None:
        return None
    start = load(recipe.training.start)
    if not isinstance(start, NetworkDetector) or start.recipe.network != recipe.network:
        raise UsageError(
            f"training.start: {recipe.training.start} is not a network of the recipe's widths and mixers."
        )
    return start.unadapted
