"""The recipe of a network: its size, how it scans, and how it is trained."""

from typing import Annotated, Literal

from pydantic import Field

from passerby.detection.convnet.layers import Layer, layers
from passerby.detection.suppression import Suppression
from passerby.parts import Settings

_Width = Annotated[int, Field(ge=8, le=256, multiple_of=8)]
_Share = Annotated[float, Field(ge=0, le=1)]


class Architecture(Settings):
    widths: tuple[_Width, _Width, _Width] = (32, 64, 128)
    """The channels at strides of 4, 8 and 16 pixels."""
    mixers: int = Field(default=1, ge=0, le=4)
    """Pairs of 1x1 layers after each of the two deep convolutions."""

    @property
    def layers(self) -> list[Layer]:
        return layers(self.widths, self.mixers)

    def __str__(self) -> str:
        weights = sum(each.inputs * each.outputs * each.kernel[0] * each.kernel[1] for each in self.layers)
        return f"{len(self.layers)} layers over the channel maps, {weights:,} weights"


class OctaveScan(Settings):
    per_octave: Literal[1, 2] = 1
    """Two scales an octave take half as long again."""
    zoom: float = Field(default=1, ge=1, le=2)
    """Above 1, the shortest person is seen larger than the network needs."""


class Schedule(Settings):
    start: str | None = None
    """The bundled network or the model file to fine-tune. Without one, training starts from nothing."""
    steps: int = Field(default=50_000, ge=1, le=100_000_000)
    """Of 64 crops each,"""
    crops_per_image: int = Field(default=1000, ge=1)
    """or fewer, if that would be more than this for each image."""
    learning_rate: float = Field(default=0.02, gt=0, le=1)
    """Muon's, for the hidden layers. The rest get 0.3 of it, from AdamW."""
    decay: _Share = 0.02


class Variation(Settings):
    """How crops are varied."""

    mosaic_share: _Share = 0.8
    """The crops that are made of several tiles, each close around its subject."""
    stretch: float = Field(default=1.2, ge=1, le=2)
    tilt: float = Field(default=12, ge=0, le=180)
    """Degrees."""
    overhead_share: _Share = 0.18
    """Seen as from above: turned far further, and shortened."""
    dark_share: _Share = 0.16
    grey_share: _Share = 0.2
    blur_share: _Share = 0.12
    hidden_share: _Share = 0.1
    """With a piece of background in front of somebody's legs."""
    mined_share: _Share = 0.15
    """The tiles that are cut again where the network has lately raised a false alarm."""


class NetworkRecipe(Settings):
    description: str = ""
    network: Architecture
    scan: OctaveScan = OctaveScan()
    suppression: Suppression = Suppression(max_iou=0.4, max_cover=0.75, vote_iou=0.5)
    training: Schedule = Schedule()
    augment: Variation = Variation()
    holdout: float = Field(default=0.1, gt=0, le=0.5)
    """The share of the images kept from training, to calibrate and measure on."""
