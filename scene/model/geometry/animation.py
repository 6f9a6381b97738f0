"""A model's keyframe animations, and their values at any time."""

import bisect
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .transforms import Floats


class Channel(NamedTuple):
    """One animated property of all the nodes that share key times, so one step samples them all."""

    nodes: list[int]
    path: str
    interpolation: str
    times: list[float]
    values: Floats  # [key, 3, node, component]: in-tangent, value and out-tangent

    def at(self, time: float) -> Floats:
        """Returns the property's value for each node, interpolated as glTF specifies."""
        after = bisect.bisect_right(self.times, time)
        _, start, leaving = self.values[max(after - 1, 0)]
        if after in (0, len(self.times)) or self.interpolation == "STEP":
            return np.asarray(start)
        arriving, end, _ = self.values[after]
        span = self.times[after] - self.times[after - 1]
        t = (time - self.times[after - 1]) / span
        if self.interpolation == "CUBICSPLINE":
            bend = span * t * (t - 1) * (leaving * (t - 1) + arriving * t)
            return np.asarray(start + (end - start) * t * t * (3 - 2 * t) + bend)
        if self.path != "rotation":
            return np.asarray(start + (end - start) * t)
        cosine = (start * end).sum(axis=1, keepdims=True)
        angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-4)
        nearer = np.where(cosine < 0, -end, end)
        mixed = start * np.sin((1 - t) * angle) + nearer * np.sin(t * angle)
        return np.asarray(mixed / np.sin(angle))


@dataclass(frozen=True, eq=False)
class Animation:
    """One named animation of a model."""

    name: str
    duration: float
    channels: list[Channel]

    def sample_times(self) -> list[float]:
        """Returns the times at which to measure how far the animation reaches.

        They are the keys, where motion turns back, and even steps, since a rotation swings wide
        between its keys.
        """
        keys = sorted({time for channel in self.channels for time in channel.times})
        between: list[float] = np.linspace(0, self.duration, 49).tolist()
        return keys[:: len(keys) // 300 + 1] + between
