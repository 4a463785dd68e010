"""The linear support vector machine."""

import warnings
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from passerby.arrays import Array, Floats, as_real
from passerby.attribution import Attribution, difference
from passerby.classifiers.base import Lesson, Mined, Scorer
from passerby.stored import Stored
from passerby.windows import View


@dataclass(frozen=True, eq=False)
class Linear(Scorer):
    weights: Array
    bias: float

    @classmethod
    def restore(cls, stored: Stored, size: int) -> "Linear":
        return cls(stored.get("weights", np.float32, size), float(stored.get("bias", np.float32, 1)[0]))

    def score(self, windows: View) -> Floats:
        return windows.dot(self.weights) + np.float32(self.bias)

    def attribute(self, vector: Array, baseline: Array) -> Attribution:
        blank = as_real(baseline).astype(np.float64) @ self.weights + self.bias
        return Attribution(self.weights * difference(vector, baseline), float(blank))

    def arrays(self) -> dict[str, Array]:
        return {"weights": self.weights, "bias": np.array([self.bias], np.float32)}


def fit_svm(positives: Array, negatives: Array, c: float, rng: np.random.Generator) -> Linear:
    """LIBLINEAR's squared hinge loss. It penalises the bias too, which centring the data makes harmless."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    vectors = as_real(np.concatenate([positives, negatives])).astype(np.float64)
    mean = vectors.mean(axis=0)
    vectors -= mean
    svm = LinearSVC(C=c, dual=True, tol=0.02, max_iter=300, random_state=int(rng.integers(2**31)))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm.fit(vectors, np.arange(len(vectors)) < len(positives))
    return Linear(svm.coef_[0].astype(np.float32), float(np.float32(svm.intercept_[0] - svm.coef_[0] @ mean)))


class LinearSvm(Mined[Linear]):
    """A linear SVM, trained again each round with the negatives inside its margin."""

    kind: str = "linear-svm"
    c: float = Field(default=0.01, gt=0)
    """The cost of a margin violation. 0.01 is Dalal and Triggs's."""

    def fit_once(self, lesson: Lesson, negatives: Array) -> Linear:
        return fit_svm(lesson.positives, negatives, self.c, lesson.rng)

    def restore(self, stored: Stored, dimensions: int) -> Linear:
        return Linear.restore(stored, dimensions)
