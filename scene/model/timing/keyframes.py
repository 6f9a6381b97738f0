"""Interpolates one property between the keyframes that name it."""

import bisect
import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.model.video.clip import TIME_EPSILON

EASES: dict[str, Callable[[float], float]] = {
    "linear": lambda x: x,
    "ease-in": lambda x: x * x,
    "ease-out": lambda x: x * (2 - x),
    "ease-in-out": lambda x: x * x * (3 - 2 * x),
    "step": lambda x: 0.0,
}


class Keyframed(Protocol):
    """The owner of some keyframes, which is an object or the camera."""

    @property
    def keyframes(self) -> Sequence[Any]: ...

    @property
    def repeat(self) -> str: ...


def last_time(owner: Keyframed) -> float:
    """Returns the time of the last keyframe, or 0 if there is none."""
    return max((key.time for key in owner.keyframes), default=0.0)


def cycle_length(owner: Keyframed) -> float:
    """Returns the seconds of one whole cycle of the keyframes, there and back for `pingpong`."""
    return last_time(owner) * (2 if owner.repeat == "pingpong" else 1)


def wrapped_time(time: float, repeat: str, period: float) -> float:
    """Wraps a clock's time into the span of the keyframes, the last of which is at `period`."""
    if repeat == "once" or not period:
        return time
    passes = math.floor((time + TIME_EPSILON) / period)
    within = max(time - passes * period, 0)
    return period - within if repeat == "pingpong" and passes % 2 else within


class Track:
    """One animated property. It holds its first value before its keyframes, and its last after."""

    def __init__(self, keyframes: Sequence[Any], name: str, repeat: str = "once") -> None:
        self._repeat = repeat, max((key.time for key in keyframes), default=0.0)
        named = [key for key in keyframes if getattr(key, name) is not None]
        named.sort(key=lambda key: key.time)
        self.times: list[float] = [key.time for key in named]
        self.values = np.array([getattr(key, name) for key in named], float)
        self.eases: list[str | None] = [key.ease for key in named]
        # Nothing arrives at the first keyframe, so an ease there can only mean the way out of it.
        if len(named) > 1 and self.eases[1] is None:
            self.eases[1] = self.eases[0]

    def __bool__(self) -> bool:
        return bool(self.times)

    def at(self, time: float) -> Floats:
        time = wrapped_time(time, *self._repeat)
        after = bisect.bisect_right(self.times, time + TIME_EPSILON)
        value: Floats = self.values[max(after - 1, 0)]
        if 0 < after < len(self.times):
            start, end = self.times[after - 1], self.times[after]
            share = EASES[self.eases[after] or "linear"](max(time - start, 0) / (end - start))
            value = value + (self.values[after] - value) * share
        return value
