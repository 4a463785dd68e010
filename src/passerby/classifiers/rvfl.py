"""The random vector functional-link net (Pao, Park and Sobajic, 1994)."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field, PositiveInt

from passerby.arrays import Array, Floats, as_real
from passerby.attribution import Attribution, difference, mean_slopes
from passerby.classifiers.base import Lesson, Mined, Scorer, through_layer
from passerby.stored import Stored
from passerby.windows import View


@dataclass(frozen=True, eq=False)
class RvflNet(Scorer):
    """Its output is near 1 for a person and near 0 for background, and is not clipped."""

    hidden_weights: Array
    hidden_biases: Array
    output: Array
    """A weight for each hidden node, then the bias."""
    direct: Array
    """A weight for each input; all 0 without direct links."""

    def hidden(self, vectors: Array) -> Array:
        """The sigmoid nodes' outputs, through tanh, which is faster and cannot overflow."""
        values: Array = as_real(vectors) @ self.hidden_weights
        values += self.hidden_biases
        values /= 2
        np.tanh(values, out=values)
        values += 1
        values /= 2
        return values

    def score(self, windows: View) -> Floats:
        scores = through_layer(
            windows,
            len(self.output),
            lambda vectors: self.hidden(vectors) @ self.output[:-1] + self.output[-1],
        )
        return scores + windows.dot(self.direct) if self.direct.any() else scores

    def attribute(self, vector: Array, baseline: Array) -> Attribution:
        ends = as_real(np.stack([baseline, vector])).astype(np.float64)
        start, end = ends @ self.hidden_weights + self.hidden_biases
        slopes = self.hidden_weights @ (mean_slopes(_sigmoid, start, end) * self.output[:-1]) + self.direct
        blank = _sigmoid(start) @ self.output[:-1] + self.output[-1] + ends[0] @ self.direct
        return Attribution(slopes * difference(vector, baseline), float(blank))

    def arrays(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in ("hidden_weights", "hidden_biases", "output", "direct")}


def _sigmoid(inputs: Floats) -> Floats:
    return np.asarray((1 + np.tanh(inputs / 2)) / 2)


class Rvfl(Mined[RvflNet]):
    """One layer of random sigmoid nodes; only the output weights are learned, by least squares."""

    kind: str = "rvfl"
    nodes: PositiveInt = 180
    direct_links: bool = False
    spread: float = Field(default=1.0, gt=0)
    """The standard deviation of a node's input over the training data, and of its Gaussian bias."""
    ridge: float = Field(default=1e-4, gt=0)
    """The penalty on squared output weights, for each sample."""
    hard_above: float = 0.3

    def fit_once(self, lesson: Lesson, negatives: Array) -> RvflNet:
        vectors = as_real(np.concatenate([lesson.positives, negatives]))
        targets = np.arange(len(vectors)) < len(lesson.positives)
        scale = self.spread / max(float(np.sqrt(vectors.var(axis=0).sum())), 1e-6)
        weights = lesson.rng.normal(0, scale, (vectors.shape[1], self.nodes)).astype(np.float32)
        biases = (lesson.rng.normal(0, self.spread, self.nodes) - vectors.mean(axis=0) @ weights).astype(
            np.float32
        )
        direct = np.zeros(vectors.shape[1], np.float32)
        inputs = RvflNet(weights, biases, direct, direct).hidden(vectors)
        inputs = np.hstack([inputs, vectors] if self.direct_links else [inputs], dtype=np.float64)
        mean = inputs.mean(axis=0)
        inputs -= mean
        gram = inputs.T @ inputs + self.ridge * len(inputs) * np.eye(len(mean))
        solution = np.linalg.solve(gram, inputs.T @ targets)
        direct[: len(solution) - self.nodes] = solution[self.nodes :]
        output = np.append(solution[: self.nodes], targets.mean() - solution @ mean).astype(np.float32)
        return RvflNet(weights, biases, output, direct)

    def restore(self, stored: Stored, dimensions: int) -> RvflNet:
        return RvflNet(
            stored.get("hidden_weights", np.float32, dimensions, self.nodes),
            stored.get("hidden_biases", np.float32, self.nodes),
            stored.get("output", np.float32, self.nodes + 1),
            stored.get("direct", np.float32, dimensions),
        )
