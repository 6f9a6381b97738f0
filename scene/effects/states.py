"""Reads render states, of a pass or of a material."""

from typing import Any

from scene.model.effect import DEFAULT_STATES, ENUMS, STATE_ENUMS
from scene.model.errors import InputError

from .fields import get
from .javascript import JsObject

# XR-Frame's typings recommend these names, and older effects use the short ones.
_ALIASES = {"blendSrcRGB": "blendSrc", "blendDstRGB": "blendDst"}


def read_states(given: JsObject) -> dict[str, Any]:
    """Returns the render states that an object literal sets, in its order, with enums by name."""
    if given.get("stencilTestOn"):
        reason = "there is no stencil buffer here; preview it without the stencil"
        raise InputError(given.mistake("stencilTestOn", reason))
    states: dict[str, Any] = {}
    for key, value in given.items():
        state = _ALIASES.get(key, key)
        is_overruled = state != key and given.get(state) is not None
        if state in DEFAULT_STATES and value is not None and not is_overruled:
            states[state] = _state(given, key, state)
    return states


def _state(given: JsObject, key: str, state: str) -> str | int | bool:
    number = get(given, key, float)
    if state not in STATE_ENUMS:
        return int(number) & 15 if state == "colorWrite" else bool(number)
    for name, value in ENUMS[STATE_ENUMS[state]].items():
        if value == number:
            return name
    reason = f"{key} is not a value of {STATE_ENUMS[state]}; use one of that enum's"
    raise InputError(given.mistake(key, reason))
