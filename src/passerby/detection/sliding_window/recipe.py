"""A recipe: the TOML file that names a detector's parts and says how to train them."""

from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    PositiveInt,
    SerializeAsAny,
    TypeAdapter,
    model_validator,
)

from passerby.classifiers import CLASSIFIERS, REGRESSORS, BoxRegressor, Classifier
from passerby.detection.sliding_window.descriptor import Descriptor
from passerby.detection.sliding_window.window import Window
from passerby.detection.suppression import Suppression
from passerby.features import FEATURES, Concatenation, Feature
from passerby.parts import Settings
from passerby.reduction import REDUCTIONS, Reducer, Reduction, Shape

MAX_PARTS = 8
"""The most stages in a recipe, and the most features or classifiers in a stage."""
MAX_VALUES_PER_PIXEL, MAX_VALUES_PER_WINDOW = 64, 2**20
"""In a stage's maps. They bound the memory that a recipe can ask for, at several times any bundled one's."""


def _features(value: Any) -> Any:
    if not isinstance(value, list):
        return FEATURES.build(value)
    parts = _FEATURE_LIST.validate_python(value)
    return parts[0] if len(parts) == 1 else Concatenation.of(*parts)


_FEATURE_LIST: TypeAdapter[list[Feature]] = TypeAdapter(
    Annotated[
        list[Annotated[Feature, BeforeValidator(FEATURES.build)]], Field(min_length=1, max_length=MAX_PARTS)
    ]
)
NamedFeature = Annotated[SerializeAsAny[Feature], BeforeValidator(_features)]
NamedReduction = Annotated[SerializeAsAny[Reduction], BeforeValidator(REDUCTIONS.build)]
NamedRegressor = Annotated[SerializeAsAny[BoxRegressor], BeforeValidator(REGRESSORS.build)]
NamedClassifier = Annotated[SerializeAsAny[Classifier], BeforeValidator(CLASSIFIERS.build)]


class Augmentation(Settings):
    """How training images are varied. Light and colour vary for background too, or they would be a cue."""

    copies: PositiveInt = 16
    """Windows made of each person. Every other one is mirrored."""
    max_positives: PositiveInt = 30_000
    shift: float = Field(default=0.02, ge=0, le=0.25)
    """The most that a copy moves, as a share of the person's height."""
    zoom: float = Field(default=0.04, ge=0, le=0.4)
    stretch: float = Field(default=0.1, ge=0, le=0.4)
    """The most that a person is made wider or thinner."""
    tilt: float = Field(default=3.0, ge=0, le=30)
    """Degrees."""
    gamma: float = Field(default=1.4, ge=1, le=4)
    grey_share: float = Field(default=0.2, ge=0, le=1)
    small_share: float = Field(default=0.3, ge=0, le=1)
    """The share of copies seen as from afar: shrunk to under the window's size, and so blurred."""
    truncated_share: float = Field(default=0.0, ge=0, le=1)
    """The share of copies with a side or the feet cut off by the image's edge."""


class StageRecipe(Settings):
    window: Window
    features: NamedFeature
    reduction: NamedReduction | None = None
    classifiers: tuple[NamedClassifier, ...] = Field(min_length=1, max_length=MAX_PARTS)
    cut: float = Field(default=-1.0, ge=-1e30, le=1e30)
    """Only windows whose score so far is above this go on,"""
    max_share: float = Field(default=0.01, gt=0, le=1)
    """and of those only the best, up to this share of all the windows scanned."""
    regressor: NamedRegressor | None = None
    """Moves the survivors' boxes onto their people."""
    thin: float | None = Field(default=None, gt=0, lt=1)
    """Survivors that then overlap by more than this IoU go on as one, which spares the next stage work."""
    augment: Augmentation = Augmentation()
    mine_after: int | None = Field(default=None, ge=0)
    """Negatives need pass only this many of the earlier stages. All of them may leave too few."""

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if (self.window.size % self.features.cell).any():
            raise ValueError(f"window: width and height must be multiples of the cell, {self.features.cell}")
        per_pixel = self.features.channels / self.features.cell**2
        if per_pixel > min(MAX_VALUES_PER_PIXEL, MAX_VALUES_PER_WINDOW / self.window.size.prod()):
            raise ValueError(
                f"features: may give {MAX_VALUES_PER_PIXEL} values a pixel and {MAX_VALUES_PER_WINDOW:,} a "
                "window at most. Use fewer, or larger cells"
            )
        if not len(self.shape().layout):
            raise ValueError("window: too small to hold any of the features")
        if self.reduction:
            try:
                self.reduction.check(self.shape())
            except ValueError as error:
                raise ValueError(f"reduction.{error}") from None
        return self

    def __str__(self) -> str:
        steps = [self.features, self.reduction, " + ".join(map(str, self.classifiers)), self.regressor]
        return f"{self.window.width}x{self.window.height} window, {', '.join(map(str, filter(None, steps)))}"

    def shape(self) -> Shape:
        return Shape(self.features.layout(self.window.height, self.window.width), self.features.groups)

    def descriptor(self, reducer: Reducer | None = None) -> Descriptor:
        return Descriptor(self.window, self.features, reducer or Reducer(self.shape()))


class Scan(Settings):
    stride: int = Field(default=4, ge=1, le=256)
    """Window pixels between one window and the next."""
    scale_step: float = Field(default=1.09, ge=1.01, le=2)


class Recipe(Settings):
    description: str = ""
    scan: Scan = Scan()
    stages: tuple[StageRecipe, ...] = Field(min_length=1, max_length=MAX_PARTS)
    suppression: Suppression = Suppression()
    holdout: float = Field(default=0.1, gt=0, le=0.5)
    """The share of the images kept from training, to calibrate and measure on."""

    @model_validator(mode="after")
    def _stride_fits_cells(self) -> Self:
        stride, cell = self.scan.stride, self.stages[0].features.cell
        if stride % cell and cell % stride:
            raise ValueError(f"scan.stride: must divide or be a multiple of the first stage's cell, {cell}")
        return self
