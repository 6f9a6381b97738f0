"""Draws textured planes in perspective, on RGBA pictures. Pixel centres are at halves, as ours are."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats

Pixels = NDArray[Any]
Bounds = tuple[float, float, float, float]  # left, top, right and bottom

_TILES = 5, 9  # Each tile of a surface takes its own level of detail. These span the picture.
_FROM_CENTRES = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
_TO_CENTRES = np.linalg.inv(_FROM_CENTRES)


class Texture:
    """A picture that repeats, with smaller copies for where it is far or seen at a slant.

    The copies shrink each axis by itself, so a floor stays sharp across while it is squashed.
    """

    def __init__(self, rgb: Pixels) -> None:
        self._rgba = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)
        self.size = np.array(rgb.shape[1::-1])
        self.level = lru_cache(64)(self._level)

    def _level(self, across: int, down: int) -> Pixels:
        """Returns the copy that is so many half octaves smaller. Whole ones would show at tiles' edges."""
        if not across and not down:
            return self._rgba
        larger = self.level(max(across - 2, 0), max(down - 2, 0))
        width, height = np.maximum(self.size / 2 ** np.divide((across, down), 2), 2).round()
        return cv2.resize(larger, (int(width), int(height)), interpolation=cv2.INTER_AREA)


class Panel(NamedTuple):
    """A rectangle of a plane. Its coordinates count the repeats of its texture."""

    texture: Texture
    matrix: Floats  # as `plane` makes it
    bounds: Bounds


def plane(corner: Any, across: Any, down: Any) -> Floats:
    """Returns the 4x3 matrix from a plane's (x, y, 1) to the surface's space."""
    return np.vstack([np.column_stack([across, down, corner]), (0, 0, 1)])


def projection(lens: Lens, camera_from_surface: Floats) -> Floats:
    """Returns the 3x4 matrix from the surface's space to pixels, each times its depth."""
    (fx, fy), (x, y) = lens.focal, lens.centre
    return np.asarray(np.array([[fx, 0, -x], [0, -fy, -y], [0, 0, -1]]) @ camera_from_surface[:3])


def warp(source: Pixels, inverse: Floats, size: tuple[int, int], border: int) -> Pixels:
    """Returns a picture of this size. `inverse` takes its pixels to those of the source."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    matrix = _TO_CENTRES @ inverse @ _FROM_CENTRES
    return cv2.warpPerspective(source, matrix, size, flags=flags, borderMode=border)


def draw_sprite(picture: Pixels, sprite: Pixels, homography: Floats, opacity: float = 1) -> None:
    """Lays a premultiplied sprite over the picture. `homography` takes its pixels to the picture's."""
    height, width = sprite.shape[:2]
    if seen := _seen_part(picture, homography, (-1, -1, width + 1, height + 1)):
        drawn = warp(sprite, seen.inverse, seen.pixels.shape[1::-1], cv2.BORDER_CONSTANT)
        drawn = drawn if opacity == 1 else cv2.convertScaleAbs(drawn, alpha=opacity)
        _over(seen.pixels, drawn, cv2.extractChannel(drawn, 3))


