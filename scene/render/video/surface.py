"""A feed read through one layout, and the choice of how to filter it.

Near its own size, a YUV clip is drawn straight from its planes. Otherwise each new frame is first
resolved into a premultiplied, mipmapped texture: when it is far or steeply tilted, when it has a
key, slots, matte tools or HDR, or when its matte is a different size. Both ways weight colour by
alpha before they average it, so neither leaves a fringe. On software GL most clips, and in a GPU's
window the small ones, arrive already resolved and shrunk by their decoder's thread.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core

from scene.model.video import reduction
from scene.model.video.reduction import BILINEAR_LIMIT, Reduction
from scene.render.drawer import RenderItem
from scene.render.host import Host
from scene.render.programs import attach_quad, program, set_inputs, shared_input
from scene.render.target import WHOLE_TARGET, RenderTarget, Sort, TargetFormat
from scene.render.versioned import Versioned

from .feed import VideoSource
from .footprints import Footprint
from .matte_passes import MattePasses, needs_passes
from .plane_uniforms import decoding_defines, decoding_inputs
from .slots import SlotLayer
from .uploaders import ReducedUploader

FragmentShader = tuple[str, dict[str, int]]  # its file and its defines

# Each pair is how many stored pixels a screen pixel may span, and the taps a side. A box filter of
# two thirds of the footprint aliases about as little as trilinear mipmapping does.
_DIRECT_TAPS = ((BILINEAR_LIMIT, 2), (3.05, 3), (4.5, 4))
# More taps are cheaper than resolving every stored pixel only if the whole quad is that small.
_EVEN_TAPS = ((6.05, 5), (7.5, 6), (9.05, 7))
_STRETCH_LIMIT = 1.7
_WHOLE = (0.0, 0.0, 1.0, 1.0)
_MINIFY = {True: core.SamplerState.FT_linear_mipmap_linear, False: core.SamplerState.FT_linear}
_NEEDS_RESOLVING = {"RGBA", "SCALED_MATTE", "BLACK_KEY", "CHROMA_KEY", "HLG", "PQ", "WIDE"}


def direct_taps(footprint: Footprint) -> int | None:
    """Returns the taps a side that filter the planes directly, or None if they must be resolved."""
    span = max(footprint.largest)
    is_even = span <= _STRETCH_LIMIT * min(footprint.smallest)
    choices = _DIRECT_TAPS + _EVEN_TAPS if is_even else _DIRECT_TAPS
    return next((taps for limit, taps in choices if span <= limit), None)


class Surface(Versioned):
    """A feed read through one alpha layout, with the shader and inputs that quads draw it by."""

    def __init__(
        self,
        host: Host,
        source: VideoSource,
        fills: dict[int, NDArray[np.uint8]] | None = None,
        *,
        deep: bool,
    ) -> None:
        super().__init__()
        self.feed, asset = source
        self.feed.readers.add(self)
        if fills:  # A slot's mask may be red rather than grey.
            asset = replace(asset, layout=replace(asset.layout, grey_matte=False))
        self.asset = asset
        self.shader: FragmentShader = "", {}
        self.premultiplied = asset.layout.premultiplied
        bounds, self._bounds = shared_input(core.PTA_LVecBase4f)
        self.inputs: dict[str, Any] = decoding_inputs(asset) | {"u_bounds": bounds}
        self._host = host
        self.deep = deep
        self._fills = fills
        self._blur = 0.0
        self._defines = decoding_defines(asset)
        self.pixels = asset.pixels
        self._target: RenderTarget | None = None
        self._passes: MattePasses | None = None
        self._slots: SlotLayer | None = None
        self._reduced = ReducedUploader()

    def prepare(self, footprint: Footprint, *, whole: bool = False, blur: float = 0) -> bool:
        """Readies the current frame to be drawn at that size. Returns whether anything changed.

        Unless `whole`, the clear margin of a frame may be left undrawn. With a `blur`, it is always resolved.
        That is the width in screen pixels of the coarsest texel that the blur may ask for.
        """
        self._blur, feed = blur, self.feed
        if not self.changed("frame", (feed.version, feed.is_exact, footprint, whole, blur)):
            return False
        self.shader = self._prepare(footprint, whole)
        return True

    def whole_texture(self) -> core.Texture:
        """Returns the current frame as RGBA without mipmaps, as a phone's video texture is."""
        self.feed.need(self, None)
        self._resolve(mipmaps=False)
        return self.inputs["u_resolved"]

    def release(self) -> None:
        """Tells the feed that this surface is off screen, so that no frame is prepared for it."""
        self.feed.release(self)
        self.changed("frame", None)

    def close(self) -> None:
        """Frees its textures. They are made again if it is prepared again."""
        self.release()
        self.invalidate()
        self._reduced.close()
        self._close_targets()

    def _close_targets(self) -> None:
        for each in (self._target, self._passes):
            if each:
                each.close()
        self._target = self._passes = self._slots = None

    def _prepare(self, footprint: Footprint, whole: bool) -> FragmentShader:
        self._bounds[:] = _WHOLE
        feed = self.feed
        # Shrinking saves a GPU nothing, so it must not cost the CPU a key's rim or a choke.
        is_cheap = self._host.upload == "reduced" or not needs_passes(self.asset)
        is_small = is_cheap and min(footprint.smallest) >= self._host.reduces_from
        may_reduce = (
            feed.may_reduce
            and not self._fills
            and (not self.deep or (self.asset.tools and feed.clip.is_large_still))
            and (is_small or feed.clip.is_large_still)
        )
        chosen = reduction.choose(self.asset, self.pixels, *footprint[:2]) if may_reduce else None
        feed.need(self, chosen)
        if not feed.is_exact:
            chosen = feed.stand_in(self.asset, chosen) or chosen
        if chosen:
            return self._prepare_reduced(chosen, footprint, whole)
        self._bind(**feed.plane_inputs())
        taps = not self._blur and direct_taps(footprint)
        is_plain = not (self._fills or self.asset.tools)
        if taps and is_plain and not _NEEDS_RESOLVING & self._defines.keys():
            return "direct.frag", self._defines | {"TAPS": taps}
        self._resolve(mipmaps=bool(self._blur) or max(footprint.largest) > BILINEAR_LIMIT)
        return self._filtered(footprint)

    def _bind(self, **inputs: Any) -> None:
        """Sets shader inputs. `self.inputs` becomes a new object only when something in it changes."""
        for name, value in inputs.items():
            held = self.inputs.get(name)
            if held is not value and not (isinstance(value, tuple) and held == value):
                self.inputs = self.inputs | {name: value}

    def _filtered(self, footprint: Footprint) -> FragmentShader:
        length = max(footprint.largest)
        stretched = length / max(footprint.area / length, 1) > _STRETCH_LIMIT
        return "filtered.frag", {"PREMULTIPLIED": self.premultiplied, "STRETCHED": stretched}

    def _prepare_reduced(
        self, chosen: Reduction, footprint: Footprint, whole: bool
    ) -> FragmentShader:
        pixels, bounds = self.feed.reduced(chosen)
        footprint = footprint.scaled(*np.divide(chosen.size, self.pixels))
        mipmaps = max(footprint.largest) > 1.05 * BILINEAR_LIMIT
        # Software OpenGL takes milliseconds to make mipmaps, which a slight blur never reads.
        is_wide = self._blur * math.hypot(*footprint.largest) > 1
        self._reduced.upload(pixels, mipmaps=mipmaps or is_wide)
        self._bounds[:] = _WHOLE if mipmaps or whole else bounds
        self._bind(u_resolved=self._reduced.texture, u_resolvedSize=chosen.size)
        return self._filtered(footprint)

    def _resolve(self, *, mipmaps: bool) -> None:
        """Unpacks the current frame into a premultiplied texture, unless it is there already."""
        if self.changed("mipmaps", mipmaps):
            # Panda3D leaves the smaller levels empty in a texture that it first made without them.
            self._close_targets()
        target = self._target or self._make_target()
        self._bind(u_resolved=target.texture, u_resolvedSize=self.pixels)
        if not self.changed("resolved", (self.feed.version, mipmaps)):
            return
        target.texture.set_minfilter(_MINIFY[mipmaps])
        first = self._passes.first if self._passes else target
        set_inputs(first.root, **self.feed.plane_inputs())
        if self._slots and self.feed.frame:
            self._slots.show(self.feed.frame.number)
        target.redraw()
        if self._passes:
            self._passes.redraw()

    def _make_target(self) -> RenderTarget:
        target = self._target = RenderTarget(
            self._host, self.pixels, Sort.RESOLVE, TargetFormat(self.deep)
        )
        if needs_passes(self.asset):
            self._passes = MattePasses(self._host, self.asset, target)
        root = (self._passes.first if self._passes else target).root
        set_inputs(root, **decoding_inputs(self.asset), u_target=WHOLE_TARGET)
        shader = program(self._host, "screen.vert", "resolve.frag", self._defines)
        attach_quad(root).set_shader(shader)
        if self._fills:
            shader = program(self._host, "screen.vert", "slot.frag", self._defines)
            self._slots = SlotLayer(root, shader, self.asset, self._fills)
        return target


class SurfacePool:
    """A drawer's surfaces. Items that read one feed in the same way share one."""

    def __init__(self, host: Host, *, deep: bool) -> None:
        self._host, self._deep = host, deep
        self._surfaces: dict[Hashable, Surface] = {}

    def load(self, items: Sequence[RenderItem]) -> list[Surface]:
        """Returns each item's surface, keeps those that are still in use, and closes the rest."""
        old, self._surfaces, found = self._surfaces, {}, []
        for _, item, video, _, _ in items:
            assert item.quad and video
            fills = item.quad.fills
            key = video, tuple((slot, id(pixels)) for slot, pixels in fills.items())
            if key in old:
                self._surfaces[key] = old.pop(key)
            elif key not in self._surfaces:
                self._surfaces[key] = Surface(self._host, video, fills, deep=self._deep)
            found.append(self._surfaces[key])
        for unused in old.values():
            unused.close()
        return found
