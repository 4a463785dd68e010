"""Sparse feature selection (Yao, Wang, Shen, Pan, Chong and Ding, 2015)."""

import warnings
from dataclasses import dataclass

import numpy as np
from pydantic import Field, PositiveInt

from passerby.arrays import Array, Floats, Integers, as_real
from passerby.reduction.base import Reducer, Reduction, Shape
from passerby.stored import Stored


@dataclass(frozen=True, eq=False)
class Selection(Reducer):
    kept: Array
    """Rising."""

    @property
    def reads(self) -> Integers:
        return self.kept

    def arrays(self) -> dict[str, Array]:
        return {"kept": self.kept}


class SparseSelection(Reduction):
    """Keeps the dimensions with the largest weights in L1-penalised fits of the labels, +1 and -1."""

    kind: str = "sparse"
    sample_share: float = Field(default=0.6, gt=0, le=1)
    """Each fit draws this share of the samples."""
    tolerance: float = Field(default=0.01, gt=0)
    """Fits are averaged until the average moves by less than this, in Euclidean length,"""
    max_fits: PositiveInt = 20
    """or there are this many."""
    penalty: float = Field(default=0.004, gt=0)
    """The Lasso's alpha, on standardised features."""
    cut_off: float = Field(default=0.4, ge=0, lt=1)
    """Keep the dimensions whose weight exceeds this share of the largest,"""
    keep: PositiveInt | None = None
    """or, if this is given, this many."""

    def check(self, shape: Shape) -> None:
        if self.keep and self.keep > len(shape.layout):
            raise ValueError(f"keep: the features have only {len(shape.layout)} dimensions")

    def weights(self, positives: Array, negatives: Array, rng: np.random.Generator) -> Floats:
        """Each dimension's mean weight."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import Lasso
        from sklearn.preprocessing import StandardScaler

        vectors = StandardScaler(copy=False).fit_transform(as_real(np.concatenate([positives, negatives])))
        labels = np.repeat(np.array([1, -1], np.float32), [len(positives), len(negatives)])
        lasso = Lasso(self.penalty, tol=1e-2, max_iter=100, warm_start=True, copy_X=False)
        mean = np.zeros(vectors.shape[1])
        for fits in range(1, self.max_fits + 1):
            drawn = rng.permutation(len(labels))[: max(round(self.sample_share * len(labels)), 2)]
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                move = (lasso.fit(np.asfortranarray(vectors[drawn]), labels[drawn]).coef_ - mean) / fits
            mean += move
            if fits > 1 and np.linalg.norm(move) < self.tolerance:
                break
        return mean

    def choose(self, weights: Floats) -> Array:
        """The dimensions to keep, rising; at least one."""
        sizes = abs(weights)
        count = self.keep or max(int((sizes > self.cut_off * sizes.max()).sum()), 1)
        return np.sort(np.argsort(-sizes, kind="stable")[:count]).astype(np.int32)

    def fit(self, shape: Shape, positives: Array, negatives: Array, rng: np.random.Generator) -> Selection:
        return Selection(shape, self.choose(self.weights(positives, negatives, rng)))

    def restore(self, shape: Shape, stored: Stored) -> Selection:
        kept = stored.indices("kept", len(shape.layout), self.keep)
        if (np.diff(kept) <= 0).any():
            raise ValueError("the selected dimensions are out of order")
        return Selection(shape, kept)
