"""Training the stages of a sliding-window detector, one after another."""

from dataclasses import replace

import numpy as np

from passerby.classifiers import Lesson
from passerby.classifiers.regressor import Refiner
from passerby.detection.sliding_window.detector import WindowDetector
from passerby.detection.sliding_window.recipe import StageRecipe
from passerby.detection.sliding_window.stage import Stage
from passerby.reduction import Reducer
from passerby.training.corpus import Corpus
from passerby.training.mining import Miner
from passerby.training.positives import collect_positives

REDUCTION_SAMPLES = 5000
"""Of each class."""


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
