"""Chooses when, and to what size, a frame is shrunk on the CPU before OpenGL draws it.

A software rasteriser spends about 2.5 ns on each texture fetch, and filtering a packed clip takes
twenty of them a pixel. The decoder's thread does the same sums on whole planes several times
faster, which leaves one fetch. A real GPU gets the planes as they are, unless a window caches them small.
A large still is shrunk for any driver, since its whole texture would take hundreds of megabytes.
"""

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from .alpha_layout import Asset, BlackKey
from .colour import SRGB

# Plain bilinear filtering holds up to this many texels under a screen pixel.
BILINEAR_LIMIT = 1.25
# A quad whose far side is this much smaller than its near side needs mipmaps as well.
_EVEN_ENOUGH = 1.7


class Reduction(NamedTuple):
    """A request to unpack a frame as `asset` describes it, and shrink it."""

    asset: Asset
    size: tuple[int, int]  # as displayed


class Reduced(NamedTuple):
    """The result of a `Reduction`."""

    pixels: NDArray[Any]  # premultiplied BGRA bytes
    bounds: tuple[float, float, float, float]  # the UVs between which anything is visible


def choose(
    asset: Asset,
    pixels: tuple[int, int],
    smallest: tuple[float, float],
    largest: tuple[float, float],
) -> Reduction | None:
    """Returns the size to shrink to, or None for a clip that the CPU cannot unpack.

    `smallest` and `largest` are how many stored pixels a screen pixel spans, across and down.
    """
    clip, layout = asset.clip, asset.layout
    # Any other still is resolved once, but its matte tools would make dragging them slow.
    if clip.is_large_still or (asset.tools and clip.picture and not clip.encoding):
        if layout.key or layout.matte or layout.premultiplied or clip.matte_clip:
            return None
        # Both sides take one step, since each size that is asked for stays in memory.
        step = min(map(_step, smallest, largest))
        return Reduction(asset, (max(round(pixels[0] / step), 1), max(round(pixels[1] / step), 1)))
    if not clip.encoding or clip.encoding.depth != 8 or clip.encoding.transfer != "sdr":
        return None
    if clip.primaries != SRGB:
        return None
    if layout.key and (layout.native or (isinstance(layout.key, BlackKey) and layout.key.softness)):
        return None
    if layout.matte and not layout.grey_matte:
        return None
    size = [
        max(round(side / _step(least, most)), 1)
        for side, least, most in zip(pixels, smallest, largest, strict=True)
    ]
    plane = clip.matte_plane if layout.native else layout.matte
    # A small matte is only good as it is when the picture is no larger.
    if plane and (plane.width, plane.height) != layout.colour[2:]:
        is_enough = layout.premultiplied and size[0] * size[1] <= 1.02 * plane.width * plane.height
        is_choked = asset.tools and asset.tools.reach  # That is done at full size.
        return Reduction(asset, (size[0], size[1])) if is_enough and not is_choked else None
    return Reduction(asset, (size[0], size[1]))


def _step(least: float, most: float) -> float:
    """Returns the first factor of 1, 1.5, 2, 3, 4, 6 ... that is enough. Few steps mean few changes."""
    is_even = most <= _EVEN_ENOUGH * least
    needed = min(max(most / BILINEAR_LIMIT if is_even else least, 1), 4096)
    power = 2.0 ** math.floor(math.log2(needed))
    return next(s for s in (power, 1.5 * power, 2 * power) if s >= needed) if is_even else power
