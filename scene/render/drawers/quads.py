"""Draws clips, stills, text and planes as quads, from back to front."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from scene.model.geometry.quad_cuts import Piece
from scene.model.geometry.quad_pairs import screen_bounds
from scene.model.geometry.shadow_order import Patch, order_with_shadows
from scene.model.geometry.transforms import BOX_CORNERS, QUAD_CORNERS, Floats, Triple
from scene.render.drawer import Drawer, Order, PlaceAmongQuads, RenderItem
from scene.render.frame_state import TOP_ROW_FIRST, FrameState
from scene.render.video import footprints
from scene.render.video.footprints import Footprint
from scene.render.video.surface import Surface, SurfacePool

from .quad import Quad, packed_matrices
from .quad_finish import QuadFinish, finish_quads

_BETWEEN_QUADS = 1024


class _Node(NamedTuple):
    """What is kept for one item."""

    quad: Quad
    finish: QuadFinish | None
    pixels: tuple[float, float]  # the stored pixels that it spans


class QuadDrawer(Drawer):
    """Sorts and draws the quads. They never write depth, so that they cut no holes in each other."""

    place_for: PlaceAmongQuads
    patches: Sequence[Patch] = ()  # of shadow, which are sorted with the quads
    patch_places: list[int]  # in Panda3D's bin
    bare_patches: list[bool]  # whether no quad lies on each

    def setup(self) -> None:
        self._surfaces = SurfacePool(self.host, deep=self.deep)
        self._shown: dict[Surface, tuple[Footprint, list[Quad]]] = {}  # those in view
        self._nodes: dict[RenderItem, _Node] = {}
        self._arranged: set[Quad] = set()  # those that have pieces to draw

    def load(self, items: Sequence[RenderItem]) -> None:
        """Keeps the quads that are as they were, since one text's new picture loads the whole scene."""
        old, surfaces = self._nodes, self._surfaces.load(items)
        self._nodes = {
            each: old.pop(each) if each in old else self._attach(each, surface)
            for each, surface in zip(items, surfaces, strict=True)
        }
        for quad, _, _ in old.values():
            self._arranged.discard(quad)
            quad.root.remove_node()
        self._listed = list(self._nodes.values())
        for quad, _, _ in self._listed:
            quad.is_atop = False
        self._numbers = np.array([each.number for each in items], int)
        self.tints = any(each.item.quad and each.item.quad.blend == "screen" for each in items)

    def draw_atop(self) -> None:
        """Readies the quads that were just loaded to be drawn in the `BlurredLayer` too."""
        for quad, _, _ in self._listed:
            quad.is_atop = True

    def update(self, frame: FrameState) -> None:
        """Only the quads that show cost anything, so a book's other pages do not slow a tick."""
        opaque = np.flatnonzero(frame.items.opacities[self._numbers] > 0).tolist()
        showing = [at for at in opaque if self._listed[at].quad.surface.feed.frame]
        if is_other := self.changed("showing", showing):
            nodes = [self._listed[at] for at in showing]
            self._quads, self._showing = [each.quad for each in nodes], self._numbers[showing]
            self._finishes = [each.finish for each in nodes if each.finish]
            self._pixels = np.array([each.pixels for each in nodes], float).reshape(-1, 2)
        shapes, opacities = frame.items.shapes[self._showing], frame.items.opacities[self._showing]
        placed = shapes.tobytes(), opacities.tobytes()
        if has_moved := self.changed("placements", placed) or is_other:
            placements = zip(self._quads, packed_matrices(shapes), opacities.tolist(), strict=True)
            for quad, world, opacity in placements:
                quad.place(world, opacity)
        if is_sorted := self.changed("camera", (frame.camera, self.patches)) or has_moved:
            self._sort(shapes, frame)
        blurs = finish_quads(self._finishes, frame)
        is_finished = self.changed("finishes", [each.quad.version for each in self._finishes])
        for surface, (footprint, users) in self._shown.items():
            is_new = surface.prepare(footprint, whole=frame.show_matte, blur=blurs.get(surface, 0))
            if is_new or is_sorted or is_finished:
                for quad in users:
                    quad.bind_surface(show_matte=frame.show_matte)
        self.changed("surfaces", [surface.version for surface in self._shown])

    def layers(self) -> list[Quad]:
        """Returns the quads from the back up to the first that is in several pieces. No shadow may show."""
        quads = (self._quads[piece.quad] for piece in self._order)
        return [*takewhile(lambda quad: not quad.is_cut, quads)]

    def _attach(self, user: RenderItem, surface: Surface) -> _Node:
        item, mask = user.item, self.masks.inputs(user.mask)
        assert item.quad
        quad = Quad(self.host, self.root, surface, item.quad.blend, user.framing, mask)
        quad.root.reparent_to(self.root, user.number)  # It goes among the kept ones, in file order.
        self._arranged.add(quad)
        is_finished = item.is_graded or (item.matches and item.anchor)
        (width, height), window = surface.pixels, user.framing.window
        pixels = width * window.width, height * window.height
        return _Node(quad, QuadFinish(quad, user) if is_finished else None, pixels)

    def _sort(self, shapes: Floats, frame: FrameState) -> None:
        """Orders the quads that are in view, and measures how large each surface is on screen."""
        clip_from_world = TOP_ROW_FIRST @ frame.projection @ frame.view
        measured = footprints.measure(clip_from_world @ shapes, self._pixels, frame.size)
        visible = np.flatnonzero(measured.in_view)
        numbers = visible.tolist()
        eye, count, patches = np.linalg.inv(frame.view)[:3, 3], len(shapes), self.patches
        order = order_with_shadows(
            shapes[visible], self._showing[visible], patches, eye, clip_from_world
        )
        if len(visible) < count:
            indices = [*numbers, *range(count, count + len(patches))]
            order = [Piece(indices[quad], cuts) for quad, cuts in order]
        if self.changed("order", (order, self._quads)):
            self._order = order
            pieces: list[list[tuple[int, tuple[Triple, ...]]]] = [
                [] for _ in range(count + len(patches))
            ]
            for place, (index, cuts) in enumerate(order):
                pieces[index].append((_bin_order(place), cuts))
            for quad, own in zip(self._quads, pieces[:count], strict=True):
                quad.arrange(own)
            for quad in self._arranged.difference(self._quads):
                quad.arrange([])
            self._arranged = set(self._quads)
            self.patch_places = [own[0][0] for own in pieces[count:]]
        self.bare_patches = [
            not each.carries(shapes[visible] * (1, 1, 0, 1)).any() for each in patches
        ]
        self.place_for = _placer(shapes, order, clip_from_world)
        if patches:
            self.place_for = partial(_beside_shadows, self.place_for, patches, self.patch_places)
        users = defaultdict(list)
        for index in numbers:
            users[self._quads[index].surface].append(index)
        for hidden in self._shown.keys() - users.keys():
            hidden.release()
        self._shown = {
            surface: (measured.over(indices), [self._quads[index] for index in indices])
            for surface, indices in users.items()
        }


