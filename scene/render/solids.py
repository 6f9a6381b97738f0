"""Models, boxes and occluders. They write depth, which the quads are then tested against."""

import contextlib
import io
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from panda3d import core

from scene.model.geometry.mesh import Model, Posed
from scene.model.geometry.transforms import Floats, Triple
from scene.model.item import Item

from .host import Host
from .passes import Arrangement, Order
from .programs import blend_state, make_geom, matrix_input, program, set_inputs

_COLUMNS = {"a_position": 3, "a_normal": 3, "a_texCoord": 2, "a_color": 4}


class Solids:
    def __init__(self, host: Host, parent: core.NodePath) -> None:
        self.root = parent.attach_new_node("solids")
        self.root.set_depth_test(True)
        self.version = 0
        self._host = host
        self._solids: list[_Solid] = []

    def set_props(self, items: Sequence[Item]) -> None:
        old = {solid.key: solid for solid in self._solids}
        self._solids = []
        for item in items:
            key = _key(item)
            solid = old.pop(key) if key in old else _Solid(self._host, self.root, item)
            solid.item, solid.placed = item, None
            self._solids.append(solid)
        kept = {solid.root for solid in self._solids}
        for node in self.root.get_children():
            if node not in kept:
                node.remove_node()
        self.version += 1

    def place(self, worlds: Floats, opacities: Floats, elapsed: Floats) -> None:
        for solid, world, opacity, clock in zip(
            self._solids, worlds, opacities, elapsed, strict=True
        ):
            self.version += solid.place(world, float(opacity), float(clock))

    def arrange(self, arrangement: Arrangement) -> None:
        for solid in self._solids:
            solid.order(arrangement.place_for(float(solid.centre @ -arrangement.view[2])))


class _Solid:
    def __init__(self, host: Host, parent: core.NodePath, item: Item) -> None:
        self.item = item
        self.key = model, colour, self._is_occluder = _key(item)
        self.root = parent.attach_new_node("solid")
        self.placed: tuple[bytes, float, float] | None = None
        self.centre: Floats = np.zeros(4)
        self._opacity = 1.0
        self._parts = []
        if self._is_occluder:
            self.root.set_attrib(core.ColorWriteAttrib.make(core.ColorWriteAttrib.C_off))
        for posed in model.pose(None, 0):
            node = self.root.attach_new_node(core.GeomNode("part"))
            node.node().add_geom(_geom(posed))
            material = _material(model, colour, posed.primitive.material)
            defines = material.pop("defines") | {"FLAT": posed.primitive.normals is None}
            node.set_shader(program(host, "solid.vert", "solid.frag", defines))
            node.set_attrib(blend_state("straight"))
            two_sided = material.pop("two_sided") or self._is_occluder
            set_inputs(node, **material)
            self._parts.append((node, two_sided, bool(defines.get("BLEND"))))

    def place(self, world: Floats, opacity: float, elapsed: float) -> bool:
        """Whether anything changed."""
        item, solid = self.item, self.item.solid
        assert solid
        time = solid.animation_time(elapsed - item.delay)
        before, self.placed = self.placed, (world.tobytes(), opacity, time)
        if before == self.placed:
            return False
        self._opacity, self.centre = opacity, (world @ item.shape)[:, 3]
        (self.root.show if opacity else self.root.hide)()
        set_inputs(self.root, u_opacity=opacity)
        pose = solid.model.pose(solid.animation, time)
        for (node, two_sided, _), posed in zip(self._parts, pose, strict=True):
            matrix = world @ item.model_matrix @ posed.matrix
            set_inputs(
                node,
                u_world=matrix_input(matrix),
                u_normalMatrix=matrix_input(np.linalg.pinv(matrix).T),
            )
            # Targets are drawn top row first, which turns every winding over once.
            faces = core.CullFaceAttrib
            back = (
                faces.M_cull_counter_clockwise
                if np.linalg.det(matrix) > 0
                else faces.M_cull_clockwise
            )
            node.set_attrib(faces.make(faces.M_cull_none if two_sided else back))
            if posed.deformed and (not before or before[2] != time):
                node.node().set_geom(0, _geom(posed))
        return True

    def order(self, see_through_place: int) -> None:
        for node, _, blends in self._parts:
            is_solid = self._is_occluder or (self._opacity == 1 and not blends)
            node.set_depth_write(is_solid)
            node.set_bin(
                "fixed",
                Order.OCCLUDERS
                if self._is_occluder
                else Order.OPAQUE
                if is_solid
                else see_through_place,
            )


def _key(item: Item) -> tuple[Model, Triple, bool]:
    """While this stays the same, its nodes can be kept."""
    assert item.solid
    return item.solid.model, item.solid.colour, item.solid.is_occluder


def _geom(posed: Posed) -> core.Geom:
    primitive = posed.primitive
    positions, normals = posed.deformed or (primitive.positions, primitive.normals)
    rows = np.ones((len(positions), sum(_COLUMNS.values())), np.float32)
    for start, column in ((0, positions), (3, normals), (6, primitive.uvs), (8, primitive.colours)):
        if column is not None:
            rows[:, start : start + column.shape[1]] = column
    return make_geom(_COLUMNS, rows, core.GeomTriangles, primitive.triangles)


@lru_cache(8)
def _material_states(model: Model) -> dict[int, core.RenderState]:
    from gltf import GltfSettings
    from gltf._converter import Converter

    converter = Converter("", GltfSettings(no_srgb=True))
    with contextlib.redirect_stdout(io.StringIO()):
        converter.update(model.materials)
    return dict(converter.mat_states)


def _material(model: Model, tint: Triple, number: int | None) -> dict[str, Any]:
    """The shader's inputs, with its `defines` and whether it is `two_sided`."""
    colour = np.array(tint) ** 2.2
    inputs: dict[str, Any] = {"u_baseColor": (*colour, 1), "u_emission": (0, 0, 0), "u_cutoff": 0.0}
    if number is None:
        return inputs | {"defines": {}, "two_sided": False}
    state, source = _material_states(model)[number], model.materials["materials"][number]
    material = state.get_attrib(core.MaterialAttrib).get_material()
    inputs |= {
        "u_baseColor": tuple(material.get_base_color()),
        "u_emission": tuple(material.get_emission()),
    }
    if source.get("alphaMode") == "MASK":
        inputs["u_cutoff"] = float(source.get("alphaCutoff", 0.5))
    defines = {
        "BLEND": source.get("alphaMode") == "BLEND",
        "UNLIT": "KHR_materials_unlit" in source.get("extensions", {}),
    }
    textures, moves = state.get_attrib(core.TextureAttrib), state.get_attrib(core.TexMatrixAttrib)
    inputs["u_uvMatrix"] = core.LMatrix4f.ident_mat()
    for stage in textures.get_on_stages() if textures else ():
        if name := {"Base Color": "u_baseColorMap", "Emissive": "u_emissiveMap"}.get(
            stage.get_name()
        ):
            inputs[name], defines[name.upper()[2:]] = textures.get_on_texture(stage), True
            inputs[name].set_minfilter(core.SamplerState.FT_linear_mipmap_linear)
            if moves and moves.has_stage(stage):
                inputs["u_uvMatrix"] = core.LMatrix4f(moves.get_mat(stage))
    return inputs | {"defines": defines, "two_sided": material.get_twoside()}
