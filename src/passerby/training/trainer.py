"""The one training loop, for every recipe."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from passerby.arguments import OneOrMore, listed
from passerby.classifiers import Lesson
from passerby.classifiers.regressor import Refiner
from passerby.detection.card import Card, TrainingSet
from passerby.detection.sliding_window.detector import WindowDetector
from passerby.detection.sliding_window.recipe import Recipe, StageRecipe, read_recipe
from passerby.detection.sliding_window.stage import Stage
from passerby.errors import InputError
from passerby.labels import Dataset, load_dataset
from passerby.reduction import Reducer
from passerby.threads import one_blas_thread
from passerby.training.calibrate import calibrate
from passerby.training.corpus import Corpus, Report, hold_out
from passerby.training.mining import Miner
from passerby.training.positives import collect_positives

REDUCTION_SAMPLES = 5000
"""Of each class."""
MIN_IMAGES_WITH_PEOPLE = 2
"""One to learn from and one to calibrate on."""


def train(
    datasets: OneOrMore[Dataset | str | Path],
    recipe: Recipe | str | Path = "default",
    *,
    seed: int = 0,
    threads: int | None = None,
    report: Report = lambda step, done, total: None,
) -> WindowDetector:
    """Train on labelled folders, or on what `load_dataset` read. The same seed gives the same model."""
    recipe = recipe if isinstance(recipe, Recipe) else read_recipe(recipe)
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
    detector = WindowDetector(recipe, (), card=Card(seed=seed, data=data))
    with one_blas_thread, threadpool_limits(1):  # BLAS sums in an order that depends on its thread count
        for stage in recipe.stages:
            detector = add_stage(detector, stage, corpus, rng)
        return calibrate(detector, replace(corpus, samples=held), corpus.smallest_labelled, rng)


def add_stage(
    detector: WindowDetector, recipe: StageRecipe, corpus: Corpus, rng: np.random.Generator
) -> WindowDetector:
    """The detector with one more stage, trained against the mistakes of those it has."""
    positives, offsets = collect_positives(corpus, recipe, rng)
    earlier = replace(detector, stages=detector.stages[: recipe.mine_after])
    miner = Miner(corpus, earlier, recipe, recipe.descriptor(), rng)
    if recipe.reduction:
        some = positives[rng.permutation(len(positives))[:REDUCTION_SAMPLES]]
        negatives = miner(REDUCTION_SAMPLES)
        corpus.report(f"Fitting {recipe.reduction}", 0, 1)
        reducer = recipe.reduction.fit(recipe.shape(), some, negatives, rng)
        positives, miner = (
            reducer.apply(positives[:, reducer.reads]),
            replace(miner, descriptor=recipe.descriptor(reducer)),
        )
    lesson = Lesson(positives, miner, rng, corpus.report, miner.descriptor.reducer.sets, offsets)
    scorers = tuple(classifier.fit(lesson) for classifier in recipe.classifiers)
    stage = Stage(
        recipe, miner.descriptor, scorers, fit_refiner(recipe, miner.descriptor.reducer, corpus, rng)
    )
    return replace(detector, stages=(*detector.stages, stage))


def fit_refiner(
    recipe: StageRecipe, reducer: Reducer, corpus: Corpus, rng: np.random.Generator
) -> Refiner | None:
    if recipe.regressor is None:
        return None
    wider = recipe.augment.model_copy(update=recipe.regressor.model_dump(include={"copies", "shift", "zoom"}))
    vectors, offsets = collect_positives(corpus, recipe.model_copy(update={"augment": wider}), rng)
    corpus.report("Fitting the box regressor", 0, 1)
    return recipe.regressor.fit(reducer.apply(vectors[:, reducer.reads]), offsets)
