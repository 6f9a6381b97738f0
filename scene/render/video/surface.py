"""A feed read through one layout, and the choice of how to filter it.

Near its own size, a YUV clip is drawn straight from its planes. Otherwise each new frame is first
resolved into a premultiplied, mipmapped texture: when it is far or steeply tilted, when it has a
key, slots or HDR, or when its matte is a different size. Both ways weight colour by alpha before
they average it, so neither leaves a fringe. On software GL most clips, and in a GPU's window the
small ones, arrive already resolved and shrunk by their decoder's thread.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core

from scene.model.video import reduction
from scene.model.video.alpha_layout import Asset
from scene.model.video.reduction import BILINEAR_LIMIT, Reduction
from scene.render.host import Host
from scene.render.programs import attach_quad, program, set_inputs, shared_input
from scene.render.target import WHOLE_TARGET, RenderTarget, Sort

from .feed import Feed, PlaneTexture
from .footprints import Footprint
from .plane_uniforms import decoding_defines, decoding_inputs
from .slots import SlotLayer

# How many stored pixels a screen pixel may span for each number of taps a side. A box filter of
# two thirds of the footprint aliases about as little as trilinear mipmapping does.
_DIRECT_TAPS = ((BILINEAR_LIMIT, 2), (3.05, 3), (4.5, 4))
# More taps are cheaper than resolving every stored pixel only if the whole quad is that small.
_EVEN_TAPS = ((6.05, 5), (7.5, 6), (9.05, 7))
_SHADOW_PIXELS = 128
_STRETCH_LIMIT = 1.7
_WHOLE = (0.0, 0.0, 1.0, 1.0)
_MINIFY = {True: core.SamplerState.FT_linear_mipmap_linear, False: core.SamplerState.FT_linear}
_NEEDS_RESOLVING = {"RGBA", "SCALED_MATTE", "BLACK_KEY", "CHROMA_KEY", "HLG", "PQ", "WIDE"}


def direct_taps(footprint: Footprint) -> int | None:
    span = max(footprint.largest)
    is_even = span <= _STRETCH_LIMIT * min(footprint.smallest)
    choices = _DIRECT_TAPS + _EVEN_TAPS if is_even else _DIRECT_TAPS
    return next((taps for limit, taps in choices if span <= limit), None)


class Surface:
    def __init__(
        self,
        host: Host,
        feed: Feed,
        asset: Asset,
        fills: dict[int, NDArray[np.uint8]],
        *,
        deep: bool,
        is_shadow: bool = False,
    ) -> None:
        if fills:  # A slot's mask may be red rather than grey.
            asset = replace(asset, layout=replace(asset.layout, grey_matte=False))
        self.feed = feed
        self.asset = asset
        self.premultiplied = asset.layout.premultiplied
        bounds, self._bounds = shared_input(core.PTA_LVecBase4f)
        self.inputs: dict[str, Any] = decoding_inputs(asset) | {"u_bounds": bounds}
        self._host = host
        self._deep = deep
        self._fills = fills
        self._is_shadow = is_shadow
        self._defines = decoding_defines(asset)
        width, height = (round(side) for side in asset.layout.colour[2:])
        self.pixels = (height, width) if asset.clip.orientation.transpose else (width, height)
        self._target: RenderTarget | None = None
        self._slots: SlotLayer | None = None
        self._resolved: tuple[int, bool] | None = None
        self._reduced = PlaneTexture(smooth=True)

    def prepare(self, footprint: Footprint, *, whole: bool = False) -> tuple[str, dict[str, int]]:
        """Readies its textures for this frame. Returns the fragment shader and its defines.

        Unless `whole`, the clear margin of a frame may be left undrawn.
        """
        if not self._is_shadow:
            return self._prepare(footprint, whole)
        # Uneven, so that it is resolved with mipmaps, which are most of the blur.
        span = max(max(self.pixels) / _SHADOW_PIXELS, 1)
        self._prepare(Footprint((span, span), (10 * span, 10 * span), 1), whole)
        return "shadow.frag", {}

    def _prepare(self, footprint: Footprint, whole: bool) -> tuple[str, dict[str, int]]:
        self._bounds[:] = _WHOLE
        feed = self.feed
        may_reduce = (
            feed.shrinks
            and not self._fills
            and not self._deep
            and (min(footprint.smallest) >= self._host.shrinks_from or feed.clip.is_large_still)
        )
        chosen = reduction.choose(self.asset, self.pixels, *footprint[:2]) if may_reduce else None
        feed.need(self, chosen)
        assert feed.picture
        if not feed.is_exact and chosen not in feed.picture.derived:
            chosen = feed.kept_size(self.asset) or chosen
        if chosen:
            return self._prepare_reduced(chosen, footprint, whole)
        self._bind(**self.feed.plane_inputs())
        taps = direct_taps(footprint)
        if taps and not self._fills and not _NEEDS_RESOLVING & self._defines.keys():
            return "direct.frag", self._defines | {"TAPS": taps}
        self._resolve(mipmaps=max(footprint.largest) > BILINEAR_LIMIT)
        return self._filtered(footprint)

    def whole_texture(self) -> core.Texture:
        """This frame as RGBA without mipmaps, as a phone's video texture is."""
        self.feed.need(self, None)
        self._resolve(mipmaps=False)
        return self.inputs["u_resolved"]

    def close(self) -> None:
        self.feed.release(self)
        self._reduced.close()
        if self._target:
            self._target.close()

    def _bind(self, **inputs: Any) -> None:
        """`self.inputs` becomes a new object only when something in it changes."""
        for name, value in inputs.items():
            held = self.inputs.get(name)
            if held is not value and not (isinstance(value, tuple) and held == value):
                self.inputs = self.inputs | {name: value}

    def _filtered(self, footprint: Footprint) -> tuple[str, dict[str, int]]:
        length = max(footprint.largest)
        stretched = length / max(footprint.area / length, 1) > _STRETCH_LIMIT
        return "filtered.frag", {"PREMULTIPLIED": self.premultiplied, "STRETCHED": stretched}

    def _prepare_reduced(
        self, chosen: Reduction, footprint: Footprint, whole: bool
    ) -> tuple[str, dict[str, int]]:
        pixels, bounds = self.feed.reduced(chosen)
        footprint = footprint.scaled(*np.divide(chosen.size, self.pixels))
        mipmaps = max(footprint.largest) > 1.05 * BILINEAR_LIMIT
        texture = self._reduced.hold(pixels, mipmaps=mipmaps)
        self._bounds[:] = _WHOLE if mipmaps or whole else bounds
        self._bind(u_resolved=texture, u_resolvedSize=chosen.size)
        return self._filtered(footprint)

    def _resolve(self, *, mipmaps: bool) -> None:
        if self._target and self._resolved and self._resolved[1] != mipmaps:
            # Panda3D leaves the smaller levels empty in a texture that it first made without them.
            self._target.close()
            self._target = None
        target = self._target or self._make_target()
        self._bind(u_resolved=target.texture, u_resolvedSize=self.pixels)
        if self._resolved == (self.feed.version, mipmaps):
            return
        self._resolved = self.feed.version, mipmaps
        target.texture.set_minfilter(_MINIFY[mipmaps])
        set_inputs(target.root, **self.feed.plane_inputs())
        if self._slots:
            self._slots.show(self.feed.frame)
        target.redraw()

    def _make_target(self) -> RenderTarget:
        target = self._target = RenderTarget(self._host, self.pixels, Sort.RESOLVE, deep=self._deep)
        set_inputs(target.root, **decoding_inputs(self.asset), u_target=WHOLE_TARGET)
        shader = program(self._host, "screen.vert", "resolve.frag", self._defines)
        attach_quad(target.root).set_shader(shader)
        if self._fills:
            shader = program(self._host, "screen.vert", "slot.frag", self._defines)
            self._slots = SlotLayer(target.root, shader, self.asset, self._fills)
        return target
