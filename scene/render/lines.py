"""Thin coloured lines over the finished picture."""

import numpy as np
from panda3d import core

from scene.model.geometry.transforms import Floats

from .host import Host
from .passes import Arrangement, Order
from .programs import make_geom, program


class Lines:
    def __init__(self, host: Host, parent: core.NodePath) -> None:
        self._host = host
        self.root = parent.attach_new_node(core.GeomNode("lines"))
        self.root.set_bin("fixed", Order.LINES)
        self.root.set_render_mode_thickness(2)
        self.version = 0
        self._shown = b""

    def arrange(self, arrangement: Arrangement) -> None:
        """They are given in the picture's own space."""

    def show(self, ends: Floats | None) -> None:
        """Pairs of rows: x and y from 0 to 1, red, green and blue."""
        shown = b"" if ends is None else ends.astype(np.float32).tobytes()
        if shown == self._shown:
            return
        self._shown, self.version = shown, self.version + 1
        self.root.node().remove_all_geoms()
        if ends is not None and len(ends):
            self.root.set_shader(program(self._host, "lines.vert", "lines.frag", {}))
            self.root.node().add_geom(
                make_geom({"a_place": 2, "a_colour": 3}, ends, core.GeomLines)
            )
