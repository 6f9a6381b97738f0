"""Draws models, boxes and occluders. They write depth, which the quads are then tested against."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
from panda3d import core

from scene.model.geometry.material import (
    CLAMP,
    MIRROR,
    REPEAT,
    GlassPass,
    Material,
    Texture,
    TextureImage,
)
from scene.model.geometry.mesh import Model, Posed, Primitive
from scene.model.geometry.transforms import Floats, Triple
from scene.model.item import Item
from scene.render.drawer import TINT_MASK, Drawer, Order, PlaceAmongQuads, RenderItem
from scene.render.frame_state import FrameState
from scene.render.grade import Grade
from scene.render.host import Host
from scene.render.programs import (
    blend_state,
    make_geom,
    matrix_input,
    picture_texture,
    program,
    set_inputs,
)
from scene.render.versioned import Versioned

_COLUMNS = {"a_position": 3, "a_normal": 3, "a_tangent": 4, "a_color": 4, "a_UV12": 4, "a_UV34": 4}
_SKIN_COLUMNS = {"a_joints": 4, "a_moreJoints": 4, "a_weights": 4, "a_moreWeights": 4}
_Sampler, _Faces = core.SamplerState, core.CullFaceAttrib
_WRAPS = {REPEAT: _Sampler.WM_repeat, CLAMP: _Sampler.WM_clamp, MIRROR: _Sampler.WM_mirror}
# These leave the front (1), the back (-1) or both. Targets are drawn top row first, which turns
# every winding over once.
_CULLS = {1: _Faces.M_cull_counter_clockwise, -1: _Faces.M_cull_clockwise, 0: _Faces.M_cull_none}
_GLASS_BLENDS = {GlassPass.TINT: "multiply", GlassPass.FILL: "under"}
_ROOM_BETWEEN_QUADS = 1000

# Copies of a model share these, which go when the model does.
_textures: WeakKeyDictionary[TextureImage, core.Texture] = WeakKeyDictionary()
_geoms: WeakKeyDictionary[Primitive, core.Geom] = WeakKeyDictionary()


class SolidDrawer(Drawer):
    needs_depth = True

    def setup(self) -> None:
        self.root.set_attrib(blend_state("straight"))
        self._solids: list[tuple[int, Solid]] = []  # with their items' numbers

    def load(self, items: Sequence[RenderItem]) -> None:
        old = {solid.key: solid for _, solid in self._solids}
        self.root.node().remove_all_children()
        self._solids, self._grades = [], []
        for number, item, _, _, mask in items:
            solid = old.pop(solid_key(item), None) or Solid(self.host, item)
            solid.root.reparent_to(self.root)
            set_inputs(solid.root, **self.masks.inputs(mask))
            if item.is_graded or item.is_lit:
                self._grades.append(Grade(solid.root, number))
            solid.item = item
            solid.invalidate()
            self._solids.append((number, solid))
        self._showing = self._solids  # Each is placed once, which hides those that do not show.
        self.tints = any(solid.has_glass for _, solid in self._solids)

    def update(self, frame: FrameState) -> None:
        worlds, opacities, elapsed = frame.items.worlds, frame.items.opacities, frame.items.elapsed
        shows = (opacities > 0).tolist()
        gone = [each for each in self._showing if not shows[each[0]]]
        self._showing = [each for each in self._solids if shows[each[0]]]
        for number, solid in (*gone, *self._showing):
            solid.place(worlds[number], float(opacities[number]), float(elapsed[number]))
            solid.light_by(frame.lighting.to_light(solid.item.anchor, frame.items))
            solid.show_fills(frame.scene.background.transparent)
        self.changed("grades", [grade.update(frame) for grade in self._grades])
        self.changed("solids", [(number, solid.version) for number, solid in self._showing])

    def sort(self, frame: FrameState, place_among_quads: PlaceAmongQuads) -> None:
        depths = [
            (float(-frame.view[2] @ solid.world @ part.centre), part.node, solid)
            for _, solid in self._showing
            for part in solid.transparent_parts
        ]
        depths.sort(key=lambda each: -each[0])
        for rank, (depth, node, solid) in enumerate(depths):
            within = rank * _ROOM_BETWEEN_QUADS // len(depths)
            node.set_bin("fixed", place_among_quads(depth, solid.box) + within)


class Solid(Versioned):
    """The nodes of one item's model."""

    def __init__(self, host: Host, item: Item) -> None:
        super().__init__()
        self.item = item
        self.key = model, colour, self._is_occluder, *switches = solid_key(item)
        self.root = core.NodePath("solid")
        self.world: Floats = np.eye(4)
        self._world_from_object: Floats = self.world
        self.transparent_parts: list[_Part] = []
        self._is_mirrored = False
        if self._is_occluder:
            self.root.set_attrib(core.ColorWriteAttrib.make(core.ColorWriteAttrib.C_off))
            self.root.show_through(TINT_MASK)
        self.root.set_depth_write(True)
        self.root.set_bin("fixed", Order.OCCLUDERS if self._is_occluder else Order.OPAQUE)
        states: dict[tuple[Material, bool], core.RenderState] = {}
        self._parts = []
        for posed in model.pose(None, 0):
            if (key := (posed.primitive.material, posed.joints is not None)) not in states:
                states[key] = _state(host, *key, colour, item.is_shadow, *switches)
            self._parts.append(
                _Part(self.root, posed, states[key], self._is_occluder or item.is_shadow)
            )
        self.has_glass = any(part.passes for part in self._parts)

    @property
    def box(self) -> Floats:
        """The matrix from the unit box to the world, round all that the model reaches."""
        return self._world_from_object @ self.item.reach

    def light_by(self, to_light: Floats) -> None:
        """Sets the matrix from the world to the space that its environment is fixed in."""
        if self.changed("light", to_light.tobytes()):
            set_inputs(self.root, u_toLight=matrix_input(to_light))

    def show_fills(self, is_transparent: bool) -> None:
        """Draws the `FILL` passes of glass only if the picture is transparent."""
        if self.has_glass and self.changed("is transparent", is_transparent):
            for node, kind, _ in (each for part in self._parts for each in part.passes):
                if kind == GlassPass.FILL:
                    (node.show if is_transparent else node.hide)()

    def place(self, world: Floats, opacity: float, elapsed: float) -> None:
        """Moves, fades and poses the model. `elapsed` is the time on its item's clock."""
        item, solid = self.item, self.item.solid
        assert solid
        if self.changed("placement", (world.tobytes(), opacity)):
            self.world, self._world_from_object = world @ item.model_matrix, world
            self._is_mirrored = bool(np.linalg.det(self.world) < 0)
            (self.root.show if opacity else self.root.hide)()
            set_inputs(self.root, u_opacity=opacity, u_world=matrix_input(self.world))
        time = solid.animation_time(elapsed - item.delay)
        if self.changed("pose", (time, self._is_mirrored)):
            pose = solid.model.pose(solid.animation, time)
            mirrors = np.linalg.det([each.matrix for each in pose]) < 0
            for part, posed, mirror in zip(self._parts, pose, mirrors.tolist(), strict=True):
                part.pose(posed, mirror != self._is_mirrored)
        if not self._is_occluder and self.changed("is fading", opacity < 1):
            for part in self.transparent_parts:
                part.node.clear_bin()
                part.node.clear_depth_write()
            self.transparent_parts = [part for part in self._parts if opacity < 1 or part.blends]
            for part in self.transparent_parts:
                part.node.set_depth_write(False)


