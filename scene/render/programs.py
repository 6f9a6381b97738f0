"""Makes shaders, their inputs, geometry, textures and blend states for Panda3D."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core

from scene import shaders
from scene.model.effect import ShaderDiagnostic
from scene.model.errors import MachineError
from scene.model.geometry.transforms import Floats

from .host import Host

_Blend = core.ColorBlendAttrib
_FACTORS = {
    "straight": (_Blend.O_incoming_alpha, _Blend.O_one_minus_incoming_alpha),
    "premultiplied": (_Blend.O_one, _Blend.O_one_minus_incoming_alpha),
    "add": (_Blend.O_one, _Blend.O_one),
    "screen": (_Blend.O_one, _Blend.O_one_minus_incoming_color),
    "multiply": (_Blend.O_zero, _Blend.O_incoming_color),
    "under": (_Blend.O_one_minus_fbuffer_alpha, _Blend.O_one),
}


def program(host: Host, vertex: str, fragment: str, defines: Mapping[str, int]) -> core.Shader:
    """Returns a shader, which is compiled once for each set of defines.

    Each half is the name of a file in `scene/shaders`, or lines of GLSL, which may include those files.
    """
    return _program(host, vertex, fragment, tuple(sorted(defines.items())))


@cache
def _program(
    host: Host, vertex: str, fragment: str, defines: tuple[tuple[str, int], ...]
) -> core.Shader:
    sources = shaders.desktop_source(vertex, {}), shaders.desktop_source(fragment, dict(defines))
    shader = core.Shader.make(core.Shader.SL_GLSL, *sources)
    _unchecked.append((shader, fragment.strip().splitlines()[0]))
    return shader


# Panda3D raises nothing when a shader fails to compile.
_unchecked: list[tuple[core.Shader, str]] = []


def check_programs(host: Host) -> None:
    """Raises if a new shader failed to compile. Call it after a draw, while the context is current."""
    while _unchecked:
        shader, name = _unchecked.pop()
        shader.prepare_now(host.gsg.get_prepared_objects(), host.gsg)
        if shader.get_error_flag():
            raise MachineError(f"{host.renderer} cannot compile {name}; update its driver")


def compile_log(host: Host, shader: core.Shader) -> str | None:
    """Returns what the driver says of a shader that does not compile, which Panda3D only logs."""
    host.make_current()
    notify, log = core.Notify.ptr(), core.StringStream()
    category = notify.get_category(":display:gsg:glgsg")
    severity = category.get_severity()
    category.set_severity(core.NS_error)
    notify.set_ostream_ptr(log, False)
    try:
        shader.prepare_now(host.gsg.get_prepared_objects(), host.gsg)
    finally:
        notify.set_ostream_ptr(None, False)
        category.set_severity(severity)
    # Panda3D keeps one shader for each text, and complains about it only once.
    return (
        _logs.setdefault(shader, log.data.decode(errors="replace"))
        if shader.get_error_flag()
        else None
    )


_logs: dict[core.Shader, str] = {}
# Mesa writes 0:12(3), NVIDIA 0(12), and the others ERROR: 0:12. Panda3D puts a name for the 0.
_PLACED = re.compile(r"(?:shader|\b0)[:(](\d+)\)?(?::\d+|\(\d+\))? *: *(?:error:? *)?(.+)")


def first_diagnostic(log: str) -> ShaderDiagnostic:
    """Finds the first error in a `compile_log`."""
    heading, *rest = log.splitlines() or [""]
    lines = [line.strip() for line in rest if line.strip() and "warning" not in line.lower()]
    is_vertex = "vertex shader" in heading
    if found := next(filter(None, map(_PLACED.search, lines)), None):
        return ShaderDiagnostic(is_vertex, int(found[1]) or None, found[2])
    return ShaderDiagnostic(is_vertex, None, " ".join(lines[:2]).removeprefix("error: "))


def blend_state(kind: str, *, keeps_alpha: bool = False) -> core.RenderAttrib:
    """Returns a blend state. Alpha accumulates as "over", so that a transparent render composites."""
    over = (_Blend.O_zero, _Blend.O_one) if keeps_alpha else _FACTORS["premultiplied"]
    return blending(_FACTORS[kind], over)


def blending(
    colour: Sequence[Any], alpha: Sequence[Any], mode: Any = _Blend.M_add
) -> core.RenderAttrib:
    """Returns the blend state with these factors of the source and the destination."""
    # Panda3D takes states that differ only in alpha for one, so a trace in the constant tells them apart.
    trace = (32 * alpha[0] + alpha[1]) * 4e-6
    return _Blend.make(mode, colour[0], colour[1], mode, alpha[0], alpha[1], (0, 0, 0, trace))


def matrix_input(matrix: Floats) -> core.LMatrix4f:
    """Converts a matrix to a shader input. Panda3D's rows are GLSL's columns."""
    return core.LMatrix4f(*matrix.T.ravel().tolist())


def shared_input(kind: Any) -> tuple[Any, NDArray[np.float32]]:
    """Returns a shader input and an array that changes it in place, far cheaper than setting it anew."""
    held = kind.empty_array(1)
    return held, np.frombuffer(memoryview(held), np.float32)


def set_inputs(node: core.NodePath, **inputs: Any) -> None:
    """Sets a node's shader inputs. Tuples become float vectors, whatever kind of number they hold."""
    for name, value in inputs.items():
        if isinstance(value, tuple):
            inputs[name] = core.LVecBase4f(*value, *[0] * (4 - len(value)))
    node.set_shader_inputs(**inputs)


