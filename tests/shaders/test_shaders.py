"""The shaders keep XR-Frame's interface, and a broken one is not silent."""

import re

import pytest

from scene import shaders
from scene.model.errors import MachineError
from scene.render.host import headless_host
from scene.render.programs import check_programs, program


def test_the_vertex_shader_has_xr_frames_names():
    declared = set(
        re.findall(r"(?:uniform mat4|attribute vec\d) (\w+);", shaders.text("quad.vert"))
    )
    assert declared - {"u_sweep"} == {
        "u_world",
        "u_view",
        "u_projection",
        "a_position",
        "a_texCoord",
    }


def test_a_shader_that_does_not_compile_is_reported():
    host = headless_host()
    program(host, "quad.vert", "direct.frag", {})  # TAPS is not defined
    host.draw()
    with pytest.raises(MachineError, match=r"direct\.frag"):
        check_programs(host)
