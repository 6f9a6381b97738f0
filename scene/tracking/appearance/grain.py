"""Measures the noise that is left in a decoded frame, in its flattest tiles."""

import math
from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scene.model.geometry.transforms import Floats
from scene.tracking.locator import Pixels

from .pictures import Sampler, centres, quadratics, tile_points

_SIDE = 16
_TILES, _MOST_CHOSEN = 300, 40
# Noise is cut off near black and white, and bars and captions have none.
_DARKEST, _LIGHTEST = 5 / 255, 247 / 255
_SPREAD = 2.5  # Tiles of noise alone have up to this many times their mean variance.
_FAINT = 1 / 255  # An encoder may carry all of a noise as faint as this from frame to frame.
_COMPARED, _SEARCH = 8, 24  # so many tiles are sought in the frame before, within so many pixels
_SHADING_SHARE = 0.4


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
    grey = rgb.mean(axis=0)
    (noise, size), colour = (
        _strength_and_size(grey),
        float(np.median((rgb - grey).std(axis=(0, 2)))),
    )
    share = noise / (float(grey.std()) + 1e-9)
    if before and noise > _FAINT:
        few = chosen[:: math.ceil(len(chosen) / _COMPARED)]
        changing, own_size = _strength_and_size(_changes(picture, before, corners[few]))
        # An encoder carries some noise over too, but that is finer than most textures.
        most = noise * np.interp(size, (0.45, 0.95), (0.1, 0.7))
        texture = float(np.clip(5 - 5 * changing / most, 0, 1))
        kept = noise + texture * (max(changing, _FAINT) - noise)
        noise, share, size = kept, share * kept / noise, size + texture * (own_size - size)
    elif not before:
        # In one frame, only noise differs between neighbours both across and down. Wood does one way.
        steps = (np.diff(grey.reshape(-1, _SIDE, _SIDE), axis=axis).std() for axis in (1, 2))
        if (finest := float(min(steps)) / math.sqrt(2)) < 0.7 * noise:
            noise, share, size = finest, share * finest / noise, 0.0
    return np.array([noise, colour * share, size])


def _strength_and_size(tiles: Pixels) -> tuple[float, float]:
    """Returns the standard deviation and the size of the noise in tiles that have no shading."""
    variance, square = float(tiles.var()) + 1e-12, tiles.reshape(-1, _SIDE, _SIDE)
    steps = sum(float(np.mean(np.diff(square, axis=axis) ** 2)) for axis in (1, 2)) / 4
    correlation = min(max(1 - steps / variance, 0.01), 0.88)
    size = math.sqrt(-0.25 / math.log(correlation))
    # The coarser the noise, the more of it went with the shading.
    lost = math.sqrt(1 + _SHADING_SHARE * size**2)
    return math.sqrt(variance) * lost, size * lost


def _floor(variances: Floats) -> float:
    """Returns the mean variance of the quietest crowd of tiles, which have noise and nothing else."""
    level = float(np.quantile(variances, 0.15))
    for _ in range(6):
        level = float(variances[variances <= _SPREAD * level].mean())
    return level


def _changes(picture: Sampler, before: Sampler, corners: Floats) -> Pixels:
    """Returns tiles without what the frame before has too, scaled to the noise of one frame."""
    # A match of the tile alone would find coarse noise again by chance, so it takes in more.
    side, changes = 2 * _SIDE, []
    now, then = (
        each.luma(tile_points(corners - (width - _SIDE) / 2, width)).reshape(-1, width, width)
        for each, width in ((picture, side), (before, side + 2 * _SEARCH))
    )
    for tile, around in zip(now, then, strict=True):
        scores = cv2.matchTemplate(around, tile, cv2.TM_CCOEFF_NORMED)
        x, y = cv2.minMaxLoc(scores[1:-1, 1:-1])[3]
        # The best mix of the nine shifts round the match follows any fraction of a pixel.
        near = sliding_window_view(around[y : y + side + 2, x : x + side + 2], (side, side))
        shifts = near.reshape(9, -1).astype(float)
        shifts -= shifts.mean(axis=1, keepdims=True)
        mix = np.linalg.solve(shifts @ shifts.T + 1e-3 * np.eye(9), shifts @ tile.ravel())
        left = (tile - (mix @ shifts).reshape(side, side)) / np.sqrt(1 + np.minimum(mix @ mix, 1))
        changes.append(left[_SIDE // 2 : -_SIDE // 2, _SIDE // 2 : -_SIDE // 2].ravel())
    # A tile that has moved out of reach is left with its texture.
    flat = _without_shading(np.array(changes))
    return np.asarray(flat[flat.var(axis=1) <= _SPREAD * np.quantile(flat.var(axis=1), 0.4)])


def _without_shading(tiles: Pixels) -> Pixels:
    return np.asarray(tiles - tiles @ _shading() @ _shading().T)


@cache
def _shading() -> Pixels:
    """Returns an orthonormal basis of the quadratic surfaces over a tile."""
    return np.asarray(np.linalg.qr(quadratics(_SIDE, _SIDE).T)[0])


@cache
def _corners(size: tuple[int, int]) -> Floats:
    """Returns the corners of tiles spread over a frame, and off the grid of an encoder's blocks."""
    spacing = max(math.sqrt(size[0] * size[1] / _TILES), _SIDE)
    grid = np.maximum(np.divide(size, spacing).round().astype(int), 1)
    return np.asarray(centres(*grid).reshape(-1, 2) / grid * np.subtract(size, _SIDE)).round()