def attach_quad(parent: core.NodePath) -> core.NodePath:
    node = core.GeomNode("quad")
    node.add_geom(_unit_quad())
    return parent.attach_new_node(node)


def make_geom(
    columns: Mapping[str, int], rows: Floats, kind: Any, indices: NDArray[Any] | None = None
) -> core.Geom:
    """Builds geometry from rows of vertices.

    `columns` names the attributes and their widths. `kind` is a GeomPrimitive class.
    """
    layout = core.GeomVertexArrayFormat()
    for name, width in columns.items():
        layout.add_column(name, width, core.Geom.NT_float32, core.Geom.C_other)
    static = core.Geom.UH_static
    vertices = core.GeomVertexData(
        "vertices", core.GeomVertexFormat.register_format(layout), static
    )
    vertices.modify_array(0).modify_handle().set_data(np.asarray(rows, np.float32).tobytes())
    primitive = kind(static)
    primitive.set_index_type(core.Geom.NT_uint32)
    order = np.arange(len(rows)) if indices is None else indices
    primitive.modify_vertices().modify_handle().set_data(order.astype(np.uint32).tobytes())
    geom = core.Geom(vertices)
    geom.add_primitive(primitive)
    geom.set_bounds(core.OmniBoundingVolume())
    return geom


@cache
def _unit_quad() -> core.Geom:
    rows = np.array([(u - 0.5, 0.5 - v, 0, u, v) for u in (0, 1) for v in (0, 1)])
    return make_geom(
        {"a_position": 3, "a_texCoord": 2}, rows, core.GeomTriangles, np.array([0, 1, 2, 2, 1, 3])
    )


def premultiplied_texture(rgba: NDArray[np.uint8]) -> core.Texture:
    colour = np.rint(rgba[..., :3] * (rgba[..., 3:] / np.float32(255))).astype(np.uint8)
    return picture_texture(np.dstack([colour, rgba[..., 3]]))


def picture_texture(rgba: NDArray[np.uint8]) -> core.Texture:
    texture = core.Texture("picture")
    height, width = rgba.shape[:2]
    texture.setup_2d_texture(width, height, core.Texture.T_unsigned_byte, core.Texture.F_rgba8)
    texture.set_ram_image(rgba[..., [2, 1, 0, 3]].tobytes())
    texture.set_minfilter(core.SamplerState.FT_linear_mipmap_linear)
    texture.set_wrap_u(core.SamplerState.WM_clamp)
    texture.set_wrap_v(core.SamplerState.WM_clamp)
    return texture
