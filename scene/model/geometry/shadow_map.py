"""Lays out the shadow map, which has a tile for the shadows on each ground.

Texels are a power of two in metres, on a grid that is fixed to the ground, so a shadow's pixels do
not change when its tile does. The twin is export/templates/shadow-map.js.
"""

import math
from typing import NamedTuple

import numpy as np

from .transforms import BOX_CORNERS, Floats

LEVELS = 5  # how often the map is halved for its blur, as in shadow_levels.glsl
_CELL = 2**LEVELS
_WIDEST_BLUR = 0.91 * _CELL  # in texels
BLUR_REACH = 3.5  # standard deviations
_MARGIN = 3  # texels
_FADE = 4  # A shadow is half as dark where its caster is this many times as wide as its blur.
_FLAT = 0.02  # What lies on the ground within this share of its width casts nothing.
# A small quad lies on a ground only up to this share of its longer side.
LOW = 0.1
_MOST_RUGS = 4  # as in shadow_patch.frag
_RUG_MARGIN = (
    0.01  # of a patch's longer side. A rug's soft edge would show as a bright line without it.
)


class BlurStep(NamedTuple):
    """One pass of shadow_blur.frag, which reads the target before its own. The first target is the map."""

    level: int
    reach: float  # of its taps, in the map's texels
    own: int | None = None  # the target of the same level on the way down, if this one doubles


BLUR_STEPS = [
    *(BlurStep(level, 0.375 * 2**level) for level in range(1, LEVELS + 1)),
    *(BlurStep(level, 2.0**level, level) for level in range(LEVELS - 1, 0, -1)),
]


class Ground(NamedTuple):
    """A surface that shadows fall on. In its own space it is the XY plane, and +Z is up."""

    anchor: str | None
    matrix: Floats  # from its own space to its anchor's
    light: Floats  # the unit vector toward the light, in its own space
    spread: float  # the blur for each metre from a caster to its shadow
    hair: float  # the height up to which a quad counts as lying on it
    shadows: list[int]  # the numbers of the items
    rugs: tuple[int, ...] = ()  # those of the items that may lie on it, and so take its shadows
    is_painted: bool = False  # whether it is only a part of a picture, which then takes them all

    @property
    def slant(self) -> Floats:
        """The matrix that slides a point along the light to over its shadow, and keeps its height."""
        matrix = np.eye(4)
        matrix[:2, 2] = -self.light[:2] / self.light[2]
        return matrix

    @property
    def blur(self) -> float:
        """The standard deviation of a shadow's blur, for each metre of height."""
        return self.spread / float(self.light[2])


class Extents(NamedTuple):
    """Where each of several casters' shadows lies on a ground, blur included."""

    lows: Floats
    highs: Floats
    tops: Floats  # each caster's greatest height, or 0 if it casts nothing
    sizes: Floats  # each caster's longest side
    lifted: Floats  # rows of low, high and top, for the casters that are only a hair off the ground


class Tile(NamedTuple):
    """The part of a ground that a part of the map holds."""

    corner: Floats  # on the ground, in metres
    texel: float  # in metres


def extents(ground: Ground, boxes: Floats) -> Extents:
    """Measures shadows, given the matrix from the unit box round each caster to the ground."""
    corners = ground.slant @ boxes @ BOX_CORNERS.T
    _, widths, sizes = np.sort(np.linalg.norm(boxes[:, :3, :3], axis=1)).T
    tops = corners[:, 2].max(axis=1)
    reach = BLUR_REACH * ground.blur * tops[:, None]
    lows, highs = corners[:, :2].min(axis=2) - reach, corners[:, :2].max(axis=2) + reach
    casts = (widths > 0) & (tops > np.minimum(_FLAT * widths, ground.hair))
    is_lifted = casts & (corners[:, 2].min(axis=1) > 0) & (tops <= ground.hair)
    return Extents(lows, highs, tops * casts, sizes, np.c_[lows, highs, tops][is_lifted])


def tile_for(low: Floats, high: Floats, blur: float, side: int, finest: float = 0) -> Tile:
    """Returns the finest tile of `side` texels that holds a rectangle and its widest blur."""
    room = side - _CELL - 2 * _MARGIN
    texel = 2.0 ** math.ceil(math.log2(max(max(high - low) / room, blur / _WIDEST_BLUR, finest)))
    return Tile(np.floor((low / texel - _MARGIN) / _CELL) * _CELL * texel, texel)


def texels_to(tile: Tile, high: Floats) -> Floats:
    """Returns how many texels across and up a tile needs to reach a point, in whole cells."""
    return np.asarray(np.ceil(((high - tile.corner) / tile.texel + _MARGIN) / _CELL) * _CELL)


def rectangles(
    tile: Tile, place: Floats, map_size: tuple[int, int], low: Floats, high: Floats
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Returns `u_patch` and `u_tile` for the part of a tile between two points, and its margin."""
    corner, size = low - 2 * tile.texel, high - low + 4 * tile.texel
    in_map = np.array([place + (corner - tile.corner) / tile.texel, size / tile.texel]) / map_size
    return (*corner, *size), tuple(in_map.ravel())


def rug_inputs(
    ground: Ground, boxes: Floats, patch: tuple[float, ...], blur: float = 0
) -> dict[str, tuple[float, ...]]:
    """Returns `u_rugs` and `u_rugHeights` for a `u_patch`, or nothing if no rug lies there now.

    `boxes` are the matrices from the unit box round each rug that shows to the ground, and `blur` is how
    far the camera spreads their edges.
    """
    corner, size = np.reshape(patch, (2, 2))
    middles, halves = boxes[:, :3, 3], np.abs(boxes[:, :3, :3]).sum(axis=2) / 2
    reaches = halves[:, :2] + _RUG_MARGIN * size.max() + blur
    lows, highs = middles[:, :2] - reaches, middles[:, :2] + reaches
    tops = (middles + halves)[:, 2]
    lies = tops <= np.minimum(ground.hair, 2 * LOW * halves[:, :2].max(axis=1))
    lies &= ((lows < corner + size) & (corner < highs)).all(axis=1)
    rows = np.c_[(lows - corner) / size, (highs - corner) / size, tops / size.max()][lies]
    if ground.is_painted:
        rows = np.array([[-1.0, -1, 2, 2, 0]])
    if not len(rows):
        return {}
    # The last rectangle holds all that remain, and is repeated if there are too few.
    last = min(len(rows), _MOST_RUGS) - 1
    rows[last] = *rows[last:, :2].min(axis=0), *rows[last:, 2:].max(axis=0)
    columns = rows[np.minimum(range(_MOST_RUGS), last)].T
    return {"u_rugs": tuple(columns[:4].ravel()), "u_rugHeights": tuple(columns[4])}


def grid_for(count: int, side: int) -> tuple[int, int]:
    """Returns the columns of a square map that holds so many tiles, and the side of each."""
    columns = 1 << math.ceil(math.log2(count) / 2)
    return columns, max(side // columns, 2 * _CELL)


def casting(
    ground: Ground, tile: Tile, place: Floats, map_size: tuple[int, int], size: float
) -> tuple[Floats, tuple[float, float]]:
    """Returns `u_toMap` from the ground's space, and the first half of `u_cast`, for a caster of `size`.

    `place` is the texel of the map at which the tile begins.
    """
    scale = 2 / tile.texel / np.array(map_size)
    matrix = np.diag([*scale, 1 / size, 1])
    matrix[:2, 3] = (place * tile.texel - tile.corner) * scale - 1
    return matrix @ ground.slant, (ground.blur * size / tile.texel, _FADE * ground.blur)
