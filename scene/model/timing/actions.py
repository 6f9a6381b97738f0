"""The table of what a trigger can do. `export/templates/actions.js` has the same rows."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from scene.model.video.clip import TIME_EPSILON

from .state import ActionTarget, DirectorState


class ActionKind(NamedTuple):
    """One value of a trigger's `do`."""

    run: Callable[[DirectorState, ActionTarget, Mapping[str, Any]], object]
    arguments: tuple[str, ...] = ()  # the keys of the trigger whose values `run` is given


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


ACTIONS = {
    "play": ActionKind(_play),
    "pause": ActionKind(_pause),
    "toggle": ActionKind(_toggle),
    "restart": ActionKind(_restart),
    "show": ActionKind(lambda state, target, _: state.hidden.discard(target.name)),
    "hide": ActionKind(lambda state, target, _: state.hidden.add(target.name)),
    "switch": ActionKind(_switch_visibility),
    # The director replays its past, so the code that gets the real tap opens the link.
    "open": ActionKind(lambda *_: None, ("url",)),
}
