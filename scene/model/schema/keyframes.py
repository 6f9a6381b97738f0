"""The keyframes of objects, and the keys that they share with the camera's."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from .fields import AnyCase, Colour, Saturation, Scale, Seconds, Section, Share, Stops, Vector

GRADES = ("exposure", "tint", "saturation")
Ease = Literal["linear", "ease-in", "ease-out", "ease-in-out", "step"]
_EASE_ALIASES = {
    "in": "ease-in",
    "out": "ease-out",
    "in-out": "ease-in-out",
    "ease": "ease-in-out",
    "smooth": "ease-in-out",
}
_REPEAT_ALIASES = {"true": "loop", "false": "once", "ping-pong": "pingpong"}


def _repeat_word(word: object) -> object:
    return _REPEAT_ALIASES.get(str(word).lower(), word)


_Ease = Annotated[Ease, BeforeValidator(lambda word: _EASE_ALIASES.get(str(word), word)), AnyCase]


Repeat = Annotated[Literal["once", "loop", "pingpong"], BeforeValidator(_repeat_word), AnyCase]


# The keys that every keyframe has, whether an object's or the camera's.
class Key(Section):
    time: Seconds
    """Seconds on the object's clock."""
    ease: _Ease | None = None
    """How the values arrive at this keyframe."""


class Keyframe(Key):
    """An object's values at one moment."""

    position: Vector | None = None
    rotation: Vector | None = None
    scale: Scale | None = None
    opacity: Share | None = None
    exposure: Stops | None = None
    tint: Colour | None = None
    saturation: Saturation | None = None
