"""Draws users' XR-Frame effects with their own shaders, states and queue, faults and all."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from panda3d import core

from scene.model.effect import NAMED_TEXTURES, TRANSPARENT_QUEUE, Effect, Image, Pass
from scene.model.errors import InputError
from scene.model.geometry.transforms import Floats, compose
from scene.render.video.surface import Surface
from scene.shaders import es100
from scene.system.memory import kept_with_subject

from .covers import Covers
from .host import Host
from .passes import Arrangement, Order
from .programs import (
    compile_log,
    first_diagnostic,
    make_geom,
    matrix_input,
    picture_texture,
    set_inputs,
)

# XR-Frame's plane lies in XZ. This stands it up to be our unit quad.
_STAND_UP = compose((0, 0, 0), (90, 0, 0))
# How many places there are for passes, from the first of each run.
_ROOM: dict[int, int] = {
    Order.EARLY_EFFECTS: Order.SEE_THROUGH - Order.EARLY_EFFECTS,
    Order.LATE_EFFECTS: Order.LINES - Order.LATE_EFFECTS,
}
_ROOM_BETWEEN_QUADS = 1023
_WIDTHS = {"2": 2, "3": 3, "4": 4}
_EQUATIONS = {
    "FUNC_ADD": "add",
    "FUNC_SUBTRACT": "subtract",
    "FUNC_REVERSE_SUBTRACT": "inv_subtract",
}
_TESTS = {"LEQUAL": "less_equal", "GEQUAL": "greater_equal", "NOTEQUAL": "not_equal"}


class Effects:
    def __init__(self, host: Host, parent: core.NodePath, covers: Covers) -> None:
        self._covers = covers
        self.root = parent.attach_new_node("effects")
        self.version = 0
        self._host = host
        self._users: list[tuple[Effect, Surface, core.NodePath]] = []
        self._state: object = None
        self._quads: Floats = np.zeros((0, 4))

    def set_users(self, users: Sequence[tuple[Effect, Surface, str | None]]) -> None:
        """Each with the mask that hides it."""
        self.root.node().remove_all_children()
        self._users = [
            (effect, surface, self._attach(effect, cover)) for effect, surface, cover in users
        ]
        self._state = None

    def place(self, quads: Floats, opacities: Floats, time: float) -> None:
        versions = [surface.feed.version for _, surface, _ in self._users]
        is_timed = any("u_gameTime" in _inputs(effect) for effect, _, _ in self._users)
        if self._state == (
            state := (quads.tobytes(), opacities.tobytes(), versions, is_timed and time)
        ):
            return
        self._state, self._quads = state, quads
        self.version += 1
        for (effect, surface, node), quad, opacity in zip(
            self._users, quads, opacities, strict=True
        ):
            if not opacity or surface.feed.picture is None:
                node.hide()
                continue
            node.show()
            inputs = {
                "u_world": matrix_input(quad @ _STAND_UP),
                "u_gameTime": time,
                es100.FADE_UNIFORM: float(opacity),
            }
            video = (
                {es100.desktop_name(effect.video_key): surface.whole_texture()}
                if effect.video_key
                else {}
            )
            set_inputs(node, **inputs, **video)
            for each, part in zip(effect.passes, node.get_children(), strict=True):
                part.set_attrib(
                    _blending(each.states, fading=opacity < 1 or node.has_tag("behind"))
                )

    def arrange(self, arrangement: Arrangement) -> None:
        if not self._users:
            return
        view, projection, place_for = arrangement
        # An effect gets the true projection, and its output is turned over afterwards.
        projection = projection * [[1], [-1], [1], [1]]
        matrices = {
            "u_view": view,
            "u_projection": projection,
            "u_vp": projection @ view,
            "u_viewInverse": np.linalg.inv(view),
        }
        set_inputs(self.root, **{name: matrix_input(matrix) for name, matrix in matrices.items()})
        depths = np.round(self._quads[:, :, 3] @ -view[2], 6).tolist()

        def rank(number: int) -> tuple[int, float]:
            queue = self._users[number][0].queue
            return queue, depths[number] if queue < TRANSPARENT_QUEUE else -depths[number]

        taken = Counter[int]()
        for number in sorted(range(len(self._users)), key=rank):
            effect, _, node = self._users[number]
            first: int = (
                Order.EARLY_EFFECTS if effect.queue < TRANSPARENT_QUEUE else Order.LATE_EFFECTS
            )
            # Our own quads are in the transparent queue, so an effect there is sorted among them.
            if effect.queue == TRANSPARENT_QUEUE:
                first = place_for(depths[number], self._quads[number] * (1, 1, 0, 1))
            room = _ROOM.get(first, _ROOM_BETWEEN_QUADS)
            for part in node.get_children():
                part.set_bin("fixed", first + min(taken[first], room - 1))
                taken[first] += 1

    def _attach(self, effect: Effect, cover: str | None) -> core.NodePath:
        node = self.root.attach_new_node("effect")
        node.set_shader_inputs(**_values(effect))
        if cover:
            node.set_tag("behind", cover)
            node.set_shader_inputs(**self._covers.inputs(cover))
        for each, shader in zip(
            effect.passes, compiled(effect, self._host, bool(cover)), strict=True
        ):
            part = node.attach_new_node(core.GeomNode("pass"))
            part.node().add_geom(_plane())
            part.set_shader(shader)
            _apply_states(part, each.states)
        return node


@kept_with_subject
def compiled(effect: Effect, host: Host, is_behind: bool) -> list[core.Shader]:
    """Raises InputError with the line in the user's file."""
    return [_compile(host, each, effect.macros, is_behind) for each in effect.passes]