class _Part(Versioned):
    """One primitive at one node. Joints move it in the shader, and morph targets here."""

    def __init__(
        self, parent: core.NodePath, posed: Posed, state: core.RenderState, is_outline: bool
    ) -> None:
        super().__init__()
        primitive = posed.primitive
        passes = [] if is_outline else primitive.material.glass_passes
        self._mesh = core.GeomNode("mesh")
        self.node = parent.attach_new_node(core.PandaNode("glass") if passes else self._mesh)
        if primitive not in _geoms:
            _geoms[primitive] = _geom(primitive)
        self._mesh.add_geom(_geoms[primitive].make_copy())
        self.passes = [(self._add_pass(kind), kind, side) for kind, side in passes]
        self.node.set_state(state)
        self.blends = primitive.material.blends
        self._is_two_sided = primitive.material.is_two_sided or is_outline
        self._posed = posed
        self._joints = core.Texture("joints")
        if posed.joints is not None:
            count = len(posed.joints)
            self._joints.setup_2d_texture(3, count, core.Texture.T_float, core.Texture.F_rgba32)
            self._joints.set_minfilter(_Sampler.FT_nearest)
            self._joints.set_magfilter(_Sampler.FT_nearest)
            set_inputs(self.node, u_joints=self._joints, u_jointCount=float(count))

    @property
    def centre(self) -> Floats:
        return np.asarray(self._posed.matrix @ self._posed.primitive.centre)

    def pose(self, posed: Posed, is_mirrored: bool) -> None:
        self._posed = posed
        if posed.joints is not None:
            # Panda3D keeps channels as BGRA.
            rows = posed.joints[:, :3, [2, 1, 0, 3]]
            self._joints.set_ram_image(rows.astype(np.float32).tobytes())
        elif self.changed("matrix", posed.matrix.tobytes()):
            set_inputs(self.node, u_part=matrix_input(posed.matrix))
        if self.changed("mirror", is_mirrored):
            turn = -1 if is_mirrored else 1
            self.node.set_attrib(_Faces.make(_CULLS[0 if self._is_two_sided else turn]))
            for node, _, side in self.passes:
                node.set_attrib(_Faces.make(_CULLS[side * turn]))
            set_inputs(self.node, u_front=1.0 if is_mirrored else -1.0)
        if posed.primitive.morphs is not None and self.changed("morph", posed.morphing.tobytes()):
            positions, normals = posed.primitive.morphed(posed.morphing)
            array = self._mesh.modify_geom(0).modify_vertex_data().modify_array(0)
            rows = np.frombuffer(memoryview(array).cast("B"), np.float32).reshape(len(normals), -1)
            rows[:, :3], rows[:, 3:6] = positions, normals

    def _add_pass(self, kind: GlassPass) -> core.NodePath:
        """Adds one more draw of the mesh. Nodes of one place in the bin are drawn in their order."""
        node = self.node.attach_new_node("pass")
        node.attach_new_node(self._mesh)
        node.set_attrib(blend_state(_GLASS_BLENDS.get(kind, "premultiplied")))
        node.set_depth_write(kind == GlassPass.DEPTH)
        node.set_attrib(core.DepthTestAttrib.make(core.RenderAttrib.M_less_equal))
        if kind in (GlassPass.DEPTH, GlassPass.TINT):
            node.show_through(TINT_MASK)
        set_inputs(node, u_pass=float(kind))
        return node


