"""Samples the desktop's framing over the shapes of screens, so that no phone has a rule of its own."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from scene.model.geometry.transforms import Floats

# A phone draws in at most these pixels. The page keeps its canvas within `LONGEST_SIDE` of display.js.
WEB_SCREEN, WECHAT_SCREEN = (1080, 1920), (1320, 2868)
# A screen's tallness is its height over its width. Most framing is linear in it.
_TALLNESSES = 2.0 ** np.arange(-3, 4)
# A value is within this share of the desktop's, which is a fifth of a pixel on a phone.
_TOLERANCE = 2e-4


def half_of(fov: float) -> float:
    """Returns the tangent of half a field of view."""
    return math.tan(math.radians(fov) / 2)


def screen_track(values_at: Callable[[float], Sequence[float]]) -> list[list[Any]]:
    """Returns a function of the screen's aspect as a linear track over its tallness.

    The function gives values above zero.
    """

    def row(tallness: float) -> tuple[float, Floats]:
        return float(tallness), np.array(values_at(1 / tallness))

    def after(
        first: tuple[float, Floats], last: tuple[float, Floats]
    ) -> Iterator[tuple[float, Floats]]:
        middle = row((first[0] + last[0]) / 2)
        is_straight = np.allclose((first[1] + last[1]) / 2, middle[1], _TOLERANCE / 2, 0)
        if is_straight or last[0] - first[0] < _TOLERANCE * first[0]:
            yield last
        else:
            yield from (*after(first, middle), *after(middle, last))

    coarse = [*map(row, _TALLNESSES)]
    rows = [coarse[0], *(each for ends in pairwise(coarse) for each in after(*ends))]
    return [[tallness, [float(f"{each:.7g}") for each in values]] for tallness, values in rows]
