"""Ways to tell a person's vector from background."""

from passerby.classifiers.base import Classifier, Lesson, Mined, Scorer
from passerby.classifiers.boosting import DiscreteBoost, GentleBoost
from passerby.classifiers.cascade import Cascade
from passerby.classifiers.linear import LinearSvm
from passerby.classifiers.rvfl import Rvfl
from passerby.parts import Registry

CLASSIFIERS = Registry("classifiers", Classifier, Cascade, DiscreteBoost, GentleBoost, LinearSvm, Rvfl)

__all__ = [
    "CLASSIFIERS",
    "Cascade",
    "Classifier",
    "DiscreteBoost",
    "GentleBoost",
    "Lesson",
    "LinearSvm",
    "Mined",
    "Rvfl",
    "Scorer",
]
