"""The masks of the people in the backdrop, as textures for the objects that are behind them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core

from .programs import shared_input
from .versioned import Versioned

_NOBODY = np.zeros((1, 1), np.uint8)


class Masks(Versioned):
    """A texture for each mask that an object is behind. Shaders read it by the pixel's place."""

    def __init__(self) -> None:
        super().__init__()
        self._textures: dict[str, core.Texture] = {}
        self._shown: dict[str, NDArray[np.uint8]] = {}  # keeps each array's id its own
        self._texel_input, self._texel = shared_input(core.PTA_LVecBase2f)

    def inputs(self, name: str | None) -> dict[str, Any]:
        """Returns the shader inputs with which `cover.glsl` reads that mask, or none for no mask."""
        if name is None:
            return {}
        if name not in self._textures:
            texture = self._textures[name] = core.Texture("mask")
            texture.wrap_u = texture.wrap_v = core.SamplerState.WM_clamp
        return {"u_cover": self._textures[name], "u_coverTexel": self._texel_input}

    def update(self, masks: Mapping[str, NDArray[np.uint8]], size: tuple[int, int]) -> None:
        """Uploads the masks that are new. Each spans the whole of a picture of `size`."""
        if self.changed("size", size):
            self._texel[:] = np.divide(1, size)
        for name, texture in self._textures.items():
            mask = masks.get(name, _NOBODY)
            if self.changed(f"shape of {name}", sides := mask.shape[::-1]):
                texture.setup_2d_texture(*sides, texture.T_unsigned_byte, texture.F_luminance)
            if self.changed(name, id(mask)):
                texture.set_ram_image(mask)
                self._shown[name] = mask
