"""Draws the casters into the shadow map, and the map's tiles on their grounds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from panda3d import core

from scene.model.geometry import seen_parts, shadow_map
from scene.model.geometry.shadow_map import Ground, Tile
from scene.model.geometry.shadow_order import Patch
from scene.model.geometry.transforms import Floats
from scene.model.video.framing import WHOLE
from scene.render.blur import measure_blurs
from scene.render.drawer import BLEND_TAG, Drawer, Order, RenderItem
from scene.render.frame_state import FrameState
from scene.render.programs import attach_quad, blend_state, matrix_input, program, set_inputs
from scene.render.shadow_map import ShadowMap
from scene.render.video.footprints import Footprint
from scene.render.video.surface import Surface, SurfacePool

from .solids import Solid, solid_key

_SMALLEST_MAP, _LARGEST_MAP = 512, 2048
_RESOLVED = "u_resolved", "u_resolvedSize"
_NO_RUGS = {"u_rugs": (0.0,) * 16, "u_rugHeights": (0.0,) * 4}


class _Caster(NamedTuple):
    """One item's node in the shadow map, with its quad's surface or its solid."""

    shown: RenderItem
    node: core.NodePath
    box: Floats  # its item's `extent`
    drawn: Surface | Solid


class _Seen(NamedTuple):
    """The shadows on one ground that are in view."""

    ground: Ground
    patch: Patch
    casters: list[_Caster]
    sizes: list[float]
    camera_blurs: list[float]  # in metres
    blur: float  # the widest, in metres
    finest: float  # the least that a texel need span, in metres


class ShadowDrawer(Drawer):
    """Draws every shadow, before all objects but on rugs.

    `patches` are those that have rugs. The quads sort them among themselves, and `arrange` places them.
    """

    def setup(self) -> None:
        self.patches: list[Patch] = []
        self._over_rugs: list[core.NodePath] = []  # by patch
        self._surfaces = SurfacePool(self.host, deep=False)
        self._casters: dict[int, _Caster] = {}
        self._map: ShadowMap | None = None
        self._nodes: list[core.NodePath] = []
        self._spans: dict[Surface, float] = {}  # the stored pixels under a texel, for those in view
        self.root.set_attrib(blend_state("premultiplied"))
        self.root.set_tag(BLEND_TAG, "premultiplied")

    def load(self, items: Sequence[RenderItem]) -> None:
        solids = [each.drawn for each in self._casters.values() if isinstance(each.drawn, Solid)]
        old = {solid.key: solid for solid in solids}
        for caster in self._casters.values():
            caster.node.detach_node()
        self._casters, self.patches, self._over_rugs = {}, [], []
        self._show_patches(0)
        surfaces = iter(self._surfaces.load([each for each in items if each.video]))
        has_solids = any(each.item.solid for each in items)
        if self._map and (not items or self._map.format.multisample != has_solids):
            self._map.close()
            self._map = None
        if not items:
            return
        self._map = self._map or ShadowMap(self.host, multisample=has_solids)
        for each in items:
            item = each.item
            if item.solid:
                solid = old.pop(solid_key(item), None) or Solid(self.host, item)
                solid.item = item
                solid.invalidate()
                caster = _Caster(each, self._map.root.attach_new_node("solid"), item.extent, solid)
                solid.root.reparent_to(caster.node)
            else:
                node, framing = attach_quad(self._map.root), each.framing
                defines = {"FRAMED": framing != WHOLE}
                node.set_shader(program(self.host, "shadow_quad.vert", "shadow_quad.frag", defines))
                set_inputs(node, u_window=tuple(framing.window), u_corner=framing.corner)
                caster = _Caster(each, node, item.extent, next(surfaces))
            self._casters[each.number] = caster

    def update(self, frame: FrameState) -> None:
        if not self._map:
            return
        items, numbers = frame.items, list(self._casters)
        opacities = items.opacities.copy()
        for number, caster in self._casters.items():
            opacities[number] *= isinstance(caster.drawn, Solid) or bool(caster.drawn.feed.frame)
        origins = items.parents[list(frame.lighting.roots.values())]
        blurs = self._camera_blurs(frame)
        numbers += [number for ground in frame.lighting.grounds for number in ground.rugs]
        placed = [
            each.tobytes() for each in (items.worlds[numbers], opacities[numbers], origins, blurs)
        ]
        if self.changed("layout", (placed, frame.camera, frame.lighting)):
            grounds = (self._seen(each, frame, opacities, blurs) for each in frame.lighting.grounds)
            self._lay_out([each for each in grounds if each], frame, opacities)
        for surface, span in self._spans.items():
            surface.prepare(Footprint.even(span, span), whole=True, blur=math.inf)
        versions = []
        for number, (_, node, _, drawn) in self._casters.items():
            if node.is_hidden():
                continue
            if isinstance(drawn, Solid):
                drawn.place(items.worlds[number], 1.0, float(items.elapsed[number]))
            elif self.changed(("inputs", number), drawn.version):
                set_inputs(node, **{key: drawn.inputs[key] for key in _RESOLVED})
            versions.append(drawn.version)
        if self.changed("map", (placed, frame.camera, frame.lighting, versions)) and self._nodes:
            is_soft = frame.scene.light.softness > 0 or bool(blurs.any())
            set_inputs(self.root, **self._map.redraw(self._size, self._used, is_soft=is_soft))

    @property
    def is_showing(self) -> bool:
        return bool(self._nodes)

    def arrange(self, places: Sequence[int], are_bare: Sequence[bool]) -> None:
        """Gives each patch its place in the draw order. `are_bare` says that no quad lies on it."""
        for node, place, is_bare in zip(self._over_rugs, places, are_bare, strict=True):
            node.set_bin("fixed", place)
            # The quads' offset would darken the foot of a box, so it is taken only to cover them.
            node.clear_depth_offset()
            if is_bare:
                node.set_depth_offset(0)

    def _camera_blurs(self, frame: FrameState) -> Floats:
        """Returns, by item, the pixels of blur that a shadow shares with a caster that matches the camera."""
        blurs = np.zeros(len(frame.items.opacities))
        if frame.appearances:
            casters = [each.shown.item.parent or 0 for each in self._casters.values()]
            focus, smear, _ = measure_blurs(frame, casters, np.eye(4)[3:]).lengths.T
            # A smear runs one way, and the map blurs both ways.
            blurs[list(self._casters)] = np.sqrt(focus**2 + smear**2 / 24)
        return blurs

    def _seen(
        self, ground: Ground, frame: FrameState, opacities: Floats, blurs: Floats
    ) -> _Seen | None:
        showing = [at for at in ground.shadows if opacities[at] > 0]
        matrix = frame.items.parents[frame.lighting.roots[ground.anchor]] @ ground.matrix
        if not showing or not np.linalg.det(matrix):
            return None
        boxes = frame.items.worlds[showing] @ [self._casters[at].box for at in showing]
        lows, highs, tops, sizes, lifted = shadow_map.extents(
            ground, np.linalg.solve(matrix, boxes)
        )
        to_clip = frame.projection @ frame.view @ matrix
        in_view = seen_parts.are_in_view(to_clip @ _rectangles(lows, highs), 1)
        if not len(chosen := np.flatnonzero(tops * in_view)):
            return None
        low, high = lows[chosen].min(axis=0), highs[chosen].max(axis=0)
        whole = _rectangles(low[None], high[None])
        if not len(outline := seen_parts.seen_outline(to_clip @ whole[0], 1)):
            return None
        [spans] = seen_parts.magnifications(to_clip @ whole, outline, frame.size)
        pixel = float(np.min((high - low) / np.maximum(spans, 1e-9)))
        blurs = blurs[showing][chosen] * pixel
        blur = float(np.hypot(ground.blur * tops[chosen], blurs).max())
        # The patch holds what is in view, and what blurs into that.
        seen, reach = (outline @ whole[0].T)[:, :2], shadow_map.BLUR_REACH
        low = np.maximum(low - reach * blurs.max(), seen.min(axis=0) - reach * blur)
        high = np.minimum(high + reach * blurs.max(), seen.max(axis=0) + reach * blur)
        patch = Patch(matrix, low, high, ground.hair, lifted, frame.lighting.members[ground.anchor])
        casters = [self._casters[showing[at]] for at in chosen]
        # A shadow that is mostly blurred does with larger texels, which software OpenGL draws sooner.
        finest = min(max(blur / 8, pixel), 1.5 * pixel)
        # However far its shadows reach, a tile has no more texels than the screen has pixels.
        finest = max(finest, math.sqrt(np.prod(high - low) / math.prod(frame.size)))
        return _Seen(ground, patch, casters, sizes[chosen].tolist(), blurs.tolist(), blur, finest)

    def _lay_out(self, grounds: list[_Seen], frame: FrameState, opacities: Floats) -> None:
        """Gives each ground a tile, with texels about as large as the screen's pixels."""
        self.patches, self._over_rugs = [], []
        self._show_patches(len(grounds))
        for caster in self._casters.values():
            caster.node.hide()
        showing, self._spans = self._spans, {}
        if grounds:
            most = min(max(_power_of_two(max(frame.size)), _SMALLEST_MAP), _LARGEST_MAP)
            columns, side = shadow_map.grid_for(len(grounds), most)
            tiles = [
                shadow_map.tile_for(each.patch.low, each.patch.high, each.blur, side, each.finest)
                for each in grounds
            ]
            highs = [each.patch.high for each in grounds]
            cell = np.max([*map(shadow_map.texels_to, tiles, highs)], axis=0)
            places = [cell * divmod(at, columns)[::-1] for at in range(len(grounds))]
            self._used = width, height = tuple(np.max(places, axis=0) + cell)
            self._size = _power_of_two(width), _power_of_two(height)
            for seen, tile, place, node in zip(grounds, tiles, places, self._nodes, strict=True):
                self._place_patch(node, seen, tile, place, frame)
                self._place_casters(seen, tile, place, frame, opacities)
                for caster in seen.casters:
                    set_inputs(caster.node, u_within=(*place, *(place + cell)))
        for surface in showing.keys() - self._spans.keys():
            surface.release()

    def _place_patch(
        self, node: core.NodePath, seen: _Seen, tile: Tile, place: Floats, frame: FrameState
    ) -> None:
        on_ground, in_map = shadow_map.rectangles(
            tile, place, self._size, seen.patch.low, seen.patch.high
        )
        mask = next(filter(None, (each.shown.mask for each in seen.casters)), None)
        defines = {"BEHIND": bool(mask)}
        node.set_shader(program(self.host, "shadow_patch.vert", "shadow_patch.frag", defines))
        world = matrix_input(seen.patch.matrix)
        set_inputs(node, u_world=world, u_patch=on_ground, u_tile=in_map, **self.masks.inputs(mask))
        showing = [at for at in seen.ground.rugs if frame.items.opacities[at] > 0]
        from_world = np.linalg.inv(seen.patch.matrix)
        boxes = from_world @ frame.items.worlds[showing] @ frame.lighting.extents[showing]
        blur = tile.texel + 2 * max(seen.camera_blurs)
        rugs = shadow_map.rug_inputs(seen.ground, boxes, on_ground, blur)
        sides, heights = (rugs or _NO_RUGS).values()
        set_inputs(node, u_rugs=core.LMatrix4f(*sides), u_rugHeights=heights)
        over = node.get_child(1)
        (over.show if rugs else over.hide)()
        if rugs:
            self.patches.append(seen.patch)
            self._over_rugs.append(over)

    def _place_casters(
        self, seen: _Seen, tile: Tile, place: Floats, frame: FrameState, opacities: Floats
    ) -> None:
        from_world = np.linalg.inv(seen.patch.matrix)
        for caster, size, blur in zip(seen.casters, seen.sizes, seen.camera_blurs, strict=True):
            shown, node, box, drawn = caster
            to_map, rates = shadow_map.casting(seen.ground, tile, place, self._size, size)
            to_map = to_map @ from_world
            if isinstance(drawn, Surface):
                to_map = to_map @ frame.items.worlds[shown.number] @ box
                texels = np.linalg.norm(to_map[:2, :2].T * self._size / 2, axis=1)
                pixels = np.multiply(drawn.pixels, shown.framing.window[2:])
                span = _power_of_two(max(0.7 * (pixels / np.maximum(texels, 1e-9)).min(), 1))
                self._spans[drawn] = min(span, self._spans.get(drawn, span))
            cast = *rates, not shown.mask, opacities[shown.number]
            set_inputs(
                node, u_toMap=matrix_input(to_map), u_cast=cast, u_cameraBlur=blur / tile.texel
            )
            node.show()

    def _show_patches(self, count: int) -> None:
        while len(self._nodes) < count:
            self._nodes.append(node := self.root.attach_new_node("patch"))
            under, over = attach_quad(node), attach_quad(node)
            under.set_bin("fixed", Order.SHADOWS)
            under.set_depth_offset(0)
            set_inputs(under, u_onRugs=0.0)
            set_inputs(over, u_onRugs=1.0)
        while len(self._nodes) > count:
            self._nodes.pop().remove_node()


def _rectangles(lows: Floats, highs: Floats) -> Floats:
    """Returns the matrices from the unit quad to rectangles of a ground."""
    matrices = np.tile(np.eye(4), (len(lows), 1, 1))
    matrices[:, [0, 1], [0, 1]], matrices[:, :2, 3] = highs - lows, (lows + highs) / 2
    return matrices


def _power_of_two(least: float) -> int:
    return 1 << math.ceil(math.log2(least))
