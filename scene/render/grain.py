"""Gives `grain.glsl` a camera's noise: one tile of it, which each frame of the backdrop shifts."""

import math
from functools import cache

import numpy as np
from panda3d import core

from scene.model.appearance import FINEST_GRAIN, Appearance

from .programs import picture_texture, set_inputs, shared_input
from .versioned import Versioned

_SIDE = 512
_SPREAD = 1 / 8  # the standard deviation in the tile, where white is 1
# The tile is smoothed by these sigmas, so that it can be read at any scale. Cameras keep colour at
# half the resolution.
_COARSENESS = np.array([2.0, 2, 2, 1])
_KEPT = 1 - (1 - np.exp(-0.25 / _COARSENESS**2)) / 3  # what bilinear filtering leaves of its spread
_SHIFTS = np.array([0.7548777, 0.5698403])  # Their multiples stay far from each other.


class Grain(Versioned):
    """The inputs of `grain.glsl` on a node."""

    def __init__(self, node: core.NodePath) -> None:
        super().__init__()
        grain, self._grain = shared_input(core.PTA_LVecBase3f)
        offset, self._offset = shared_input(core.PTA_LVecBase2f)
        set_inputs(node, u_noise=_tile(), u_grain=grain, u_grainOffset=offset)

    def update(self, appearance: Appearance, seed: int) -> int:
        """Sets the inputs, and returns `version`."""
        shared = appearance.noise / _KEPT[3] / _SPREAD
        own = appearance.colour_noise / _KEPT[0] / math.sqrt(2 / 3) / _SPREAD
        step = 1 / max(appearance.grain_size, FINEST_GRAIN) / _SIDE
        if self.changed("grain", (shared, own, step, bool(shared or own) and seed)):
            self._grain[:], self._offset[:] = (shared, own, step), _SHIFTS * seed % 1
        return self.version


@cache
def _tile() -> core.Texture:
    white = np.random.default_rng(0).standard_normal((4, _SIDE, _SIDE), np.float32)
    squares = np.add.outer(np.fft.fftfreq(_SIDE) ** 2, np.fft.rfftfreq(_SIDE) ** 2)
    response = np.exp(-2 * np.pi**2 * np.multiply.outer(_COARSENESS**2, squares), dtype=np.float32)
    smooth = np.fft.irfft2(np.fft.rfft2(white) * response)
    levels = 255 * (0.5 + _SPREAD * smooth / smooth.std(axis=(1, 2), keepdims=True))
    texture = picture_texture(np.dstack(list(np.clip(np.rint(levels), 0, 255).astype(np.uint8))))
    texture.minfilter = core.SamplerState.FT_linear
    texture.wrap_u = texture.wrap_v = core.SamplerState.WM_repeat
    return texture
