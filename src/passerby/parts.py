"""The settings of a part, and the names by which recipes ask for parts."""

import logging
from functools import cached_property
from importlib.metadata import entry_points
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

_FAULTS_SHOWN = 8


class Settings(BaseModel):
    """An immutable table of a recipe. Unknown keys are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def faults(error: ValidationError) -> str:
    """One line that names the keys at fault."""
    # A list whose items were all refused is also called too short, which would mislead.
    found = [fault for fault in error.errors() if fault["type"] != "too_short" or not fault["input"]]
    lines = (
        (".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, "))
        for fault in found[:_FAULTS_SHOWN]
    )
    return "; ".join(": ".join(filter(None, line)) for line in lines)


class Part(Settings):
    """Something that a recipe can name. A subclass gives `kind` its name as the default."""

    kind: str

    def __str__(self) -> str:
        return self.kind


P = TypeVar("P", bound=Part)


class Registry(Generic[P]):
    """The parts of one family, by name: the built-in ones, and those of installed plug-ins.

    All plug-ins load together, whatever is asked for. So what a recipe or a model file says never decides
    what is imported.
    """

    def __init__(self, family: str, base: type[Part], *parts: type[P]) -> None:
        self.family, self._base, self._built_in = family, base, parts

    @cached_property
    def _parts(self) -> dict[str, type[P]]:
        parts: dict[str, type[P]] = {}
        for part in self._built_in:
            self._add(parts, part)
        for entry in entry_points(group=f"passerby.{self.family}"):
            try:
                self._add(parts, entry.load())
            except Exception as error:  # another package's fault must not stop the built-in parts
                logging.getLogger("passerby").warning("The plug-in %s was left out: %r", entry.value, error)
        return parts

    def register(self, part: type[P]) -> type[P]:
        """Make a part nameable in this process. Usable as a class decorator."""
        self._add(self._parts, part)
        return part

    def _add(self, parts: dict[str, type[P]], part: type[P]) -> None:
        kind = part.model_fields["kind"].default if issubclass(part, self._base) else None
        if not isinstance(kind, str):
            raise TypeError(f"{part.__name__} must subclass {self._base.__name__} and give `kind` a default")
        if parts.setdefault(kind, part) is not part:
            raise ValueError(f"one of the {self.family} is already called {kind!r}")

    def build(self, table: Any) -> Any:
        """The part that a recipe's table describes."""
        if not isinstance(table, dict):
            return table
        kind = table.get("kind")
        if not isinstance(kind, str) or kind not in self._parts:
            raise ValueError(
                f"kind = {kind!r} is not one of the {self.family}: {', '.join(self._parts)}. "
                "If it comes from a plug-in, install that"
            )
        return self._parts[kind].model_validate(table)
