"""The recipes and models that ship with the package."""

import os
from dataclasses import dataclass
from pathlib import Path

from passerby.errors import UsageError


@dataclass(frozen=True)
class Bundle:
    noun: str
    suffix: str

    @property
    def folder(self) -> Path:
        return Path(__file__).parents[1] / f"{self.noun}s"

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob(f"*{self.suffix}"))

    def find(self, name: str | os.PathLike[str]) -> Path:
        """The bundled file of this name, or else the user's own."""
        if name in self.names():
            return self.folder / f"{name}{self.suffix}"
        if not Path(name).is_file():
            raise UsageError(
                f"{name}: no such {self.noun}. Give a file or one of: {', '.join(self.names())}."
            )
        return Path(name)


RECIPES = Bundle("recipe", ".toml")
MODELS = Bundle("model", ".safetensors")
