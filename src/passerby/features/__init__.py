"""Descriptors of a window's pixels."""

from passerby.features.base import Feature, grid_layout
from passerby.features.channels import Channels
from passerby.features.concatenation import Concatenation
from passerby.features.haar import Haar
from passerby.features.hog import Hog
from passerby.features.lbp import Lbp
from passerby.parts import Registry

FEATURES = Registry("features", Feature, Channels, Haar, Hog, Lbp)

__all__ = ["FEATURES", "Channels", "Concatenation", "Feature", "Haar", "Hog", "Lbp", "grid_layout"]
