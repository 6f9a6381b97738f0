"""The plan of a simulated film. It holds all that the pictures depend on, so it is also their recipe."""

import bisect
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.transforms import Floats
from scene.model.targets import PlanarTarget

from .paths import Path

LOOP_SECONDS = 12.0  # the period of the camera's motion
CHANGE_SECONDS = 1.0  # the time that a page takes to turn


class Print(NamedTuple):
    """A print, and where its middle lies on the surface."""

    target: PlanarTarget
    centre: tuple[float, float] = (0, 0)


class Spread(NamedTuple):
    """The prints that are in view together, and the camera that films them."""

    prints: tuple[Print, ...]
    path: Path
    start: float = 0.0  # the time from which they lie still, after the change from those before


@dataclass(frozen=True, eq=False)
class Photo:
    """The user's own picture of a table or a wall."""

    rgb: NDArray[np.uint8]


@dataclass(frozen=True)
class FilmPlan:
    place: str  # table, wall or room
    size: tuple[int, int]
    spreads: tuple[Spread, ...]
    rate: float = 30.0
    seconds: float = LOOP_SECONDS
    depth: float = 2.2  # the metres from the origin to the wall behind it
    shadow: tuple[float, float] = (0, 0)  # how far the light throws a shadow, for a height of 1
    photo: Photo | None = None

    @property
    def count(self) -> int:
        return max(round(self.seconds * self.rate), 2)

    def turn_at(self, time: float) -> float:
        """Returns the phase of the camera's motion. Its period is whole frames, so that it loops."""
        return 2 * np.pi * time * self.rate / round(LOOP_SECONDS * self.rate)

    def spread_at(self, time: float) -> tuple[int, float]:
        """Returns the number of the spread at a time, and the share of the change to the next."""
        later = bisect.bisect_right(self.spreads, time, 1, key=lambda spread: spread.start)
        if later == len(self.spreads):
            return later - 1, 0.0
        return later - 1, max(1 - (self.spreads[later].start - time) / CHANGE_SECONDS, 0)

    def progress_at(self, time: float) -> float:
        """Returns the number of the spread at a time, which eases up to the next during a change."""
        number, share = self.spread_at(time)
        return number + share * share * (3 - 2 * share)


def between(values: Floats, progress: float) -> Floats:
    """Interpolates values that each spread has. `progress` is as `FilmPlan.progress_at` gives it."""
    number, share = int(progress), progress % 1
    return np.asarray(values[number] + share * (values[math.ceil(progress)] - values[number]))
