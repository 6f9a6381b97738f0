"""Ready-made movements, which add to an object's keyframes."""

from typing import Annotated, Any, TypeAlias

from pydantic import Field, model_validator

from .fields import Number, Section, one_or_more

_Period: TypeAlias = Annotated[float, Field(ge=0.05, le=3600)]


class Move(Section):
    short_form = {"type": ["number", "boolean"]}

    period: _Period | None = None
    """Seconds for one round."""
    amount: Number | None = None
    """Metres for float, degrees for spin, and a share of its size for pulse and pop-in."""

    @classmethod
    def expand(cls, word: str) -> Any:
        return {} if word.lower() in ("true", "yes", "on") else {"period": word}


class Motion(Section):
    """A name, a list of names, or settings by name."""

    short_form = {"type": ["string", "array"], "examples": ["float", "spin", "pulse", "pop-in"]}

    float: Move | None = None
    """Rises and sinks along its own upright."""
    spin: Move | None = None
    """Turns about its own upright."""
    pulse: Move | None = None
    """Grows and shrinks."""
    pop_in: Move | None = Field(default=None, alias="pop-in")
    """Grows from nothing as it appears."""

    @classmethod
    def expand(cls, word: str) -> Any:
        return {word: {}}

    @model_validator(mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        parts = [value] if isinstance(value, dict) else one_or_more(value)
        if not isinstance(parts, list):
            return value
        return {
            str(name).strip().lower().replace("_", "-"): {} if move is None else move
            for part in parts
            for name, move in (part if isinstance(part, dict) else {str(part): None}).items()
            if str(move).lower() not in ("false", "no", "off")
        }

    @property
    def moves(self) -> dict[str, Move]:
        """The movements that are turned on, by their names in a scene file."""
        return {name.replace("_", "-"): move for name, move in self if move}
