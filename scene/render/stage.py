"""The picture of a scene: a backdrop, and quads over it from back to front."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core

from scene.model.effect import Effect
from scene.model.geometry.draw_order import draw_order
from scene.model.geometry.lens import Lens
from scene.model.geometry.quad_cuts import Piece
from scene.model.geometry.quad_pairs import screen_bounds
from scene.model.geometry.transforms import BOX_CORNERS, QUAD_CORNERS, Floats, Triple
from scene.model.video.alpha_layout import Asset
from scene.model.video.framing import WHOLE, Framing
from scene.render.video.feed import Feed
from scene.render.video.footprints import Footprint
from scene.render.video.surface import Surface

from .covers import Covers
from .effects import Effects
from .host import Host
from .lens_warp import Warp
from .lines import Lines
from .passes import Arrangement, Order, Pass
from .programs import check_programs, matrix_input, set_inputs
from .quad import Quad, packed_matrices
from .solids import Solids
from .target import RenderTarget, Sort
from .underlay import Underlay
from .video import footprints

# Targets keep their top row first, as every encoder and array expects.
_TOP_ROW_FIRST = np.diag([1.0, -1, 1, 1])


@dataclass(frozen=True)
class Look:
    """What a quad shows."""

    feed: Feed
    asset: Asset
    blend: str = "normal"
    fills: dict[int, NDArray[np.uint8]] = field(default_factory=dict)
    effect: Effect | None = None
    framing: Framing = WHOLE
    cover: str | None = None  # the mask that hides it


class Stage:
    """`deep` draws in floats, so that alpha can be divided out of a clear background."""

    def __init__(
        self,
        host: Host,
        size: tuple[int, int],
        *,
        deep: bool,
        has_solids: bool = False,
        is_smooth: bool = False,
    ) -> None:
        self.kind = {"deep": deep, "has_solids": has_solids, "is_smooth": is_smooth}
        self.size = size
        self.show_matte = False
        self._host = host
        self._deep = deep
        self._colour: Triple | None = None
        self.target = RenderTarget(
            host, size, Sort.STAGE, deep=deep, solids=has_solids, is_smooth=is_smooth
        )
        self.covers = Covers()
        self.solids = Solids(host, self.target.root, self.covers)
        self.effects = Effects(host, self.target.root, self.covers)
        self._underlay = Underlay(host, self.target, deep=deep)
        self._lines = Lines(host, self.target.root)
        self._passes: list[Pass] = [self.solids, self.effects, self._lines]
        self._warp: Warp | None = None
        self._surfaces: dict[Hashable, Surface] = {}
        self._quads: list[Quad] = []
        self._surface_of = np.zeros(0, int)  # for each quad, a place in `_surfaces`
        self._pixels = np.zeros((0, 2))  # for each quad, the stored pixels that it spans
        self._backdrop: Quad | None = None
        self._seen: tuple[Any, ...] | None = None
        self._drawn: tuple[Any, ...] | None = None
        self._order: list[Piece] = []
        self._needs: dict[Surface, tuple[Footprint, list[Quad]]] = {}

    def resize(self, size: tuple[int, int]) -> None:
        self.size = size
        self.target.resize(size)

    def set_lines(self, ends: Floats | None) -> None:
        self._lines.show(ends)

    def set_lens(self, lens: Lens | None) -> None:
        """The objects are bent by this lens's distortion, if it has any."""
        lens = lens if lens and lens.distortion else None
        if lens == (self._warp.lens if self._warp else None):
            return
        self._underlay.forget()
        if self._warp:
            self._warp.close()
        self._warp = (
            Warp(
                self._host,
                self.target,
                lens,
                solids=self.kind["has_solids"],
                is_smooth=self.kind["is_smooth"],
            )
            if lens
            else None
        )
        for node in [*(quad.root for quad in self._quads), self.solids.root, self.effects.root]:
            node.reparent_to(self._layer.root)
        self._seen = None

    @property
    def warp_zoom(self) -> float | None:
        return self._warp.zoom if self._warp else None

    @property
    def _layer(self) -> RenderTarget:
        return self._warp.layer if self._warp else self.target

    def set_colour(self, colour: Triple | None) -> None:
        """None leaves the background clear."""
        self._colour = colour
        self._underlay.set_colour((*colour, 1) if colour else (0, 0, 0, 0))
        self._drawn = None

    def set_looks(self, looks: Sequence[Look], backdrop: Look | None) -> None:
        """A look without an effect gets a quad. Surfaces that are still in use are kept."""
        self._underlay.forget()
        for quad in filter(None, [*self._quads, self._backdrop]):
            quad.root.remove_node()
        old, self._surfaces = self._surfaces, {}

        def surface(look: Look) -> Surface:
            key = (
                look.feed,
                look.asset,
                tuple((slot, id(pixels)) for slot, pixels in look.fills.items()),
                look.blend == "shadow",
            )
            if key in old:
                self._surfaces[key] = old.pop(key)
            elif key not in self._surfaces:
                self._surfaces[key] = Surface(
                    self._host,
                    look.feed,
                    look.asset,
                    look.fills,
                    deep=self._deep,
                    is_shadow=look.blend == "shadow",
                )
            return self._surfaces[key]

        self._quads = [
            Quad(
                self._host,
                self._layer.root,
                surface(look),
                look.blend,
                look.framing,
                self.covers.inputs(look.cover) if look.cover else {},
            )
            for look in looks
            if not look.effect
        ]
        self.effects.set_users(
            [(look.effect, surface(look), look.cover) for look in looks if look.effect]
        )
        for quad in self._quads if self.kind["has_solids"] else ():
            quad.root.set_attrib(core.DepthTestAttrib.make(core.RenderAttrib.M_less_equal))
            quad.root.set_depth_offset(2)  # A clip that lies on a box's face shows.
        self._backdrop = (
            Quad(self._host, self.target.root, surface(backdrop), "normal") if backdrop else None
        )
        places = {each: place for place, each in enumerate(self._surfaces.values())}
        self._surface_of = np.array([places[quad.surface] for quad in self._quads], int)
        shown = [np.multiply(quad.surface.pixels, quad.framing.window[2:]) for quad in self._quads]
        self._pixels = np.array(shown, float).reshape(-1, 2)
        self._seen = self._drawn = None
        self._order = [Piece(index) for index in range(len(self._quads))]
        for index, quad in enumerate(self._quads):
            quad.arrange([(_place_of(index), ())])
        for unused in old.values():
            unused.close()

    def compose(self, quads: Floats, opacities: Floats, view: Floats, projection: Floats) -> None:
        """Readies the next draw. `quads` take the unit quad to the world, in the order of the looks."""
        ready = np.array([each.feed.picture is not None for each in self._surfaces.values()], bool)
        opacities = opacities * ready[self._surface_of]
        projection = self._warp.widened(projection) if self._warp else projection
        seen = (
            quads.tobytes(),
            opacities.tobytes(),
            view.tobytes(),
            projection.tobytes(),
            self.size,
            [each.version for each in self._passes],
        )
        if seen != self._seen:
            if not self._seen or seen[:2] != self._seen[:2]:
                self._place(quads, opacities)
            self._seen, self._drawn = seen, None
            self._arrange(quads, opacities, view, _TOP_ROW_FIRST @ projection)
        view_state = seen, self.show_matte, self.covers.version
        versions = {
            each: (each.feed.version, each.feed.is_exact) for each in self._surfaces.values()
        }
        if self._drawn == (view_state, versions):
            return
        ready_for = self._drawn[1] if self._drawn and self._drawn[0] == view_state else {}
        self._drawn = view_state, versions
        for surface, (footprint, users) in self._needs.items():
            if ready_for.get(surface) != versions[surface]:
                style = surface.prepare(footprint, whole=self.show_matte)
                for quad in users:
                    quad.dress(style, show_matte=self.show_matte)
        if self._backdrop:
            self._fit_backdrop(self._backdrop)
        layers = [self._quads[piece.quad] for piece in self._order]
        if self._warp or self.kind["has_solids"]:
            layers = []
        if self._warp:
            self._warp.layer.resize(self.size)
            self._warp.layer.redraw()
        everything = view.tobytes(), projection.tobytes(), self.size, self.show_matte
        self._underlay.update([self._backdrop, *layers] if self._backdrop else layers, everything)
        self.target.redraw()

    @property
    def contents(self) -> tuple[object, Hashable]:
        """All that the composed picture depends on: its arrangement, and its clips' frames."""
        settings = (
            self._quads,
            self._backdrop,
            self._warp,
            self._colour,
            self.covers.version,
            self.show_matte,
        )
        return (self._seen, settings), tuple(each.feed.frame for each in self._surfaces.values())

    @property
    def has_changed(self) -> bool:
        """Since it was last drawn."""
        return bool(self.target.buffer.is_active())

    def draw(self) -> None:
        self._host.draw()
        check_programs(self._host)

    def close(self) -> None:
        self.set_looks([], None)
        self.set_lens(None)
        self._underlay.close()
        self.target.close()

    def _place(self, quads: Floats, opacities: Floats) -> None:
        for quad, world, opacity in zip(
            self._quads, packed_matrices(quads), opacities.tolist(), strict=True
        ):
            quad.place(world, opacity)

    def _arrange(self, quads: Floats, opacities: Floats, view: Floats, projection: Floats) -> None:
        set_inputs(
            self._layer.root,
            u_view=matrix_input(view),
            u_projection=matrix_input(projection),
            u_viewport=self.size,
        )
        to_clip = projection @ view
        measured = footprints.measure(to_clip @ quads, self._pixels, self.size)
        visible = np.flatnonzero(measured.in_view & (opacities > 0))
        eye = np.linalg.inv(view)[:3, 3]
        numbers = visible.tolist()
        order = draw_order(quads[visible], eye, to_clip)
        if len(visible) < len(quads):
            order = [Piece(numbers[quad], cuts) for quad, cuts in order]
        if order != self._order:
            self._order = order
            pieces: list[list[tuple[int, tuple[Triple, ...]]]] = [[] for _ in self._quads]
            for place, (index, cuts) in enumerate(order):
                pieces[index].append((_place_of(place), cuts))
            for quad, own in zip(self._quads, pieces, strict=True):
                quad.arrange(own)

        @cache
        def in_order() -> tuple[Floats, Floats, Floats]:
            drawn = quads[[piece.quad for piece in order]]
            return drawn[:, :, 3] @ to_clip[3], *screen_bounds(QUAD_CORNERS @ drawn.mT, to_clip)

        def place_for(depth: float, box: Floats) -> int:
            """After the last quad that it covers and that is further away."""
            depths, lows, highs = in_order()
            low, high = screen_bounds((BOX_CORNERS @ box.T)[None], to_clip)
            covered = (depths > depth) & ((lows < high) & (low < highs)).all(axis=0)
            return _place_of(int(np.flatnonzero(covered).max(initial=-1))) + 1

        for each in self._passes:
            each.arrange(Arrangement(view, projection, place_for))
        users = defaultdict(list)
        for index in numbers:
            users[self._quads[index].surface].append(index)
        for hidden in self._needs.keys() - users.keys():
            hidden.feed.release(hidden)
        self._needs = {
            surface: (measured.over(indices), [self._quads[index] for index in indices])
            for surface, indices in users.items()
        }

    def _fit_backdrop(self, backdrop: Quad) -> None:
        """It fills the picture, keeps its aspect and is cropped evenly."""
        surface = backdrop.surface
        if surface.feed.picture is None:
            backdrop.arrange([])
            return
        size = self.target.size
        ratios = np.divide(size, surface.asset.size)
        covers = ratios.max() / ratios
        backdrop.arrange([(Order.BACKDROP, ())])
        backdrop.place(packed_matrices(np.diag([*(2 * covers), 1, 1]))[0], 1)
        set_inputs(
            backdrop.root,
            u_view=matrix_input(np.eye(4)),
            u_projection=matrix_input(_TOP_ROW_FIRST),
            u_viewport=size,
        )
        backdrop.dress(surface.prepare(Footprint.even(*(surface.pixels / (covers * size)))))


def _place_of(piece: int) -> int:
    """In the draw order: after the backdrop and the opaque solids, with room in between."""
    return Order.SEE_THROUGH + 1024 * (piece + 1)
