"""Descriptors of a window's pixels."""

from passerby.features.base import Feature, grid_layout
from passerby.features.channels import Channels
from passerby.parts import Registry

FEATURES: Registry[Feature] = Registry("features", Channels)

__all__ = ["FEATURES", "Channels", "Feature", "grid_layout"]
