"""Reading a recipe of either kind."""

from pathlib import Path
from typing import Any, TypeAlias

from pydantic import ValidationError

from passerby.detection.bundled import RECIPES
from passerby.detection.convnet.recipe import NetworkRecipe
from passerby.detection.sliding_window.recipe import Recipe
from passerby.errors import InputError, UsageError
from passerby.parts import faults
from passerby.text.documents import read_toml

AnyRecipe: TypeAlias = Recipe | NetworkRecipe


def parse_recipe(table: dict[str, Any]) -> AnyRecipe:
    """One with a `network` table is a network's. Raises a ValueError that names each key at fault."""
    try:
        return NetworkRecipe.model_validate(table) if "network" in table else Recipe.model_validate(table)
    except ValidationError as error:
        raise ValueError(faults(error)) from None


def read_recipe(name_or_path: str | Path) -> AnyRecipe:
    """A bundled recipe by name, or a TOML file."""
    path = RECIPES.find(name_or_path)
    try:
        return parse_recipe(read_toml(path))
    except InputError as error:
        raise UsageError(str(error)) from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
