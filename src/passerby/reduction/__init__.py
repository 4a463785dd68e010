"""Ways to shorten a window's vector."""

from passerby.parts import Registry
from passerby.reduction.base import Reducer, Reduction, Shape
from passerby.reduction.pca import BlockPca, Pca

REDUCTIONS = Registry("reductions", Reduction, BlockPca, Pca)

__all__ = ["REDUCTIONS", "BlockPca", "Pca", "Reducer", "Reduction", "Shape"]
