"""What a model says about where it came from and how well it did."""

from passerby.parts import Settings


class TrainingSet(Settings):
    name: str
    images: int
    people: int


class Figures(Settings):
    """Measured on the held-out images, in per cent."""

    images: int
    people: int
    lamr: float
    average_precision: float
    best_f1: float

    def __str__(self) -> str:
        return (
            f"LAMR {self.lamr:.1f}, AP {self.average_precision:.1f}, best F1 {self.best_f1:.1f} "
            f"on {self.people:,} people in {self.images:,} images"
        )


class Card(Settings):
    seed: int = 0
    data: tuple[TrainingSet, ...] = ()
    held_out: Figures | None = None