def _compile(host: Host, each: Pass, macros: dict[str, str], is_behind: bool) -> core.Shader:
    vertex, vertex_head = es100.for_desktop(each.vertex.text, macros, is_vertex=True)
    faded = es100.with_fade(
        each.fragment.text, premultiplied=each.is_premultiplied, is_behind=is_behind
    )
    fragment, fragment_head = es100.for_desktop(faded, macros, is_vertex=False)
    shader = core.Shader.make(core.Shader.SL_GLSL, vertex, fragment)
    if (log := compile_log(host, shader)) is None:
        return shader
    raise InputError(each.mistake(first_diagnostic(log), (vertex_head, fragment_head), "compile"))


@kept_with_subject
def _inputs(effect: Effect) -> dict[str, es100.Input]:
    sources = [source for each in effect.passes for source in (each.vertex, each.fragment)]
    found = [es100.inputs(es100.active_code(source.text, effect.macros)) for source in sources]
    return {
        name: each
        for part in found
        for name, each in part.items()
        if each.is_used and each.kind == "uniform"
    }


@kept_with_subject
def _values(effect: Effect) -> dict[str, Any]:
    """A uniform that nothing sets is zero, as in WebGL."""
    values: dict[str, Any] = {}
    for name, declared in _inputs(effect).items():
        if name in ("u_view", "u_projection", "u_vp", "u_viewInverse"):
            continue
        if declared.type == "sampler2D":
            colour = NAMED_TEXTURES.get(
                effect.images.get(name, Image()).default, NAMED_TEXTURES["white"]
            )
            value = picture_texture(effect.textures.get(name, np.array([[colour]], np.uint8)))
        else:
            width = _WIDTHS.get(declared.type[-1], 1) ** (
                2 if declared.type.startswith("mat") else 1
            )
            numbers = [*effect.uniforms.get(name, ()), *[0.0] * 1024][
                : 1024 if declared.is_array else width
            ]
            is_whole = declared.type[0] in "ib"
            value = (
                core.PTA_int([round(each) for each in numbers])
                if is_whole
                else core.PTA_float(numbers)
            )
            if declared.type in ("mat3", "mat4") and not declared.is_array:
                value = (core.LMatrix3f if width == 9 else core.LMatrix4f)(*numbers)
        values[es100.desktop_name(name)] = value
    return values


@cache
def _plane() -> core.Geom:
    rows = np.array(
        [(u - 0.5, 0, v - 0.5, 0, 1, 0, u, v, 1, 0, 0, 1) for u in (0, 1) for v in (0, 1)]
    )
    columns = {"a_position": 3, "a_normal": 3, "a_texCoord": 2, "a_tangent": 4}
    return make_geom(columns, rows, core.GeomTriangles, np.array([0, 1, 2, 2, 1, 3]))


def _blending(states: dict[str, Any], *, fading: bool) -> core.RenderAttrib:
    blend = core.ColorBlendAttrib
    factors = [states[key] for key in ("blendSrc", "blendDst", "blendSrcAlpha", "blendDstAlpha")]
    mode = getattr(blend, "M_" + _EQUATIONS.get(states["blendFunc"], states["blendFunc"].lower()))
    if not states["blendOn"]:
        mode, factors = (
            blend.M_add,
            ["SRC_ALPHA", "ONE_MINUS_SRC_ALPHA"] if fading else ["ONE", "ZERO"],
        )
        factors += ["ONE", "ONE_MINUS_SRC_ALPHA"]
    words = [each.lower().replace("src_alpha_sat", "src_color_sat") for each in factors]
    operands = [
        getattr(blend, "O_" + each.replace("src", "incoming").replace("dst", "fbuffer"))
        for each in words
    ]
    return blend.make(mode, *operands[:2], mode, *operands[2:], (0, 0, 0, 0))


def _apply_states(node: core.NodePath, states: dict[str, Any]) -> None:
    # For XR-Frame, the side of its plane that one looks at is the back.
    faces = core.CullFaceAttrib
    culled = {"BACK": faces.M_cull_clockwise, "FRONT": faces.M_cull_counter_clockwise}
    node.set_attrib(
        faces.make(culled.get(states["cullOn"] and states["cullFace"], faces.M_cull_none))
    )
    test = (
        _TESTS.get(states["depthTestComp"], states["depthTestComp"].lower())
        if states["depthTestOn"]
        else "none"
    )
    node.set_attrib(core.DepthTestAttrib.make(getattr(core.RenderAttrib, f"M_{test}")))
    node.set_depth_write(states["depthWrite"])
    node.set_attrib(core.ColorWriteAttrib.make(states["colorWrite"]))
