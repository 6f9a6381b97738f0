"""Measures the noise that is left in a decoded frame, in its flattest tiles."""

import math
from functools import cache

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats
from scene.tracking.locator import Pixels

from .pictures import Sampler, centres, tile_points

_SIDE = 16
_TILES, _MOST_CHOSEN = 300, 40
# Noise is cut off near black and white, and bars and captions have none.
_DARKEST, _LIGHTEST = 5 / 255, 247 / 255
_SPREAD = 2.5  # Tiles of noise alone have up to this many times their mean variance.
_FAINT = 1.2 / 255  # An encoder may carry noise as faint as this from frame to frame.
_SEARCH = 14


def read_grain(picture: Sampler, before: Sampler | None) -> Floats | None:
    """Returns the noise, the colour noise and the grain's size, as `Appearance` has them.

    The frame `before` tells texture from noise, where nothing in the picture is flat.
    """
    if min(picture.size) < 2 * _SIDE:
        return None
    corners = _corners(picture.size)
    tiles = picture.luma(tile_points(corners, _SIDE)).reshape(len(corners), -1)
    means, variances = tiles.mean(axis=1), _without_shading(tiles).var(axis=1)
    is_lit = (means > _DARKEST) & (means < _LIGHTEST)
    if is_lit.sum() < 8:
        return None
    flat = np.flatnonzero(is_lit & (variances <= _SPREAD * _floor(variances[is_lit])))
    chosen = flat[:: math.ceil(len(flat) / _MOST_CHOSEN)]
    rgb = picture.rgb(tile_points(corners[chosen], _SIDE)).reshape(len(chosen), -1, 3)
    rgb = _without_shading(np.ascontiguousarray(rgb.transpose(2, 0, 1)))
    grey = rgb.mean(axis=0).reshape(-1, _SIDE, _SIDE)
    noise, colour = float(grey.std()), float((rgb - rgb.mean(axis=0)).std())
    steps = sum(float(np.mean(np.diff(grey, axis=axis) ** 2)) for axis in (1, 2)) / 4
    # Neighbours in white noise under a Gaussian correlate by exp(-1 / (4 sigma²)).
    correlation = min(1 - steps / (noise**2 + 1e-12), 0.94)
    size = math.sqrt(-0.25 / math.log(correlation)) if correlation > 0.02 else 0.0
    share = 1.0
    if before and noise > _FAINT:
        share = max(_changing(tiles[chosen[:9]], corners[chosen[:9]], before), _FAINT / noise)
    return np.array([noise * share, colour * share, size])


def _floor(variances: Floats) -> float:
    """Returns the mean variance of the quietest crowd of tiles, which have noise and nothing else."""
    level = float(np.quantile(variances, 0.15))
    for _ in range(6):
        level = float(variances[variances <= _SPREAD * level].mean())
    return level


def _changing(tiles: Pixels, corners: Floats, before: Sampler) -> float:
    """Returns the share of the tiles' deviation that the frame before does not have too."""
    side = _SIDE + 2 * _SEARCH
    around = before.luma(tile_points(corners - _SEARCH, side)).reshape(-1, side, side)
    pairs = zip(around, tiles.reshape(-1, _SIDE, _SIDE), strict=True)
    details = ([each - cv2.blur(each, (7, 7)) for each in pair] for pair in pairs)
    best = np.median([cv2.matchTemplate(a, b, cv2.TM_CCOEFF_NORMED).max() for a, b in details])
    # The best of so many shifts correlates a good deal by chance.
    return math.sqrt(max(1 - best, 0)) if best > 0.6 else 1.0


def _without_shading(tiles: Pixels) -> Pixels:
    return np.asarray(tiles - tiles @ _shading() @ _shading().T)


@cache
def _shading() -> Pixels:
    """Returns an orthonormal basis of the quadratic surfaces over a tile."""
    x, y = centres(_SIDE, _SIDE).reshape(-1, 2).T
    return np.asarray(np.linalg.qr(np.array([x**0, x, y, x * x, x * y, y * y]).T)[0], np.float32)


@cache
def _corners(size: tuple[int, int]) -> Floats:
    """Returns the corners of tiles spread over a frame, and off the grid of an encoder's blocks."""
    spacing = max(math.sqrt(size[0] * size[1] / _TILES), _SIDE)
    grid = np.maximum(np.divide(size, spacing).round().astype(int), 1)
    return np.asarray(centres(*grid).reshape(-1, 2) / grid * np.subtract(size, _SIDE)).round()
