"""Label formats, which say where people are, and result formats, which say where they were found."""

from passerby.labels.dataset import Dataset, Sample, read_pixels
from passerby.labels.load import load_dataset

__all__ = ["Dataset", "Sample", "load_dataset", "read_pixels"]
