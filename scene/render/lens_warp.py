"""Draws the objects through a calibrated lens's distortion, leaving the backdrop as it is."""

import numpy as np
from panda3d import core

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats

from .host import Host
from .passes import Order
from .programs import attach_quad, blend_state, program, set_inputs
from .target import WHOLE_TARGET, RenderTarget, Sort

_MAP_SIDE = 65


class Warp:
    """The objects go into `layer`, which sees a little more than the output where that is needed."""

    def __init__(
        self, host: Host, stage: RenderTarget, lens: Lens, *, solids: bool, is_smooth: bool
    ) -> None:
        self.lens = lens
        self.layer = RenderTarget(
            host, stage.size, Sort.LAYER, deep=False, solids=solids, is_smooth=is_smooth
        )
        self.layer.buffer.set_clear_color_active(True)
        self.layer.buffer.set_clear_color((0, 0, 0, 0))
        grid = np.dstack(np.meshgrid(*[np.linspace(0, 1, _MAP_SIDE)] * 2))
        ideal = lens.undistort(grid * lens.size) / lens.size
        self.zoom = float(np.clip(2 * np.abs(ideal - 0.5).max(), 1, 1.6))
        places = np.zeros((_MAP_SIDE, _MAP_SIDE, 3), np.float32)
        places[..., [2, 1]] = (ideal - 0.5) / self.zoom + 0.5  # Panda3D takes BGR.
        texture = core.Texture("lens")
        texture.setup_2d_texture(_MAP_SIDE, _MAP_SIDE, core.Texture.T_float, core.Texture.F_rgb32)
        texture.set_ram_image(places.tobytes())
        self._node = attach_quad(stage.root)
        self._node.set_bin("fixed", Order.WARPED_LAYER)
        self._node.set_attrib(blend_state("premultiplied"))
        self._node.set_shader(program(host, "screen.vert", "warp.frag", {}))
        set_inputs(
            self._node,
            u_picture=self.layer.texture,
            u_map=texture,
            u_mapSide=float(_MAP_SIDE),
            u_target=WHOLE_TARGET,
        )

    def widened(self, projection: Floats) -> Floats:
        return np.diag([1 / self.zoom, 1 / self.zoom, 1, 1]) @ projection

    def close(self) -> None:
        self._node.remove_node()
        self.layer.close()
