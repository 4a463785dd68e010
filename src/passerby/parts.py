"""The settings of a part, and the names by which recipes ask for parts."""

from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """An immutable table of a recipe. Unknown keys are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Part(Settings):
    """Something that a recipe can name. A subclass gives `kind` its name as the default."""

    kind: str


P = TypeVar("P", bound=Part)


class Registry(Generic[P]):
    """The parts of one family, by name."""

    def __init__(self, family: str, *parts: type[P]) -> None:
        self.family = family
        self._parts = {part.model_fields["kind"].default: part for part in parts}

    def build(self, table: Any) -> Any:
        """The part that a recipe's table describes."""
        if not isinstance(table, dict):
            return table
        kind = table.get("kind")
        if not isinstance(kind, str) or kind not in self._parts:
            raise ValueError(f"kind = {kind!r} is not one of the {self.family}: {', '.join(self._parts)}")
        return self._parts[kind].model_validate(table)
