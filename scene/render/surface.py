"""A feed read through one layout, and the choice of how to filter it.

Near its own size, a YUV clip is drawn straight from its planes. Otherwise each new frame is first
resolved into a premultiplied, mipmapped texture: when it is far or steeply tilted, when it has a
key, slots or HDR, or when its matte is a different size. Both ways weight colour by alpha before
they average it, so neither leaves a fringe.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core

from scene.model.layout import Asset

from .decoding import decoding_defines, decoding_inputs
from .feed import Feed
from .host import Host
from .programs import attach_quad, program, set_inputs
from .slots import SlotLayer
from .target import WHOLE_TARGET, Sort, Target

# How many stored pixels a screen pixel may span for each number of taps a side. A box filter of
# two thirds of the footprint aliases about as little as trilinear mipmapping does.
_DIRECT_TAPS = ((1.25, 2), (3.05, 3), (4.5, 4))
_NEEDS_RESOLVING = {"RGBA", "SCALED_MATTE", "BLACK_KEY", "CHROMA_KEY", "HLG", "PQ"}


def direct_taps(footprint: float) -> int | None:
    return next((taps for limit, taps in _DIRECT_TAPS if footprint <= limit), None)


class Surface:
    def __init__(
        self,
        host: Host,
        feed: Feed,
        asset: Asset,
        fills: dict[int, NDArray[np.uint8]],
        *,
        deep: bool,
    ) -> None:
        self.feed = feed
        self.asset = asset
        self.premultiplied = asset.layout.premultiplied
        self.inputs: dict[str, Any] = decoding_inputs(asset)
        self._host = host
        self._deep = deep
        self._fills = fills
        self._defines = decoding_defines(asset)
        width, height = (round(side) for side in asset.layout.colour[2:])
        self.pixels = (height, width) if asset.clip.orientation.transpose else (width, height)
        self._feed_inputs: dict[str, Any] | None = None
        self._target: Target | None = None
        self._slots: SlotLayer | None = None
        self._resolved: tuple[int, bool] | None = None

    def prepare(self, footprint: float, stretch: float) -> tuple[str, dict[str, int]]:
        """The fragment shader and defines for a screen pixel that spans `footprint` stored ones."""
        if self._feed_inputs is not self.feed.inputs:
            self._feed_inputs = self.feed.inputs
            self.inputs = self.inputs | self.feed.inputs
        taps = direct_taps(footprint)
        if taps and not self._fills and not _NEEDS_RESOLVING & self._defines.keys():
            return "direct.frag", self._defines | {"TAPS": taps}
        self._resolve(mipmaps=footprint > _DIRECT_TAPS[0][0])
        return "filtered.frag", {"PREMULTIPLIED": self.premultiplied, "STRETCHED": stretch > 1.7}

    def close(self) -> None:
        if self._target:
            self._target.close()

    def _resolve(self, *, mipmaps: bool) -> None:
        if self._resolved == (self.feed.version, mipmaps):
            return
        self._resolved = self.feed.version, mipmaps
        target = self._target or self._make_target()
        filters = core.SamplerState
        target.texture.set_minfilter(
            filters.FT_linear_mipmap_linear if mipmaps else filters.FT_linear
        )
        set_inputs(target.root, **self.feed.inputs)
        if self._slots:
            self._slots.show(self.feed.frame)
        target.redraw()

    def _make_target(self) -> Target:
        target = self._target = Target(self._host, self.pixels, Sort.RESOLVE, deep=self._deep)
        set_inputs(target.root, **self.inputs, u_target=WHOLE_TARGET)
        shader = program(self._host, "screen.vert", "resolve.frag", self._defines)
        attach_quad(target.root).set_shader(shader)
        if self._fills:
            shader = program(self._host, "screen.vert", "slot.frag", self._defines)
            self._slots = SlotLayer(target.root, shader, self.asset, self._fills)
        self.inputs = self.inputs | {"u_resolved": target.texture, "u_resolvedSize": self.pixels}
        return target