def solid_key(item: Item) -> tuple[Model, Triple, bool, bool, bool, bool]:
    """Returns what a solid's nodes are built from. While that stays the same, they can be kept."""
    solid = item.solid
    assert solid
    return solid.model, solid.colour, solid.is_occluder, item.is_behind, item.is_graded, item.is_lit


def _geom(primitive: Primitive) -> core.Geom:
    columns = _COLUMNS if primitive.joints is None else _COLUMNS | _SKIN_COLUMNS
    rows = np.zeros((len(primitive.positions), sum(columns.values())), np.float32)
    rows[:, 10:14] = 1
    for start, values in (
        (0, primitive.positions),
        (3, primitive.normals),
        (6, primitive.tangents),
        (10, primitive.colours),
        *zip(range(14, 22, 2), primitive.uvs, strict=False),
        (22, primitive.joints),
        (30, primitive.weights),
    ):
        if values is not None:
            rows[:, start : start + values.shape[1]] = values
    return make_geom(columns, rows, core.GeomTriangles, primitive.triangles)


def _state(
    host: Host,
    material: Material,
    is_skinned: bool,
    tint: Triple,
    is_shadow: bool,
    is_behind: bool,
    is_graded: bool,
    is_lit: bool,
) -> core.RenderState:
    holder = core.NodePath("material")
    vertex = "solid.skinned.vert" if is_skinned else "solid.vert"
    fragment = "solid.behind.frag" if is_behind else "solid.frag"
    if is_shadow:
        vertex, fragment = f'#define SHADOW 1\n#include "{vertex}"\n', "shadow_solid.frag"
    defines = material.defines() | {"GRADED": is_graded, "LIT": is_lit}
    holder.set_shader(program(host, vertex, fragment, defines))
    set_inputs(holder, u_pass=float(GlassPass.SHINE), **material.uniforms(tint))
    for slot, texture in material.textures.items():
        if texture.picture not in _textures:
            _textures[texture.picture] = picture_texture(texture.picture.rgba)
        holder.set_shader_input(f"u_{slot}Map", _textures[texture.picture], _sampler(texture))
    return holder.get_state()


def _sampler(texture: Texture) -> core.SamplerState:
    sampler = _Sampler()
    sampler.minfilter = _Sampler.FT_linear_mipmap_linear
    sampler.magfilter = _Sampler.FT_linear if texture.is_smooth else _Sampler.FT_nearest
    sampler.wrap_u, sampler.wrap_v = (_WRAPS[each] for each in texture.wrap)
    return sampler
