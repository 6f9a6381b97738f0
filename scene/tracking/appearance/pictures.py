"""Defines how the measurements read a frame, which is only where they need to."""

import math
from functools import cache
from typing import Protocol

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.model.video.colour import Pixels


class Sampler(Protocol):
    """A frame that is read at rows of points, in backdrop pixels, after `level` halvings."""

    size: tuple[int, int]

    def rgb(self, points: Floats, level: int = 0) -> Pixels: ...

    def luma(self, points: Floats, level: int = 0) -> Pixels: ...


def centres(columns: int, rows: int) -> Floats:
    """Returns the centres of a picture's pixels, as [row, column, axis]."""
    across, down = (np.arange(count, dtype=np.float32) + 0.5 for count in (columns, rows))
    return np.dstack(np.meshgrid(across, down))


@cache
def quadratics(columns: int, rows: int) -> Floats:
    """Returns 1, x, y, x², xy and y² for each pixel of a picture that spans from -1 to 1."""
    x, y = (2 * centres(columns, rows) / (columns, rows) - 1).reshape(-1, 2).T
    return np.array([x**0, x, y, x * x, x * y, y * y], np.float32)


def level_for(spacing: float) -> int:
    """Returns the coarsest level whose pixels are no larger than `spacing`."""
    return min(int(math.log2(max(spacing, 1))), 6)


def tile_points(corners: Floats, side: int, step: int = 1) -> Floats:
    """Returns the points of square tiles with these top left corners, one tile below the other."""
    # Complex numbers spare numpy a slow loop along the axis of two.
    origins = np.ascontiguousarray(corners, np.float32).view(np.complex64)
    offsets = (centres(side, side) * np.float32(step)).view(np.complex64).ravel()
    return (origins + offsets).view(np.float32).reshape(-1, side, 2)