def draw_panel(picture: Pixels, panel: Panel, camera: Floats, *, is_first: bool) -> None:
    """Draws a panel with smooth edges. The first has its edges covered by the later ones."""
    if not (seen := _seen_part(picture, camera @ panel.matrix, panel.bounds)):
        return
    drawn = seen.pixels if is_first else np.empty_like(seen.pixels)
    height, width = drawn.shape[:2]
    step_x, step_y = (-(-np.array(picture.shape[1::-1]) // _TILES)).tolist()
    lefts, tops = np.mgrid[:width:step_x, :height:step_y].reshape(2, -1)
    middles = np.column_stack([lefts + step_x / 2, tops + step_y / 2, np.ones(len(tops))])
    places = middles @ seen.inverse.T
    nearness = np.maximum(places[:, 2:], seen.least_nearness)
    places = places[:, :2] / nearness
    # These are the texels that one pixel spans, along each of the texture's axes.
    spans = np.linalg.norm(seen.inverse[:2, :2] - places[..., None] * seen.inverse[2, :2], axis=2)
    levels = np.clip(2 * np.log2(spans / nearness * panel.texture.size) + 0.5, 0, 18).astype(int)
    sources = [panel.texture.level(*level) for level in levels.tolist()]
    inverses = np.tile(seen.inverse, (len(sources), 1, 1))
    inverses[:, :, 2] += np.column_stack([lefts, tops]) @ seen.inverse[:, :2].T
    # OpenCV is several times as fast inside the texture as in its repeats.
    inverses[:, :2] -= (places // 1)[..., None] * inverses[:, 2:]
    inverses[:, :2] *= np.array([each.shape[1::-1] for each in sources])[..., None]
    for left, top, source, inverse in zip(lefts, tops, sources, inverses, strict=True):
        tile = drawn[top : top + step_y, left : left + step_x]
        tile[:] = warp(source, inverse, tile.shape[1::-1], cv2.BORDER_WRAP)
    if not is_first:
        cover: Pixels = np.full((height, width), 255, np.uint8)
        xs, ys = (each[:height, :width] for each in _grid(picture.shape[:2]))
        for a, b, c in (255 * edge / math.hypot(*edge[:2]) for edge in seen.edges):
            cover = cv2.min(cover, cv2.addWeighted(xs, a, ys, b, c + 127.5, dtype=cv2.CV_8U))
        _over(seen.pixels, shaded(drawn, cover), cover)


def shaded(picture: Pixels, grey: Pixels) -> Pixels:
    """Returns a picture's colours multiplied by a grey picture of bytes."""
    return cv2.multiply(picture, cv2.cvtColor(grey, cv2.COLOR_GRAY2RGBA), scale=1 / 255)


def _over(picture: Pixels, premultiplied: Pixels, alpha: Pixels) -> None:
    picture[:] = cv2.add(shaded(picture, cv2.bitwise_not(alpha)), premultiplied)


class _SeenPart(NamedTuple):
    """The box of the picture in which a rectangle shows."""

    pixels: Pixels  # a view of the picture
    inverse: Floats  # from the box's pixels to the rectangle's plane, each over its depth
    edges: list[Floats]  # the lines that cross the picture, each positive on the rectangle's side
    least_nearness: float  # the inverse of its greatest depth


def _seen_part(picture: Pixels, homography: Floats, bounds: Bounds) -> _SeenPart | None:
    """Cuts the picture's outline by a rectangle's four edges, which also drops what is behind the lens."""
    try:
        x, y, nearness = inverse = np.linalg.inv(homography)
    except np.linalg.LinAlgError:  # The plane is seen edge on.
        return None
    (left, top, right, bottom), (height, width) = bounds, picture.shape[:2]
    polygon = np.array([[0, 0, 1], [width, 0, 1], [width, height, 1], [0, height, 1]], float)
    edges = []
    for edge in (
        x - left * nearness,
        y - top * nearness,
        right * nearness - x,
        bottom * nearness - y,
    ):
        sides = (polygon @ edge).tolist()
        if max(sides) <= 0:
            return None
        if min(sides) < 0:
            kept = []
            for at, side in enumerate(sides):
                if (side < 0) != (sides[at - 1] < 0):
                    share = side / (side - sides[at - 1])
                    kept.append(polygon[at] + share * (polygon[at - 1] - polygon[at]))
                kept += [polygon[at]] * (side >= 0)
            polygon = np.array(kept)
            edges.append(edge)
    x0, y0, _ = np.maximum(polygon.min(axis=0) - 1, 0).astype(int)
    x1, y1, _ = (polygon.max(axis=0) + 2).astype(int)
    shift, least = _shift(x0, y0), max(float((polygon @ nearness).min()), 1e-12)
    return _SeenPart(picture[y0:y1, x0:x1], inverse @ shift, [e @ shift for e in edges], least)


def _shift(x: float, y: float) -> Floats:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


@lru_cache(1)
def _grid(shape: tuple[int, int]) -> tuple[Pixels, ...]:
    return np.meshgrid(*(np.arange(side, dtype=np.float32) + 0.5 for side in shape[::-1]))
