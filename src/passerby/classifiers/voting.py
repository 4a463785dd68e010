"""K-part voting of linear SVMs, weighted by the two-pass AdaBoost of "A Boosted 3-D PCA Algorithm"."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from passerby.arrays import Array, Floats
from passerby.classifiers.base import Lesson, Mined
from passerby.classifiers.linear import Linear, fit_svm
from passerby.stored import Stored
from passerby.windows import Windows

VOTING_SHARE = 0.15
"""Of each class, held back from the SVMs to choose their cost and their votes."""


def vote(margins: Array, labels: Floats) -> Floats:
    """Shares, summing to 1, for learners' (learners, samples) margins on samples labelled +1 and -1.

    Each step of AdaBoost takes the unused learner that errs least, and weights up what it got wrong.
    """
    weights = 1 / np.where(labels > 0, (labels > 0).sum(), (labels < 0).sum())
    wrong, alphas = margins * labels <= 0, np.zeros(len(margins))
    for _ in margins:
        errors = np.where(alphas > 0, np.inf, wrong @ weights / weights.sum())
        best = errors.argmin()
        error = np.clip(errors[best], 1e-3, 0.5 - 1e-3)
        alphas[best] = 0.5 * np.log((1 - error) / error)
        weights *= np.exp(np.where(wrong[best], 1, -1) * alphas[best])
    return np.asarray(alphas / alphas.sum())


class PartVoting(Mined[Linear]):
    """Splits the negatives into parts, and trains an SVM on each part with all the positives.

    There is one SVM for each part and each set of the reduced vector. Each set takes one pass of AdaBoost,
    over its own SVMs and the result of the pass before. The weighted margins add up to one linear function.
    """

    kind: str = "part-voting"
    parts: PositiveInt = 4
    costs: tuple[PositiveFloat, ...] = Field(default=(0.01, 0.1), min_length=1)
    """Each SVM keeps the cost that errs least on the held-back samples."""

    def fit_once(self, lesson: Lesson, negatives: Array) -> Linear:
        # Copies of one person lie together, so the positives are not shuffled before the split.
        people, held_people = _split(lesson.positives)
        background, held_background = _split(negatives[lesson.rng.permutation(len(negatives))])
        held = Windows.of(np.concatenate([held_people, held_background]))
        labels = np.repeat([1.0, -1.0], [len(held_people), len(held_background)])
        parts = np.array_split(background, min(self.parts, len(background)))

        def learn(dimensions: slice, part: Array) -> Linear:
            learners = []
            for cost in self.costs:
                svm = fit_svm(people[:, dimensions], part[:, dimensions], cost, lesson.rng)
                weights = np.zeros(part.shape[1], np.float32)
                weights[dimensions] = svm.weights
                learners.append(Linear(weights, svm.bias))
            return min(learners, key=lambda learner: (learner.score(held) * labels <= 0).sum())

        result: list[Linear] = []
        for dimensions in lesson.sets:
            # One at a time: LIBLINEAR's threads would share one random stream, and the seed would not hold.
            voters = [*(learn(dimensions, part) for part in parts), *result]
            result = [_blend(voters, vote(np.stack([voter.score(held) for voter in voters]), labels))]
        return result[0]

    def restore(self, stored: Stored, dimensions: int) -> Linear:
        return Linear.restore(stored, dimensions)


def _split(vectors: Array) -> tuple[Array, Array]:
    held = max(round(VOTING_SHARE * len(vectors)), 1)
    return vectors[: max(len(vectors) - held, 1)], vectors[-held:]


def _blend(voters: Sequence[Linear], shares: Floats) -> Linear:
    weights = shares @ np.stack([voter.weights for voter in voters])
    return Linear(weights.astype(np.float32), float(np.float32(shares @ [voter.bias for voter in voters])))
