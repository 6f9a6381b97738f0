"""Draws users' XR-Frame effects with their own shaders, states and queue, faults and all."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from panda3d import core

from scene.model.effect import NAMED_TEXTURES, TRANSPARENT_QUEUE, Effect, Image, Pass
from scene.model.errors import InputError
from scene.model.geometry.transforms import compose
from scene.render.drawer import Drawer, Order, PlaceAmongQuads, RenderItem
from scene.render.frame_state import FrameState
from scene.render.grade import Grade
from scene.render.host import Host
from scene.render.programs import (
    blending,
    compile_log,
    first_diagnostic,
    make_geom,
    matrix_input,
    picture_texture,
    set_inputs,
)
from scene.render.video.surface import SurfacePool
from scene.shaders import es100
from scene.system.memory import weak_cache

# XR-Frame's plane lies in XZ. This stands it up to be our unit quad.
_STAND_UP = compose((0, 0, 0), (90, 0, 0))
# These are how many places each group has for passes.
_ROOM: dict[int, int] = {
    Order.EARLY_EFFECTS: Order.TRANSPARENT - Order.EARLY_EFFECTS,
    Order.LATE_EFFECTS: Order.END - Order.LATE_EFFECTS,
}
_ROOM_BETWEEN_QUADS = 1023
# Light hides nothing, so a layer that is laid over the backdrop must get no alpha from it.
_KEEPING_ALPHA = {"blendSrcAlpha": "ZERO", "blendDstAlpha": "ONE"}
_WIDTHS = {"2": 2, "3": 3, "4": 4}
_EQUATIONS = {
    "FUNC_ADD": "add",
    "FUNC_SUBTRACT": "subtract",
    "FUNC_REVERSE_SUBTRACT": "inv_subtract",
}
_TESTS = {"LEQUAL": "less_equal", "GEQUAL": "greater_equal", "NOTEQUAL": "not_equal"}


class EffectDrawer(Drawer):
    needs_depth = True

    def setup(self) -> None:
        self._surfaces = SurfacePool(self.host, deep=self.deep)

    def load(self, items: Sequence[RenderItem]) -> None:
        self.root.node().remove_all_children()
        self._numbers = [each.number for each in items]
        self._grades: list[Grade] = []
        self._users = [
            (effect, surface, self._attach(effect, each))
            for each, surface in zip(items, self._surfaces.load(items), strict=True)
            if (effect := each.item.effect)
        ]
        self._showing = list(range(len(self._users)))  # the indices of those whose nodes show
        self._is_timed = any("u_gameTime" in _inputs(effect) for effect, _, _ in self._users)

    def update(self, frame: FrameState) -> None:
        shapes, opacities = frame.items.shapes[self._numbers], frame.items.opacities[self._numbers]
        if self.changed("camera", frame.camera):
            # An effect gets the true projection, and its output is turned over afterwards.
            matrices = {
                "u_projection": frame.projection,
                "u_vp": frame.projection @ frame.view,
                "u_viewInverse": np.linalg.inv(frame.view),
            }
            set_inputs(self.root, **{name: matrix_input(each) for name, each in matrices.items()})
        self.changed("grades", [grade.update(frame) for grade in self._grades])
        versions = [surface.feed.version for _, surface, _ in self._users]
        state = shapes.tobytes(), opacities.tobytes(), versions, self._is_timed and frame.time
        if not self.changed("users", state):
            return
        opaque = np.flatnonzero(opacities).tolist()
        before, self._showing = (
            self._showing,
            [at for at in opaque if self._users[at][1].feed.frame],
        )
        for at in {*before}.difference(self._showing):
            self._users[at][2].hide()
        for at in self._showing:
            (effect, surface, node), shape, opacity = self._users[at], shapes[at], opacities[at]
            node.show()
            inputs = {
                "u_world": matrix_input(shape @ _STAND_UP),
                "u_gameTime": frame.time,
                es100.FADE_UNIFORM: float(opacity),
            }
            video = (
                {es100.desktop_name(effect.video_key): surface.whole_texture()}
                if effect.video_key
                else {}
            )
            set_inputs(node, **inputs, **video)
            for each, part in zip(effect.passes, node.get_children(), strict=True):
                is_fading = opacity < 1 or node.has_tag("behind")
                states = each.states | (_KEEPING_ALPHA if each.adds and not self.deep else {})
                part.set_attrib(_blending(states, fading=is_fading))

    def sort(self, frame: FrameState, place_among_quads: PlaceAmongQuads) -> None:
        """Orders the effects as XR-Frame does: by queue, then opaque ones near to far, and others far to near."""
        shapes = frame.items.shapes[self._numbers]
        depths = np.round(shapes[:, :, 3] @ -frame.view[2], 6).tolist()

        def rank(number: int) -> tuple[int, float]:
            queue = self._users[number][0].queue
            return queue, depths[number] if queue < TRANSPARENT_QUEUE else -depths[number]

        taken = Counter[int]()
        for number in sorted(self._showing, key=rank):
            effect, _, node = self._users[number]
            first: int = (
                Order.EARLY_EFFECTS if effect.queue < TRANSPARENT_QUEUE else Order.LATE_EFFECTS
            )
            # Our own quads are in the transparent queue, so an effect there is sorted among them.
            if effect.queue == TRANSPARENT_QUEUE:
                first = place_among_quads(depths[number], shapes[number] * (1, 1, 0, 1))
            room = _ROOM.get(first, _ROOM_BETWEEN_QUADS)
            for part in node.get_children():
                part.set_bin("fixed", first + min(taken[first], room - 1))
                taken[first] += 1

    def _attach(self, effect: Effect, user: RenderItem) -> core.NodePath:
        item, mask = user.item, user.mask
        node = self.root.attach_new_node("effect")
        node.set_shader_inputs(**_values(effect))
        if mask:
            node.set_tag("behind", mask)
            node.set_shader_inputs(**self.masks.inputs(mask))
        if item.is_graded or item.is_lit:
            self._grades.append(Grade(node, user.number))
        shaders = compiled(effect, self.host, bool(mask), item.is_graded, item.is_lit)
        for each, shader in zip(effect.passes, shaders, strict=True):
            part = node.attach_new_node(core.GeomNode("pass"))
            part.node().add_geom(_plane())
            part.set_shader(shader)
            _apply_states(part, each.states)
        return node


@weak_cache
def compiled(
    effect: Effect, host: Host, is_behind: bool, is_graded: bool, is_lit: bool
) -> list[core.Shader]:
    """Compiles an effect's passes. A mistake raises InputError with the line in the user's file."""
    switches = {"is_behind": is_behind, "is_graded": is_graded}
    return [
        _compile(host, each, effect.macros, **switches, is_lit=is_lit and each.covers)
        for each in effect.passes
    ]


def _compile(host: Host, each: Pass, macros: dict[str, str], **switches: bool) -> core.Shader:
    vertex, vertex_head = es100.for_desktop(each.vertex.text, macros, is_vertex=True)
    faded = es100.with_fade(each.fragment.text, premultiplied=each.is_premultiplied, **switches)
    fragment, fragment_head = es100.for_desktop(faded, macros, is_vertex=False)
    shader = core.Shader.make(core.Shader.SL_GLSL, vertex, fragment)
    if (log := compile_log(host, shader)) is None:
        return shader
    raise InputError(each.mistake(first_diagnostic(log), (vertex_head, fragment_head), "compile"))


@weak_cache
def _inputs(effect: Effect) -> dict[str, es100.Input]:
    sources = [source for each in effect.passes for source in (each.vertex, each.fragment)]
    found = [es100.inputs(es100.active_code(source.text, effect.macros)) for source in sources]
    return {
        name: each
        for part in found
        for name, each in part.items()
        if each.is_used and each.kind == "uniform"
    }


@weak_cache
def _values(effect: Effect) -> dict[str, Any]:
    """Returns an effect's constant shader inputs. A uniform that nothing sets is zero, as in WebGL."""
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
    return blending(operands[:2], operands[2:], mode)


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
