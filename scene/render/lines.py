"""Thin coloured lines over the finished picture."""

import numpy as np
from panda3d import core

from scene.model.geometry.transforms import Floats

from .host import Host
from .programs import make_geom, program

_ON_TOP = 200_000_000


class Lines:
    def __init__(self, host: Host, parent: core.NodePath) -> None:
        self._host = host
        self._node = parent.attach_new_node(core.GeomNode("lines"))
        self._node.set_bin("fixed", _ON_TOP)
        self._node.set_render_mode_thickness(2)
        self.shown = b""

    def show(self, ends: Floats | None) -> None:
        """Pairs of rows: x and y from 0 to 1, red, green and blue."""
        shown = b"" if ends is None else ends.astype(np.float32).tobytes()
        if shown == self.shown:
            return
        self.shown = shown
        self._node.node().remove_all_geoms()
        if ends is not None and len(ends):
            self._node.set_shader(program(self._host, "lines.vert", "lines.frag", {}))
            self._node.node().add_geom(
                make_geom({"a_place": 2, "a_colour": 3}, ends, core.GeomLines)
            )
