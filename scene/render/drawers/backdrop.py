"""Draws the photo, footage or camera picture behind everything else."""

import numpy as np
from panda3d import core

from scene.render.drawer import Layer, Order
from scene.render.frame_state import TOP_ROW_FIRST, FrameState
from scene.render.host import Host
from scene.render.programs import matrix_input, set_inputs
from scene.render.versioned import Versioned
from scene.render.video.feed import VideoSource
from scene.render.video.footprints import Footprint
from scene.render.video.surface import Surface

from .quad import Quad, packed_matrices


class BackdropDrawer(Versioned):
    """Draws the backdrop so that it fills the output, keeps its aspect and is cropped evenly."""

    def __init__(self, host: Host, parent: core.NodePath, *, deep: bool) -> None:
        super().__init__()
        self._host, self._deep = host, deep
        self._root = parent.attach_new_node("backdrop")
        set_inputs(self._root, u_view=matrix_input(np.eye(4)))
        set_inputs(self._root, u_projection=matrix_input(TOP_ROW_FIRST))
        self._quad: Quad | None = None

    def load(self, source: VideoSource | None) -> None:
        if not self.changed("source", source):
            return
        if self._quad:
            self._quad.root.remove_node()
            self._quad.surface.close()
        surface = source and Surface(self._host, source, deep=self._deep)
        self._quad = Quad(self._host, self._root, surface) if surface else None

    def update(self, frame: FrameState) -> None:
        if not (quad := self._quad):
            return
        feed = quad.surface.feed
        if not self.changed("frame", (quad, frame.size, feed.version, feed.is_exact)):
            return
        quad.arrange([(Order.BACKDROP, ())] if feed.frame else [])
        if feed.frame:
            ratios = np.divide(frame.size, quad.surface.asset.size)
            excess = ratios.max() / ratios
            quad.place(packed_matrices(np.diag([*(2 * excess), 1, 1]))[0], 1)
            set_inputs(self._root, u_viewport=frame.size)
            quad.surface.prepare(Footprint.even(*(quad.surface.pixels / (excess * frame.size))))
            quad.bind_surface()

    def layers(self) -> list[Layer]:
        return [self._quad] if self._quad else []
