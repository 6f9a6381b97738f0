"""The masks of the people in the backdrop, as textures for the objects that are behind them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core

from .programs import shared_input

_NOBODY = np.zeros((1, 1), np.uint8)


class Covers:
    def __init__(self) -> None:
        self.version = 0
        self._textures: dict[str, core.Texture] = {}
        self._shown: dict[str, NDArray[np.uint8]] = {}
        self._texel_input, self._texel = shared_input(core.PTA_LVecBase2f)

    def inputs(self, name: str) -> dict[str, Any]:
        if name not in self._textures:
            texture = self._textures[name] = core.Texture("cover")
            texture.set_wrap_u(core.SamplerState.WM_clamp)
            texture.set_wrap_v(core.SamplerState.WM_clamp)
            self._hold(name, _NOBODY)
        return {"u_cover": self._textures[name], "u_coverTexel": self._texel_input}

    def show(self, masks: Mapping[str, NDArray[np.uint8]], size: tuple[int, int]) -> None:
        """Each spans the whole of a picture of `size`."""
        self._texel[:] = np.divide(1, size)
        for name, shown in self._shown.items():
            if (mask := masks.get(name, _NOBODY)) is not shown:
                self._hold(name, mask)

    def _hold(self, name: str, mask: NDArray[np.uint8]) -> None:
        texture, size = self._textures[name], mask.shape[::-1]
        if name not in self._shown or self._shown[name].shape != mask.shape:
            texture.setup_2d_texture(*size, core.Texture.T_unsigned_byte, core.Texture.F_luminance)
        texture.set_ram_image(mask)
        self._shown[name] = mask
        self.version += 1
