"""Blurs matched solids and effects, and gives them grain, which their own shaders cannot do.

They are drawn into a target of their own, which is then laid over the picture. The rest of the content
is drawn there too, but only atop them, so that whatever is in front of them stays in front.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
from panda3d import core

from scene.model.appearance import Appearance
from scene.model.geometry.transforms import BOX_CORNERS, Floats
from scene.model.item import Item

from .blur import Blurs, measure_blurs
from .drawer import BLEND_TAG, Drawer, Order
from .frame_state import FrameState
from .grain import Grain
from .host import Host
from .programs import attach_quad, blend_state, blending, program, set_inputs
from .target import RenderTarget, Sort, TargetFormat
from .versioned import Versioned

_CELL = 24  # the pixels across each cell of the map of blurs
_WHOLE = np.array([[0.0, 0], [1, 1]])
_Blend = core.ColorBlendAttrib
# These are the factors for what is in the layer already, by the kind of blend of what is drawn atop it.
_ATOP = {
    "premultiplied": _Blend.O_one_minus_incoming_alpha,
    "add": _Blend.O_one,
    "screen": _Blend.O_one_minus_incoming_color,
}
_ERASING = _Blend.O_zero, _Blend.O_one_minus_incoming_alpha


def is_layered(item: Item, matched: Collection[str]) -> bool:
    """Says whether a matched item is blurred in the layer. A plain quad's own shader does that."""
    if item.anchor not in matched or not {"blur", "grain"} & {*item.matches} or item.helper:
        return False
    if item.effect:  # One that multiplies the picture needs to be drawn on it.
        return all(each.covers or each.adds for each in item.effect.passes)
    return not item.quad and not (item.solid and item.solid.is_occluder)


class BlurredLayer(Versioned):
    """The target that `scene` is drawn into, and the quad `root` that lays it over the picture."""

    def __init__(self, host: Host) -> None:
        super().__init__()
        self.root = attach_quad(core.NodePath("layer"))
        defines = {"SOFTWARE": host.upload == "reduced"}
        self.root.set_shader(program(host, "screen.vert", "layer.frag", defines))
        self.root.set_attrib(blend_state("premultiplied"))
        self.root.set_bin("fixed", Order.END)
        self.target = RenderTarget(host, (1, 1), Sort.POST - 2, TargetFormat(False, True, True))
        self.target.buffer.set_clear_color_active(True)
        self.target.buffer.set_clear_color((0, 0, 0, 0))
        self.target.texture.minfilter = core.SamplerState.FT_linear_mipmap_nearest
        self.scene = self.target.root.attach_new_node("content")
        camera = self.target.root.find("camera").node()
        camera.set_tag_state_key(BLEND_TAG)
        for kind, kept in _ATOP.items():
            atop = blending((_Blend.O_fbuffer_alpha, kept), (_Blend.O_zero, _Blend.O_one))
            camera.set_tag_state(kind, core.RenderState.make(atop, 2))
        # Panda3D would resolve only the samples within the last scissor, which an empty scene lifts.
        self.target.add_scene()
        self._map = core.Texture("blurs")
        self._map.wrap_u = self._map.wrap_v = core.SamplerState.WM_clamp
        self._grain = Grain(self.root)
        set_inputs(self.root, u_picture=self.target.texture, u_blurs=self._map)

    def load(self, drawers: Sequence[tuple[Drawer, bool]], items: dict[int, Item]) -> None:
        """Takes each drawer with whether it is in the layer, and the layer's items by their numbers."""
        # The corners of each item's box give its motion, and those of its reach say where it may be.
        self._points = {
            at: np.vstack([BOX_CORNERS, BOX_CORNERS @ (np.linalg.pinv(it.shape) @ it.reach).T])
            * (1, 1, not it.is_flat, 1)
            for at, it in items.items()
        }
        self._unbounded = {at for at, it in items.items() if it.effect and it.effect.moves_vertices}
        self.scene.node().remove_all_children()
        atop = self._atop = self.scene.attach_new_node("atop")
        # What has no `BLEND_TAG` cuts a hole instead, through which the picture shows it.
        atop.set_attrib(blending(_ERASING, _ERASING), 1)
        # The layer gets its blur and its grain as a whole.
        atop.set_shader_input(core.ShaderInput("u_blur", core.LVecBase3f(0, 0, 1.5), 1))
        atop.set_shader_input(core.ShaderInput("u_grain", core.LVecBase3f(0), 1))
        for drawer, is_in_layer in drawers:
            drawer.root.instance_to(self.scene if is_in_layer else atop)
        self.invalidate()

    def update(self, frame: FrameState) -> None:
        """Works out where the layer is laid, and its blur and grain there."""
        numbers = [at for at in self._points if frame.items.opacities[at]]
        self.target.resize(frame.size)
        (self.root.show if numbers else self.root.hide)()
        if not numbers:
            return
        blurs = measure_blurs(frame, numbers, np.array([self._points[at] for at in numbers]))
        appearances = [frame.appearances.get(at, Appearance()) for at in numbers]
        noisiest = max(appearances, key=lambda each: each.noise + each.colour_noise)
        self.changed("grain", self._grain.update(noisiest, frame.grain_seed))
        reaches = blurs.lengths[:, 2:]
        rects = np.stack([blurs.places.min(1) - reaches, blurs.places.max(1) + reaches], axis=1)
        rects = np.clip(rects / frame.size, 0, 1)
        rects[(blurs.depths <= 1e-9).any(axis=1)] = _WHOLE
        grains = [bool(each.noise + each.colour_noise) for each in appearances]
        cells = _blur_map(blurs, rects, grains, frame.size)
        if self.changed("sides", sides := cells.shape[1::-1]):
            self._map.setup_2d_texture(*sides, core.Texture.T_float, core.Texture.F_rgba32)
        if self.changed("map", (sides, values := cells.tobytes())):
            self._map.set_ram_image(values)
        is_bounded = self._unbounded.isdisjoint(numbers)
        low, high = (rects[:, 0].min(0), rects[:, 1].max(0)) if is_bounded else _WHOLE
        if self.changed("rect", (*low, *high)):
            set_inputs(self.root, u_target=(*(2 * low - 1), *(2 * (high - low))))
            self._atop.set_attrib(core.ScissorAttrib.make(low[0], high[0], low[1], high[1]))

    def close(self) -> None:
        self.target.close()


