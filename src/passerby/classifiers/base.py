"""What every classifier provides, and the loop that feeds it ever harder negatives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, Protocol, TypeVar

import numpy as np
from pydantic import Field, PositiveInt

from passerby.arrays import Array, Floats
from passerby.attribution import Attribution, difference, walk
from passerby.parts import Part
from passerby.stored import Stored
from passerby.windows import View, Windows

HIDDEN_VALUES_PER_BATCH = 1 << 25


class Scorer(ABC):
    """A trained classifier."""

    reads_in_stages: ClassVar[bool] = False
    """Whether it rejects most windows after a few dimensions, so that the rest need not be computed."""

    @abstractmethod
    def score(self, windows: View) -> Floats:
        """One float32 a window, higher for a person; minus infinity for one that was rejected early."""

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """All that was learned, for `Classifier.restore`."""

    def attribute(self, vector: Array, baseline: Array) -> Attribution:
        """One vector's score as a constant and a contribution from each dimension.

        `baseline` is the vector of a blank window. This default needs only `score`, and calls it twice for
        each dimension; a scorer that knows its own form overrides it.
        """
        return walk(lambda vectors: self.score(Windows.of(vectors)), vector, baseline)

    def leanings(self, baseline: Array) -> Floats:
        """For each dimension, how much a larger value speaks for a person, in no particular window."""
        raised = baseline.clip(max=254) + 1 if baseline.dtype == np.uint8 else baseline + np.float32(1 / 255)
        return np.asarray(
            self.attribute(raised, baseline).contributions / difference(raised, baseline).clip(1e-9)
        )


def through_layer(windows: View, width: int, score: Callable[[Array], Floats]) -> Floats:
    """`score` of the vectors, so few at a time that a layer of `width` values for each fits in memory."""
    rows = max(HIDDEN_VALUES_PER_BATCH // width, 1)
    return windows.map_vectors(
        lambda vectors: np.concatenate([score(vectors[i : i + rows]) for i in range(0, len(vectors), rows)])
    )


class Negatives(Protocol):
    def __call__(self, count: int, fooling: Scorer | None = None, above: float = 0.0) -> Array:
        """Up to `count` vectors of background: any, or those that `fooling` scores over `above`."""


@dataclass(frozen=True)
class Lesson:
    """All that a classifier learns from."""

    positives: Array
    """One row a person."""
    negatives: Negatives
    rng: np.random.Generator
    report: Callable[[str, int, int], None] = lambda step, done, total: None
    """Told what is being done, and how much of it is finished."""
    sets: Sequence[slice] = (slice(None),)
    """The runs of a vector that are of one kind, for a classifier that learns from each apart."""
    offsets: Floats | None = None
    """Where each person is in its window, as `regressor.offsets_between` gives it."""


class Classifier(Part):
    """How to train a scorer."""

    weight: float = Field(default=1.0, ge=1e-6, le=1e3)
    """Its share in the sum that is a window's score."""

    @abstractmethod
    def fit(self, lesson: Lesson) -> Scorer: ...

    @abstractmethod
    def restore(self, stored: Stored, dimensions: int) -> Scorer:
        """The scorer whose `arrays` these are, for vectors of this length."""


S = TypeVar("S", bound=Scorer)
Round = TypeVar("Round")


def bootstrap(
    lesson: Lesson,
    rounds: Sequence[Round],
    fit: Callable[[Round, Array], S],
    *,
    draw: int,
    keep: int,
    above: float,
    start: Scorer | None = None,
) -> S:
    """Fit once a round: first on random negatives, then also on those that the last fit scored `above`.

    Each round adds up to `draw` negatives, and forgets old ones at random so as to hold at most `keep`.
    With a `start`, the first negatives are those that fool it.
    """
    negatives = lesson.negatives(draw, start, above)
    if not len(negatives):
        negatives = lesson.negatives(draw)
    scorer = fit(rounds[0], negatives)
    for setting in rounds[1:]:
        hard = lesson.negatives(draw, scorer, above)
        old = np.sort(lesson.rng.permutation(len(negatives))[: max(keep - len(hard), 0)])
        negatives = np.concatenate([negatives[old], hard])
        scorer = fit(setting, negatives)
    return scorer


class Mined(Classifier, Generic[S]):
    """A classifier that learns from fixed samples, and is trained again after each round of mining."""

    rounds: PositiveInt = 3
    """Fits in all. The first has only random negatives."""
    negatives: PositiveInt = 8000
    """How many negatives each round adds."""
    max_negatives: PositiveInt = 20_000
    hard_above: float = -1.0
    """A negative is hard if it scores above this."""

    @abstractmethod
    def fit_once(self, lesson: Lesson, negatives: Array) -> S: ...

    def fit(self, lesson: Lesson) -> S:
        def once(done: int, negatives: Array) -> S:
            lesson.report(f"Fitting {self.kind}", done, self.rounds)
            return self.fit_once(lesson, negatives)

        return bootstrap(
            lesson,
            range(self.rounds),
            once,
            draw=self.negatives,
            keep=self.max_negatives,
            above=self.hard_above,
        )
