"""A classifier with one trained hidden layer."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pydantic import Field, PositiveInt

from passerby.arrays import Array, Floats, as_real
from passerby.attribution import Attribution, difference, mean_slopes
from passerby.classifiers.base import Lesson, Mined, Scorer, through_layer
from passerby.stored import Stored
from passerby.windows import View

BATCH = 256
OFFSET_UNIT = 0.05
"""A box offset of this share of the height is an error of 1 in the loss."""


@dataclass(frozen=True, eq=False)
class Net(Scorer):
    """The score is the log-odds of a person: output . max(x W + b, 0), plus a bias."""

    hidden_weights: Array
    """float32 that holds float16 values, which is how they are stored."""
    hidden_biases: Array
    output: Array
    """A weight for each hidden unit, then the bias."""

    def score(self, windows: View) -> Floats:
        def forward(vectors: Array) -> Floats:
            hidden = np.maximum(as_real(vectors).dot(self.hidden_weights) + self.hidden_biases, 0)
            return np.asarray(hidden @ self.output[:-1] + self.output[-1])

        return through_layer(windows, len(self.output), forward)

    def attribute(self, vector: Array, baseline: Array) -> Attribution:
        start, end = (
            as_real(np.stack([baseline, vector])).astype(np.float64) @ self.hidden_weights
            + self.hidden_biases
        )
        slopes = mean_slopes(lambda inputs: np.maximum(inputs, 0), start, end) * self.output[:-1]
        blank = np.maximum(start, 0) @ self.output[:-1] + self.output[-1]
        return Attribution(self.hidden_weights @ slopes * difference(vector, baseline), float(blank))

    def leanings(self, baseline: Array) -> Floats:
        """The slope if each unit is active half the time."""
        return np.asarray(self.hidden_weights @ self.output[:-1] / 2)

    def arrays(self) -> dict[str, Array]:
        weights = self.hidden_weights.astype(np.float16)
        return {"hidden_weights": weights, "hidden_biases": self.hidden_biases, "output": self.output}


def gradients(
    parameters: list[Array], inputs: Array, kept: Array, targets: Array, box_weight: float
) -> list[Array]:
    """Of the batch's mean loss: logistic on column 0 of targets, and for people Huber on the other columns.

    `parameters` are the hidden weights and biases and the output weights and biases. `kept` is dropout's
    factor for each sample and hidden unit.
    """
    weights, biases, output_weights, output_biases = parameters
    hidden = np.maximum(inputs @ weights + biases, 0) * kept
    outputs = hidden @ output_weights + output_biases
    errors = np.clip(outputs - targets, -1, 1) * targets[:, :1] * box_weight
    errors[:, 0] = (1 + np.tanh(outputs[:, 0] / 2)) / 2 - targets[:, 0]
    errors /= len(inputs)
    back = errors @ output_weights.T * (hidden > 0) * kept
    return [inputs.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)]


class Network(Mined[Net]):
    """Rectified units with dropout, trained by SGD with momentum.

    The loss is joint: the same units must also say how far a person is from the window's middle, which
    makes them learn where the body's parts are.
    """

    kind: str = "network"
    units: PositiveInt = 96
    epochs: PositiveInt = 10
    learning_rate: float = Field(default=0.02, gt=0)
    decay: float = Field(default=0.002, ge=0)
    dropout: float = Field(default=0.3, ge=0, lt=1)
    input_dropout: float = Field(default=0.3, ge=0, lt=1)
    box_weight: float = Field(default=0.2, ge=0)
    rounds: PositiveInt = 1
    hard_above: float = -4.0

    def fit_once(self, lesson: Lesson, negatives: Array) -> Net:
        rng, people = lesson.rng, len(lesson.positives)
        vectors = as_real(np.concatenate([lesson.positives, negatives], dtype=lesson.positives.dtype))
        mean, spread = vectors.mean(axis=0), vectors[:: max(len(vectors) // 4000, 1)].std(axis=0)
        scale = 1 / (spread + 0.25 * spread.mean() + 1e-6)  # a rare bin must not become a loud one
        vectors -= mean
        vectors *= scale
        targets = np.zeros((len(vectors), 4), np.float32)
        targets[:people, 0] = 1
        if lesson.offsets is not None:
            targets[:people, 1:] = lesson.offsets / OFFSET_UNIT
        shapes = (len(mean), self.units), (self.units,), (self.units, 4), (4,)
        parameters = [(rng.normal(size=s) * (len(s) - 1) / np.sqrt(s[0])).astype(np.float32) for s in shapes]
        speeds = [np.zeros_like(parameter) for parameter in parameters]
        input_masks = _mask((4 * BATCH, len(mean)), self.input_dropout, rng)  # reused: drawing costs the most
        for rows, rate in self._schedule(len(vectors), lesson):
            inputs = vectors[rows] * input_masks[rng.integers(3 * BATCH) :][: len(rows)]
            kept = _mask((len(rows), self.units), self.dropout, rng)
            slopes = gradients(parameters, inputs, kept, targets[rows], self.box_weight)
            for parameter, speed, slope in zip(parameters, speeds, slopes, strict=True):
                speed *= 0.9
                speed += slope
                parameter *= 1 - 10 * rate * self.decay * (parameter.ndim - 1)
                parameter -= rate * speed
        weights = (parameters[0] * scale[:, None]).clip(-6e4, 6e4).astype(np.float16).astype(np.float32)
        return Net(weights, parameters[1] - mean @ weights, np.append(parameters[2][:, 0], parameters[3][0]))

    def restore(self, stored: Stored, dimensions: int) -> Net:
        return Net(
            stored.get("hidden_weights", np.float16, dimensions, self.units).astype(np.float32),
            stored.get("hidden_biases", np.float32, self.units),
            stored.get("output", np.float32, self.units + 1),
        )

    def _schedule(self, samples: int, lesson: Lesson) -> Iterator[tuple[Array, float]]:
        """Each step's rows and learning rate, which warms up and then falls to 0."""
        batches = -(-samples // BATCH)
        for epoch in range(self.epochs):
            for step, rows in enumerate(np.array_split(lesson.rng.permutation(samples), batches), 1):
                done = (epoch * batches + step) / (self.epochs * batches)
                yield rows, self.learning_rate * min(10 * done, 1) * (1 - done)
            lesson.report("Training the network", epoch + 1, self.epochs)


def _mask(shape: tuple[int, int], dropped: float, rng: np.random.Generator) -> Array:
    return (rng.random(shape, np.float32) >= dropped) * np.float32(1 / (1 - dropped))
