"""Ways to tell a person's vector from background."""

from passerby.classifiers.base import Classifier, Lesson, Scorer, bootstrap
from passerby.classifiers.boosting import GentleBoost
from passerby.parts import Registry

CLASSIFIERS: Registry[Classifier] = Registry("classifiers", GentleBoost)

__all__ = ["CLASSIFIERS", "Classifier", "GentleBoost", "Lesson", "Scorer", "bootstrap"]
