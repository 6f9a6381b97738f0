"""The schema of counters, and of the conditions on them."""

from collections import Counter as Tally
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from scene.model.timing.state import MAX_COUNT

from .fields import Section

MOST_COUNTERS = 500
_LONGEST_NAME = 60

Count = Annotated[int, Field(ge=-MAX_COUNT, le=MAX_COUNT)]


class Counter(Section):
    """A whole number that triggers change, and that a text shows as {name}."""

    short_form = {"type": "integer"}

    start: Count = 0
    """Its value at first."""
    remember: bool = False
    """A visitor's phone keeps it between visits, with the `once` triggers that change or test it."""

    @model_validator(mode="before")
    @classmethod
    def _from_its_start(cls, value: Any) -> Any:
        return value if isinstance(value, dict | Counter) else {"start": value or 0}


def _well_named(counters: dict[str, Counter]) -> dict[str, Counter]:
    if len(counters) > MOST_COUNTERS:
        raise ValueError(f"there are {len(counters)}; keep to {MOST_COUNTERS}")
    spellings = Tally(name.lower() for name in counters)
    for name in counters:
        if not 0 < len(name) <= _LONGEST_NAME or {*name} & {*"{}"} or not name.isprintable():
            raise ValueError(f"a name has 1 to {_LONGEST_NAME} characters and no braces; change it")
        if spellings[name.lower()] > 1:
            raise ValueError(f"{name} is there twice, as letter case does not count; rename one")
    return counters


Counters = Annotated[dict[str, Counter], AfterValidator(_well_named)]


class Guard(Section):
    """The values of a counter for which a trigger acts."""

    counter: str
    """The counter's name."""
    at_least: Count | None = None
    """The lowest value."""
    at_most: Count | None = None
    """The highest value."""

    @classmethod
    def expand(cls, word: str) -> Any:
        raise ValueError("write {counter: NAME, at_least: 3}, with at_least, at_most or both")

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("it tests nothing; add at_least, at_most, or both for one value")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("at_least is above at_most, so it never holds; swap them")
        return self
