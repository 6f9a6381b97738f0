"""Thin coloured lines on the screen layer, such as the tracking overlay."""

import numpy as np
from panda3d import core

from scene.render.frame_state import FrameState
from scene.render.host import Host
from scene.render.programs import make_geom, program
from scene.render.versioned import Versioned


class LineDrawer(Versioned):
    """Draws `FrameState.lines`: pairs of ends, each a row of x and y from 0 to 1, red, green and blue."""

    def __init__(self, host: Host, parent: core.NodePath) -> None:
        super().__init__()
        self._host = host
        self._node = parent.attach_new_node(core.GeomNode("lines"))
        self._node.set_render_mode_thickness(2)

    def update(self, frame: FrameState) -> None:
        ends = np.zeros(0) if frame.lines is None else frame.lines
        if not self.changed("ends", ends.tobytes()):
            return
        self._node.node().remove_all_geoms()
        if len(ends):
            self._node.set_shader(program(self._host, "lines.vert", "lines.frag", {}))
            geom = make_geom({"a_place": 2, "a_colour": 3}, ends, core.GeomLines)
            self._node.node().add_geom(geom)
