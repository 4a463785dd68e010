"""Ways to tell a person's vector from background."""

from passerby.classifiers.base import Classifier, Lesson, Mined, Scorer
from passerby.classifiers.boosting import DiscreteBoost, GentleBoost
from passerby.classifiers.cascade import Cascade, MutualCascade
from passerby.classifiers.linear import LinearSvm
from passerby.classifiers.network import Network
from passerby.classifiers.rbf import RbfSvm
from passerby.classifiers.regressor import REGRESSORS, BoxRegressor
from passerby.classifiers.rvfl import Rvfl
from passerby.classifiers.voting import PartVoting
from passerby.parts import Registry

CLASSIFIERS = Registry(
    "classifiers",
    Classifier,
    Cascade,
    DiscreteBoost,
    GentleBoost,
    LinearSvm,
    MutualCascade,
    Network,
    PartVoting,
    RbfSvm,
    Rvfl,
)

__all__ = [
    "CLASSIFIERS",
    "REGRESSORS",
    "BoxRegressor",
    "Cascade",
    "Classifier",
    "DiscreteBoost",
    "GentleBoost",
    "Lesson",
    "LinearSvm",
    "Mined",
    "MutualCascade",
    "Network",
    "PartVoting",
    "RbfSvm",
    "Rvfl",
    "Scorer",
]
