"""What happens to an object, and what follows from it."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from scene.model.timing.actions import ACTIONS, Action

from .fields import AnyCase, Section, one_or_more, suggestion


def _known_action(name: str) -> str:
    if name not in ACTIONS:
        raise ValueError(f"{name} is unknown; {suggestion(name, list(ACTIONS))}")
    return name


class Trigger(Section):
    """Something that happens to an object, and what follows from it."""

    when: Annotated[Literal["found", "lost", "tap", "end"], AnyCase]
    """Its anchor is found or lost, it or a child is tapped, or its clip reaches the end."""
    do: Annotated[
        list[Annotated[str, AfterValidator(_known_action), AnyCase]],
        BeforeValidator(one_or_more),
        WithJsonSchema({"anyOf": [{"enum": list(ACTIONS)}, {"type": "array"}]}),
    ]
    """One action or a list."""
    target: str | None = None
    """The name of the object to act on, with its children. This object when left out."""

    @property
    def actions(self) -> list[Action]:
        """Each with its arguments, which are written beside `do`."""
        return [
            Action(name, {key: getattr(self, key) for key in ACTIONS[name].arguments})
            for name in self.do
        ]