@lru_cache(2)
def _cell_centres(size: tuple[int, int]) -> Floats:
    counts = (max(side // _CELL, 24) for side in size)
    return np.asarray(np.dstack(np.meshgrid(*((np.arange(n) + 0.5) / n for n in counts))) * size)


def _blur_map(blurs: Blurs, rects: Floats, grains: list[bool], size: tuple[int, int]) -> Floats:
    """Returns `u_blurs`. Each item fills its rectangle, the nearest last, as its front moves."""
    centres = _cell_centres(size)
    counts = centres.shape[1::-1]
    cells = np.zeros((*centres.shape[:2], 4), np.float32)
    order = np.argsort(-blurs.depths.mean(axis=1)).tolist()
    cells[..., 2:] = blurs.lengths[order[-1], 0], grains[order[-1]]
    for at in order:
        places, smears, depths = blurs.places[at, :8], blurs.smears[at, :8], blurs.depths[at, :8]
        # A turning object's back moves against its front, and is not seen.
        weights = (1.1 - (depths - depths.min()) / (np.ptp(depths) + 1e-9))[:, None] ** 2
        middle = places.mean(axis=0)
        terms = np.column_stack([places - middle, np.ones(8)])
        field = np.linalg.lstsq(terms * weights, smears * weights, rcond=1e-4)[0]
        (left, top), (right, bottom) = (rects[at] * counts + [[-1], [2]]).clip(0).astype(int)
        part, longest = np.s_[top:bottom, left:right], blurs.lengths[at, 1]
        smear = (centres[part] - middle) @ field[:2] + field[2]
        cells[part][..., :2] = smear.clip(-longest, longest)
        cells[part][..., 2:] = blurs.lengths[at, 0], grains[at]
    return cells
