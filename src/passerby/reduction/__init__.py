"""Ways to shorten a window's vector."""

from passerby.parts import Registry
from passerby.reduction.base import Reducer, Reduction, Shape
from passerby.reduction.pca import BlockPca, Pca
from passerby.reduction.selection import SparseSelection
from passerby.reduction.tensor_pca import Pca2d, Pca3d

REDUCTIONS = Registry("reductions", Reduction, BlockPca, Pca, Pca2d, Pca3d, SparseSelection)

__all__ = [
    "REDUCTIONS",
    "BlockPca",
    "Pca",
    "Pca2d",
    "Pca3d",
    "Reducer",
    "Reduction",
    "Shape",
    "SparseSelection",
]
