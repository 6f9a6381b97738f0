"""The table of what a trigger can do. `export/templates/actions.js` has the same rows."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from scene.model.video.clip import TIME_EPSILON

from .state import MAX_COUNT, ActionTarget, DirectorState


class ActionKind(NamedTuple):
    """One value of a trigger's `do`."""

    run: Callable[[DirectorState, ActionTarget, Mapping[str, Any]], object]
    arguments: tuple[str, ...] = ()  # the keys of the trigger whose values `run` is given
    changes: Literal["target", "counter"] | None = "target"  # the key that names what it acts on


def _play(state: DirectorState, target: ActionTarget, arguments: object) -> None:
    """Resumes the target. A sound that has played to its end starts again."""
    if (end := target.sound_end) and state.elapsed[end[0]] + 10 * TIME_EPSILON >= end[1]:
        _restart(state, target, arguments)
    state.paused.difference_update(target.clocks)


def _pause(state: DirectorState, target: ActionTarget, _arguments: object) -> None:
    state.paused.update(target.clocks)


def _toggle(state: DirectorState, target: ActionTarget, arguments: object) -> None:
    (_pause if state.paused.isdisjoint(target.clocks) else _play)(state, target, arguments)


def _restart(state: DirectorState, target: ActionTarget, _arguments: object) -> None:
    state.paused.difference_update(target.clocks)
    for clock in target.clocks:
        state.rewind(clock)


def _switch_visibility(state: DirectorState, target: ActionTarget, _arguments: object) -> None:
    state.hidden ^= {target.name}


def _add(state: DirectorState, target: ActionTarget, arguments: Mapping[str, Any]) -> None:
    total = state.counters[target.name] + arguments["amount"]
    state.counters[target.name] = min(max(total, -MAX_COUNT), MAX_COUNT)


def _set(state: DirectorState, target: ActionTarget, arguments: Mapping[str, Any]) -> None:
    state.counters[target.name] = arguments["value"]


def _open(state: DirectorState, _target: ActionTarget, arguments: Mapping[str, Any]) -> None:
    """Notes the nearest link. The director replays its past, so the code that gets the real tap opens it."""
    state.link = state.link or arguments["url"]


ACTIONS = {
    "play": ActionKind(_play),
    "pause": ActionKind(_pause),
    "toggle": ActionKind(_toggle),
    "restart": ActionKind(_restart),
    "show": ActionKind(lambda state, target, _: state.hidden.discard(target.name)),
    "hide": ActionKind(lambda state, target, _: state.hidden.add(target.name)),
    "switch": ActionKind(_switch_visibility),
    "add": ActionKind(_add, ("amount",), "counter"),
    "set": ActionKind(_set, ("value",), "counter"),
    "open": ActionKind(_open, ("url",), None),
}
