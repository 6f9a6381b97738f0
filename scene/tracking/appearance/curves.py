"""Holds the arithmetic of light curves, and what is assumed of them before anything is seen."""

from collections.abc import Sequence

import numpy as np

from scene.model.geometry.transforms import Floats

# A curve is its black, plus its gain times x, plus a bow and an S that are 0 at both ends. These
# rows give the four from its control points.
_SHAPES = np.array([[8, 0, 0, 0], [-8, 0, 0, 8], [-3, 3, 3, -3], [-0.5, 1.5, -1.5, 0.5]]) / 8
# Less linear light also sinks and sags an sRGB curve, and a gain on encoded values does not. The
# black and the bow are counted from halfway between the two.
_SHAPES -= np.outer((0.02, 0, 0.014, 0), _SHAPES[1])
_JITTER = 1 / 255
_SHARED = np.full((3, 3), 1 / 3)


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


def line(black: Floats, white: Floats) -> Floats:
    """Returns the control points of the straight curves between two colours."""
    return np.asarray(black + np.arange(4)[:, None] / 3 * (white - black))


def steadied(old: Floats, new: Floats) -> Floats:
    """Filters a curve, so that changes well below a level are averaged and larger ones pass whole."""
    size = float(np.mean((new - old) ** 2) / _JITTER**2) ** 2
    return np.asarray(old + (new - old) * max(size / (1 + size), 0.1))
