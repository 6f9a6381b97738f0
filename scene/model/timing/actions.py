"""What a trigger can do. `ACTIONS` in `export/templates/director.js` has the same rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Action(NamedTuple):
    name: str
    arguments: Mapping[str, Any]


@dataclass
class Controls:
    """All that an action can change."""

    elapsed: list[float]  # by clock
    paused: set[int] = field(default_factory=set)  # clocks
    hidden: set[str] = field(default_factory=set)  # items


class ActionTarget(NamedTuple):
    name: str
    clocks: set[int]  # its own, and those of the items below it
    is_spent: bool = False  # a sound that has played to its end


class ActionKind(NamedTuple):
    run: Callable[[Controls, ActionTarget, Mapping[str, Any]], object]
    arguments: tuple[str, ...] = ()  # the keys of the trigger that it is given


def _play(controls: Controls, target: ActionTarget, arguments: object) -> None:
    if target.is_spent:
        _restart(controls, target, arguments)
    controls.paused -= target.clocks


def _pause(controls: Controls, target: ActionTarget, _arguments: object) -> None:
    controls.paused |= target.clocks


def _toggle(controls: Controls, target: ActionTarget, arguments: object) -> None:
    (_play if target.clocks & controls.paused else _pause)(controls, target, arguments)


def _restart(controls: Controls, target: ActionTarget, _arguments: object) -> None:
    controls.paused -= target.clocks
    for clock in target.clocks:
        controls.elapsed[clock] = 0.0


def _switch(controls: Controls, target: ActionTarget, _arguments: object) -> None:
    controls.hidden ^= {target.name}


ACTIONS = {
    "play": ActionKind(_play),
    "pause": ActionKind(_pause),
    "toggle": ActionKind(_toggle),
    "restart": ActionKind(_restart),
    "show": ActionKind(lambda controls, target, _: controls.hidden.discard(target.name)),
    "hide": ActionKind(lambda controls, target, _: controls.hidden.add(target.name)),
    "switch": ActionKind(_switch),
    # The director replays its past, so a link is opened by whoever got the real tap.
    "open": ActionKind(lambda *_: None, ("url",)),
}
