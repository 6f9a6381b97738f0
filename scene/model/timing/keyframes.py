"""Interpolates one property between the keyframes that name it."""

import bisect
from collections.abc import Callable, Sequence
from typing import Any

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


class Track:
    """One animated property. It holds its first value before, and its last after."""

    def __init__(self, keyframes: Sequence[Any], name: str) -> None:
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
        after = bisect.bisect_right(self.times, time + TIME_EPSILON)
        value: Floats = self.values[max(after - 1, 0)]
        if 0 < after < len(self.times):
            start, end = self.times[after - 1], self.times[after]
            share = EASES[self.eases[after] or "linear"](max(time - start, 0) / (end - start))
            value = value + (self.values[after] - value) * share
        return value
