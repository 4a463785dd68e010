"""What a model looks for, as numbers."""

from typing import NamedTuple

from passerby.arrays import Floats, Integers
from passerby.features import Feature


class Leanings(NamedTuple):
    """For each value in a window of a feature's maps, how much more of it speaks for a person."""

    title: str
    feature: Feature
    size: tuple[int, int]
    """The window's width and height."""
    person_height: float
    layout: Integers
    values: Floats
