"""The vectors of the labelled people."""

from collections import Counter

import numpy as np

from passerby.arrays import Array, Floats, Pixels
from passerby.detection.sliding_window.recipe import StageRecipe
from passerby.labels.dataset import Sample
from passerby.training.augment import person_vectors
from passerby.training.corpus import Corpus


def collect_positives(corpus: Corpus, recipe: StageRecipe, rng: np.random.Generator) -> tuple[Array, Floats]:
    """Varied copies of everyone, thinned at random to the recipe's `max_positives`, with their offsets."""
    descriptor, augment = recipe.descriptor(), recipe.augment
    people = [(sample, row) for sample in corpus.samples for row in range(len(sample.people))]
    wanted = len(people) * augment.copies
    drawn = rng.choice(wanted, min(wanted, augment.max_positives), replace=False)
    copies = Counter(people[i] for i in (drawn // augment.copies).tolist())
    wanted_samples = {sample for sample, _ in copies}
    samples = [sample for sample in corpus.samples if sample in wanted_samples]

    def work(sample: Sample, pixels: Pixels, rng: np.random.Generator) -> list[tuple[Array, Floats]]:
        return [
            person_vectors(pixels, box, copies[sample, row], descriptor, augment, rng)
            for row, box in enumerate(sample.people)
            if copies[sample, row]
        ]

    rows: list[tuple[Array, Floats]] = []
    for done, vectors in enumerate(corpus.visit(samples, work, rng), 1):
        rows += vectors
        corpus.report("Cutting out people", done, len(samples))
    return np.concatenate([vectors for vectors, _ in rows]), np.concatenate([offsets for _, offsets in rows])
