"""The steps of choke, feather and mask, written once in terms of five image filters.

`media/alpha/refine.py` runs the filters with OpenCV, and `render/video/matte_passes.py` as shaders.
"""

import math
from functools import lru_cache
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from .alpha_layout import Asset
from .colour import Pixels
from .outline import coverage

Image = TypeVar("Image")
Offsets = tuple[tuple[int, int], ...]

_WIDEST_DISC = 3  # Larger discs are built from rings, since their taps grow with the area.
_RING_TAPS = 32
_WIDEST_BLUR = 8  # A wider blur works on a smaller copy.
_FINE_STEPS = 16


class Blur(NamedTuple):
    """A blur: halve the picture so many times, filter it across and down, and enlarge it again."""

    halvings: int
    weights: tuple[float, ...]


class Filters(Protocol[Image]):
    """Filters of premultiplied pictures and of bare mattes. Each repeats its image's border."""

    def matte(self, alpha: Pixels) -> Image:
        """Returns a matte with these values."""

    def extreme(
        self, image: Image, offsets: Offsets, share: float, *, grows: bool, is_framed: bool
    ) -> Image:
        """Returns a matte that has gone `share` of the way to the least alpha at these offsets.

        With `grows` it goes to the greatest. With `is_framed`, all beyond the border is clear.
        """

    def blurred(self, image: Image, blur: Blur) -> Image: ...

    def with_alpha(self, picture: Image, matte: Image, fill: Image) -> Image:
        """Returns the picture with the alpha of `matte`. What it gains has the colour of `fill`."""

    def multiplied(self, image: Image, matte: Image) -> Image: ...


class Refiner(Generic[Image]):
    """Applies an asset's matte tools to pictures of one size. The mask's mattes are made once."""

    def __init__(self, filters: Filters[Image], asset: Asset, size: tuple[int, int]) -> None:
        tools = asset.tools
        assert tools
        scale = math.sqrt(math.prod(size) / math.prod(asset.layout.colour[2:]))
        self._filters, self._has_alpha = filters, asset.layout.has_alpha
        self._choke, self._feather = tools.choke * scale, tools.feather * scale
        self._stencil = self._outline = None
        # An opaque picture's only edge is its frame. A figure that the frame cuts off stays on it.
        is_framed = asset.is_solid and bool(tools.reach)
        if not (tools.mask or is_framed):
            return
        covered = coverage(tools, size, is_rounded=is_framed)
        self._outline = filters.matte(covered)
        if tools.reach:
            # The outline fades inward only, so nothing outside a mask ever shows.
            inset = max(self._choke, 0) + self._feather
            outline = self._choked(self._outline, inset, is_framed=is_framed)
            if self._feather:
                outline = filters.blurred(outline, blur_of(self._feather))
            stencil = filters.matte(np.ceil(covered))
            self._outline = filters.multiplied(outline, stencil)
            self._stencil = stencil if tools.mask and self._has_alpha else None

    def __call__(self, picture: Image) -> Image:
        """Returns the refined picture. `picture` holds only the pixels that the quad shows."""
        filters = self._filters
        if self._stencil is not None:  # What is cut off must not be spread or blurred back in.
            picture = filters.multiplied(picture, self._stencil)
        if self._has_alpha and self._choke:
            fill = picture
            if self._choke < 0:
                fill = filters.blurred(picture, blur_of(2 - 1.5 * self._choke))
            picture = filters.with_alpha(picture, self._choked(picture, self._choke), fill)
        if self._has_alpha and self._feather:
            soft = filters.blurred(picture, blur_of(self._feather))
            picture = filters.with_alpha(picture, soft, soft)
        return picture if self._outline is None else filters.multiplied(picture, self._outline)

    def _choked(self, image: Image, radius: float, *, is_framed: bool = False) -> Image:
        for offsets, share in disc_steps(abs(radius)):
            image = self._filters.extreme(
                image, offsets, share, grows=radius < 0, is_framed=is_framed
            )
        return image


@lru_cache(64)
def disc_steps(radius: float) -> list[tuple[Offsets, float]]:
    """Returns erosions that add up to one by a disc, each with the share of it that is taken.

    A ring adds its radius to any disc that is at least as large, so each step doubles the reach.
    """
    if (whole := int(radius)) < radius:
        return [*disc_steps(whole), (_disc(1), radius - whole)]
    if whole > _WIDEST_DISC:
        return [*disc_steps(whole - whole // 2), (_ring(whole // 2), 1.0)]
    return [(_disc(whole), 1.0)] if whole else []


def _disc(radius: int) -> Offsets:
    """Returns the pixels of a disc. The extra quarter evens out its reach between the axes."""
    span = range(-radius, radius + 1)
    return tuple((x, y) for y in span for x in span if math.hypot(x, y) <= radius + 0.25)


def _ring(radius: int) -> Offsets:
    """Returns a disc's centre, and its furthest pixels in each direction."""
    disc = np.array(_disc(radius))
    # These directions lie between the axes, so that none finds two pixels equally far.
    angles = (np.arange(_RING_TAPS) + 0.5) * 2 * np.pi / _RING_TAPS
    furthest = np.unique((disc @ (np.cos(angles), np.sin(angles))).argmax(axis=0))
    return (0, 0), *((x, y) for x, y in disc[furthest].tolist())


@lru_cache(64)
def blur_of(radius: float) -> Blur:
    """Returns a raised cosine that ends at `radius`. Unlike a Gaussian, it leaves no haze beyond."""
    halvings = max(math.ceil(math.log2(radius / _WIDEST_BLUR)), 0)
    radius /= 2**halvings
    # Each fine sample is shared between its two nearest pixels, so a fraction of a pixel counts.
    fine = np.linspace(-radius, radius, 2 * _FINE_STEPS * math.ceil(radius) + 1)
    taps = np.arange(-math.ceil(radius), math.ceil(radius) + 1)
    weights = np.maximum(1 - np.abs(taps[:, None] - fine), 0) @ (1 + np.cos(np.pi * fine / radius))
    return Blur(halvings, tuple((weights / weights.sum()).tolist()))
