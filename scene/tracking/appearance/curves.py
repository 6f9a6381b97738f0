"""Holds the arithmetic of light curves, and what is assumed of them before anything is seen."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from scene.model.appearance import UNCHANGED
from scene.model.geometry.transforms import Floats

# A curve is its black, plus its gain times x, plus a bow and an S that are 0 at both ends. These
# rows give the four from its control points.
_SHAPES = np.array([[8, 0, 0, 0], [-8, 0, 0, 8], [-3, 3, 3, -3], [-0.5, 1.5, -1.5, 0.5]]) / 8
# Less linear light also sinks and sags an sRGB curve, and a gain on encoded values does not. The
# black and the bow are counted from halfway between the two.
_SHAPES -= np.outer((0.02, 0, 0.014, 0), _SHAPES[1])
_JITTER, _CREEP = 1 / 255, 0.5 / 255
_SLOWEST = 0.06  # the least share of the way that the light goes in a frame
_SHARED = np.full((3, 3), 1 / 3)


class Light(NamedTuple):
    """The light of one frame, as `Appearance` has it."""

    curves: Floats = UNCHANGED
    saturation: float = 1.0
    change: float = math.inf  # the most that it can have changed since the frame before


def bernstein(x: Floats) -> Floats:
    """Returns the weight of each of a cubic Bézier curve's control points, along a new last axis."""
    rest = 1 - x
    return np.stack([rest**3, 3 * rest**2 * x, 3 * rest * x**2, x**3], axis=-1)


def precision(shared: Sequence[float], apart: Sequence[float]) -> Floats:
    """Returns the inverse covariance of a curve's 12 numbers, row by row.

    `shared` is the standard deviation of the black, gain, bow and S that the channels have in
    common, and `apart` is that of each channel about those.
    """
    common, own = (_SHAPES.T / np.square(each) @ _SHAPES for each in (shared, apart))
    return np.asarray(np.kron(common, _SHARED / 3) + np.kron(own, np.eye(3) - _SHARED))


def usual_curves(gain: float) -> Floats:
    """Returns the likeliest curves that have this gain."""
    return np.asarray(UNCHANGED + (gain - 1) * np.linalg.inv(_SHAPES)[:, 1:2])


def followed(old: Light, new: Light) -> Light:
    """Filters the light of one frame after another.

    It moves as fast as the picture has changed, and otherwise creeps, since a fit may also jump by
    changing its mind. Changes well below a level are averaged away.
    """
    step = new.curves - old.curves
    share = min(max((_CREEP + new.change) / (np.abs(step).mean() + 1e-9), _SLOWEST), 1)
    size = float(np.mean(step**2) / _JITTER**2) ** 2
    share = min(share, max(size / (1 + size), 0.1))
    saturation = old.saturation + (new.saturation - old.saturation) * max(share, 0.2)
    return Light(old.curves + step * share, saturation, new.change)


def smoothed(lights: Sequence[Light]) -> list[Light]:
    """Filters the light of a whole footage both ways, so that it neither trails nor starts badly."""
    turned = [each._replace(change=later.change) for each, later in pairwise(lights)] + [lights[-1]]
    backward = list(accumulate(turned[::-1], followed))[::-1]
    forward = accumulate(lights[1:], followed, initial=backward[0])
    return [
        Light((a.curves + b.curves) / 2, (a.saturation + b.saturation) / 2)
        for a, b in zip(forward, backward, strict=True)
    ]
