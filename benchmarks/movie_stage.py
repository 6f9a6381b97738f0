"""The same picture made with Panda3D's MovieTexture, with our filter and our antialiased edge."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core

from scene import shaders
from scene.model.timing.timeline import Timeline
from scene.model.video.framing import WHOLE
from scene.render.host import Host
from scene.render.programs import attach_quad, blend_state, matrix_input, set_inputs
from scene.render.target import RenderTarget, Sort, TargetFormat
from scene.render.video import footprints
from scene.render.video.surface import direct_taps

from .clips import CONTENT, OUTPUT

# Past the reach of the box filter, we use mipmaps, so MovieTexture does too.
_FRAGMENT = """
uniform sampler2D u_movie;
uniform vec2 u_content;
varying vec2 v_UV;

vec4 pixel(vec2 place) {
    vec2 uv = clamp(place, vec2(0.5), u_content - 0.5) / u_content;
    uv = vec2(0.5 * uv.x, 1.0 - uv.y);
    float alpha = dot(texture2D(u_movie, uv + vec2(0.5, 0.0)).rgb, vec3(0.299, 0.587, 0.114));
    return vec4(texture2D(u_movie, uv).rgb, 1.0) * alpha;
}

void main() {
    vec2 place = v_UV * u_content;
#if TAPS == 0
    vec4 colour = pixel(place);
#else
    vec2 across = dFdx(place);
    vec2 down = dFdy(place);
    vec2 width = clamp(sqrt(across * across + down * down), 1.0, float(TAPS - 1));
    vec2 low = place - 0.5 * width;
    vec4 colour = vec4(0.0);
    for (int row = 0; row < TAPS; row++) {
        for (int column = 0; column < TAPS; column++) {
            vec2 corner = floor(low) + vec2(column, row);
            vec2 shares = max(min(corner + 1.0, low + width) - max(corner, low), 0.0) / width;
            colour += shares.x * shares.y * pixel(corner + 0.5);
        }
    }
#endif
    gl_FragColor = fragment(colour, v_UV);
}
"""


class MovieStage:
    def __init__(self, host: Host, clips: list[Path], timeline: Timeline) -> None:
        self._host = host
        self._target = RenderTarget(host, OUTPUT, Sort.STAGE, TargetFormat())
        self._target.buffer.set_clear_color_active(True)
        camera = timeline.viewpoint(0, OUTPUT[0] / OUTPUT[1])
        view = camera.view()
        projection = np.diag([1, -1, 1, 1]) @ camera.projection(OUTPUT[0] / OUTPUT[1])
        quads = timeline.at(timeline.director.at(0, [])).shapes
        measured = footprints.measure(projection @ view @ quads, np.array([CONTENT]), OUTPUT)
        taps = direct_taps(measured.over([0])) or 0
        shared = shaders.text("alpha.glsl") + shaders.text("coverage.glsl")
        fragment = f"#version 120\n#define TAPS {taps}\n{shared}{_FRAGMENT}"
        root = self._target.root
        vertex = shaders.desktop_source("quad.vert", {})
        root.set_shader(core.Shader.make(core.Shader.SL_GLSL, vertex, fragment))
        root.set_attrib(blend_state("straight"))
        set_inputs(root, u_view=matrix_input(view), u_projection=matrix_input(projection))
        set_inputs(root, u_viewport=OUTPUT, u_content=CONTENT, u_opacity=1.0, u_bounds=(0, 0, 1, 1))
        set_inputs(root, u_window=tuple(WHOLE.window))
        self._movies = []
        filters = core.SamplerState
        for clip, world in zip(clips, quads, strict=True):
            movie = core.MovieTexture(clip.name)
            movie.read(core.Filename.from_os_specific(str(clip.absolute())))
            movie.stop()
            movie.set_minfilter(filters.FT_nearest if taps else filters.FT_linear_mipmap_linear)
            movie.set_magfilter(filters.FT_nearest if taps else filters.FT_linear)
            quad = attach_quad(root)
            quad.set_texture(movie)  # Only a texture on the node is updated while culling.
            set_inputs(quad, u_movie=movie, u_world=matrix_input(world))
            self._movies.append(movie)

    def seek(self, seconds: float) -> None:
        for movie in self._movies:
            movie.set_time(seconds)

    def draw(self) -> NDArray[Any]:
        self._target.redraw()
        self._host.draw()
        return self._target.read()
