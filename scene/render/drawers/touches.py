"""Touch marks on the screen layer, like those of a phone's screen recorder."""

import numpy as np
from panda3d import core

from scene.render.frame_state import FrameState
from scene.render.host import Host
from scene.render.programs import blend_state, make_geom, program
from scene.render.versioned import Versioned

_RADIUS = 0.045  # a fingertip's, as a share of the output's shorter side
_REACH = 2.4  # how far a mark's ripple spreads, in radii
_CORNERS = _REACH * np.array([(-1, -1), (1, -1), (-1, 1), (-1, 1), (1, -1), (1, 1)])

_VERTEX = """
attribute vec2 a_place;
attribute vec4 a_mark;
varying vec4 v_mark;

void main() {
    v_mark = a_mark;
    gl_Position = vec4(2.0 * a_place - 1.0, 0.0, 1.0);
}
"""
_FRAGMENT = """
uniform float u_pixel; // in radii
varying vec4 v_mark; // the offset in radii, how far it is pressed, and how far it has faded

float within(float radius, float softness) {
    return clamp((radius - length(v_mark.xy)) / softness + 0.5, 0.0, 1.0);
}

void main() {
    float pressed = smoothstep(0.0, 0.6, v_mark.z), left = 1.0 - v_mark.w;
    float radius = 1.25 - 0.25 * pressed, ripple = 1.0 + 1.1 * (1.0 - left * left);
    float disc = 0.9 * within(radius, u_pixel) - 0.35 * within(radius - 0.1, u_pixel);
    float ring = 0.8 * (within(ripple, u_pixel) - within(ripple - 0.08, u_pixel));
    float white = max(disc, ring * step(0.001, v_mark.w));
    // A dark rim keeps the mark in sight over white.
    float dark = 0.45 * (within(radius + 0.1, 0.15) - 0.6 * within(radius, u_pixel));
    gl_FragColor = vec4(vec3(white), white + dark * (1.0 - white)) * pressed * min(1.6 * left, 1.0);
}
"""


class TouchDrawer(Versioned):
    """Draws `FrameState.touches`: rows of x and y, and of how far each is pressed and faded, all from 0 to 1."""

    def __init__(self, host: Host, parent: core.NodePath) -> None:
        super().__init__()
        self._host = host
        self._node = parent.attach_new_node(core.GeomNode("touches"))
        self._node.set_attrib(blend_state("premultiplied"))
        self._node.set_two_sided(True)

    def update(self, frame: FrameState) -> None:
        touches = frame.touches
        if not self.changed("touches", touches is not None and (touches.tobytes(), frame.size)):
            return
        self._node.node().remove_all_geoms()
        if touches is not None:
            radius, rows = _RADIUS * min(frame.size), np.repeat(touches, len(_CORNERS), axis=0)
            offsets = np.tile(_CORNERS, (len(touches), 1))
            rows = np.hstack([rows[:, :2] + offsets * radius / frame.size, offsets, rows[:, 2:]])
            self._node.set_shader(program(self._host, _VERTEX, _FRAGMENT, {}))
            self._node.set_shader_input("u_pixel", 1 / radius)
            geom = make_geom({"a_place": 2, "a_mark": 4}, rows, core.GeomTriangles)
            self._node.node().add_geom(geom)