def _placer(shapes: Floats, order: list[Piece], clip_from_world: Floats) -> PlaceAmongQuads:
    """Returns a function that places a box after the last further quad that it overlaps on screen."""

    @cache
    def sorted_quads() -> tuple[Floats, Floats, Floats]:
        # A patch of shadow counts as a point at the origin that covers nothing.
        drawn = np.r_[shapes, np.zeros((1, 4, 4))][[min(quad, len(shapes)) for quad, _ in order]]
        depths = drawn[:, :, 3] @ clip_from_world[3]
        return depths, *screen_bounds(QUAD_CORNERS @ drawn.mT, clip_from_world)

    def place_for(depth: float, box: Floats) -> int:
        depths, lows, highs = sorted_quads()
        low, high = screen_bounds((BOX_CORNERS @ box.T)[None], clip_from_world)
        covered = (depths > depth) & ((lows < high) & (low < highs)).all(axis=0)
        return _bin_order(int(np.flatnonzero(covered).max(initial=-1))) + 1

    return place_for


def _beside_shadows(
    place_for: PlaceAmongQuads,
    patches: Sequence[Patch],
    places: list[int],
    depth: float,
    box: Floats,
) -> int:
    """Moves a box's place to before the shadows that fall on it, and after those that are under it."""
    place = place_for(depth, box)
    for patch, own in zip(patches, places, strict=True):
        if patch.carries(box[None])[0]:
            place = min(place, own - _BETWEEN_QUADS + 1)
        elif patch.is_under(box):
            place = max(place, own + 1)
    return place


def _bin_order(place: int) -> int:
    """Spreads the sorted pieces out in Panda3D's bin, to leave room for other drawers' nodes."""
    return Order.TRANSPARENT + _BETWEEN_QUADS * (place + 1)
