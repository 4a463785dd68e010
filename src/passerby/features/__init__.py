"""Descriptors of a window's pixels."""

from passerby.features.base import Crops, Feature, grid_layout
from passerby.features.channels import Channels
from passerby.features.concatenation import Concatenation
from passerby.features.grey import Grey
from passerby.features.haar import Haar
from passerby.features.hog import Hog
from passerby.features.keypoints import Sift, Surf
from passerby.features.lbp import Lbp
from passerby.features.lss import Lss
from passerby.parts import Registry

FEATURES = Registry("features", Feature, Channels, Grey, Haar, Hog, Lbp, Lss, Sift, Surf)

__all__ = [
    "FEATURES",
    "Channels",
    "Concatenation",
    "Crops",
    "Feature",
    "Grey",
    "Haar",
    "Hog",
    "Lbp",
    "Lss",
    "Sift",
    "Surf",
    "grid_layout",
]
