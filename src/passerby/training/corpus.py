"""The training images, read from disk each time they are needed so that memory stays bounded."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias, TypeVar

import numpy as np

from passerby.arrays import Pixels
from passerby.boxes import heights
from passerby.labels.dataset import Sample, read_pixels
from passerby.threads import ordered_map

Report: TypeAlias = Callable[[str, int, int], None]
"""Told what is being done, how much of it is finished, and how much there is."""

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Corpus:
    samples: Sequence[Sample]
    threads: int | None
    report: Report

    def visit(
        self,
        samples: Sequence[Sample],
        work: Callable[[Sample, Pixels, np.random.Generator], T],
        rng: np.random.Generator,
    ) -> Iterator[T]:
        """`work` on each sample, in order. Each has its own random stream, so threads change nothing."""
        jobs = zip(samples, read_pixels(samples), rng.spawn(len(samples)), strict=True)
        return ordered_map(lambda job: work(*job), jobs, self.threads)

    @cached_property
    def smallest_labelled(self) -> float:
        """The height below which the labellers may have let people pass."""
        labelled = [heights(sample.people) for sample in self.samples if not sample.is_crop]
        every = np.concatenate([np.empty(0), *labelled])
        return float(np.quantile(every, 0.02)) if len(every) else 0.0


def hold_out(
    samples: Sequence[Sample], share: float, rng: np.random.Generator
) -> tuple[list[Sample], list[Sample]]:
    """The samples to train on, and the rest: a share of the photos with people and of those without.

    Neighbouring frames are near copies, so of a sequence it is the end that is held out.
    """
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.sequence, len(sample.people) > 0].append(sample)
    held: set[Sample] = set()
    for (sequence, _), group in groups.items():
        count = min(max(round(share * len(group)), 1), len(group) - 1)
        order = rng.permutation(len(group)) if sequence is None else np.arange(len(group))[::-1]
        held.update(group[i] for i in order[:count])
    return [s for s in samples if s not in held], [s for s in samples if s in held]
