"""Bends the content layer by the real lens's distortion, as that has bent the backdrop."""

import numpy as np
from panda3d import core

from scene.render.frame_state import FrameState
from scene.render.host import Host
from scene.render.programs import set_inputs

from .post_pass import PostPass

_MAP_SIDE = 65
_MOST_OVERSCAN = 1.6


class LensWarp(PostPass):
    """Reads the picture through a coarse map of where each pixel of the output lies in the undistorted picture."""

    fragment = "warp.frag"

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._map = core.Texture("lens")
        self._map.setup_2d_texture(_MAP_SIDE, _MAP_SIDE, core.Texture.T_float, core.Texture.F_rgb32)
        set_inputs(self.root, u_map=self._map, u_mapSide=float(_MAP_SIDE))

    @staticmethod
    def is_needed(frame: FrameState) -> bool:
        return bool(frame.lens and frame.lens.distortion)

    def update(self, frame: FrameState) -> None:
        if not ((lens := frame.lens) and self.changed("lens", lens)):
            return
        grid = np.dstack(np.meshgrid(*[np.linspace(0, 1, _MAP_SIDE)] * 2))
        ideal = lens.undistort(grid * lens.size) / lens.size
        self.overscan = float(np.clip(2 * np.abs(ideal - 0.5).max(), 1, _MOST_OVERSCAN))
        places = np.zeros((_MAP_SIDE, _MAP_SIDE, 3), np.float32)
        places[..., [2, 1]] = (ideal - 0.5) / self.overscan + 0.5  # Panda3D takes BGR.
        self._map.set_ram_image(places.tobytes())
