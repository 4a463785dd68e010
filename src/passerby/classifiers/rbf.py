"""The support vector machine with a Gaussian kernel."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field, PositiveInt

from passerby.arrays import Array, Floats, as_real
from passerby.attribution import Attribution, mean_slopes
from passerby.classifiers.base import Lesson, Mined, Scorer, through_layer
from passerby.stored import Stored
from passerby.windows import View

MAX_PRECOMPUTED = 12_000
"""Up to this many samples, the whole kernel matrix fits in 2 GB, and BLAS makes it far sooner than LIBSVM."""


@dataclass(frozen=True, eq=False)
class SupportVectors(Scorer):
    """The score is the sum over k of coefficients[k] exp(-|scale x - support[k]|^2), plus the bias."""

    scale: Array
    support: Array
    coefficients: Array
    """One for each support vector, then the bias."""

    def score(self, windows: View) -> Floats:
        own_squares = np.square(self.support).sum(axis=1)

        def decide(vectors: Array) -> Floats:
            scaled = as_real(vectors) * self.scale
            closeness = (
                2 * scaled @ self.support.T - own_squares - np.square(scaled).sum(axis=1, keepdims=True)
            )
            np.fmin(closeness, 1, out=closeness)  # at most 0, but for rounding, which grows with the values
            return np.asarray(np.exp(closeness) @ self.coefficients[:-1] + self.coefficients[-1])

        return through_layer(windows, len(self.support), decide)

    def attribute(self, vector: Array, baseline: Array) -> Attribution:
        """Each exponent is a sum over the dimensions, so only the exponential needs the rescale rule."""
        ends = as_real(np.stack([baseline, vector])).astype(np.float64) * self.scale
        start, end = (-np.square(point - self.support) for point in ends)
        slopes = mean_slopes(np.exp, start.sum(axis=1), end.sum(axis=1)) * self.coefficients[:-1]
        blank = np.exp(start.sum(axis=1)) @ self.coefficients[:-1] + self.coefficients[-1]
        return Attribution(slopes @ (end - start), float(blank))

    def arrays(self) -> dict[str, Array]:
        return {"scale": self.scale, "support": self.support, "coefficients": self.coefficients}


class RbfSvm(Mined[SupportVectors]):
    """Each window meets every support vector, so this suits a later stage and short vectors.

    Dimensions are scaled to a range of 1 over the training data, as LIBSVM advises.
    """

    kind: str = "rbf-svm"
    c: float = Field(default=2.0, gt=0)
    gamma: float = Field(default=0.0078125, gt=0)
    rounds: PositiveInt = 2
    negatives: PositiveInt = 4000

    def fit_once(self, lesson: Lesson, negatives: Array) -> SupportVectors:
        from sklearn.metrics.pairwise import rbf_kernel
        from sklearn.svm import SVC

        vectors = as_real(np.concatenate([lesson.positives, negatives]))
        scale = (self.gamma**0.5 / np.maximum(np.ptp(vectors, axis=0), 1e-3)).astype(np.float32)
        vectors *= scale
        labels = np.arange(len(vectors)) < len(lesson.positives)
        if len(vectors) <= MAX_PRECOMPUTED:
            svm = SVC(C=self.c, kernel="precomputed").fit(rbf_kernel(vectors, gamma=1), labels)
        else:
            svm = SVC(C=self.c, gamma=1, cache_size=1000).fit(vectors, labels)
        return SupportVectors(
            scale, vectors[svm.support_], np.append(svm.dual_coef_, svm.intercept_).astype(np.float32)
        )

    def restore(self, stored: Stored, dimensions: int) -> SupportVectors:
        support = stored.get("support", np.float32, None, dimensions)
        coefficients = stored.get("coefficients", np.float32, len(support) + 1)
        return SupportVectors(stored.get("scale", np.float32, dimensions), support, coefficients)
