"""Rasterises one glyph: its coverage, its outline, or its own colours."""

import io
import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import uharfbuzz as hb
from numpy.typing import NDArray
from PIL import Image

from scene.model.geometry.transforms import Triple

from .faces import UNITS, Font

Bytes = NDArray[np.uint8]
Box = tuple[float, float, float, float]  # left, top, right and bottom

# An outline is measured on a finer grid, of at most this many cells.
_OUTLINE_CELLS = 6e6


class GlyphTile(NamedTuple):
    """A rectangle of pixels in which to draw a glyph, with the glyph's scale and origin in it."""

    font: Font
    number: int
    em: tuple[float, float]  # in pixels, across and down
    origin: tuple[float, float]
    size: tuple[int, int]


@lru_cache(8192)
def ink_box(font: Font, number: int) -> Box | None:
    """Returns a glyph's bounds in ems from its origin, with y down, or None if it draws nothing."""
    extents = font.hb.get_glyph_extents(number)
    if not extents or not extents.width or not extents.height:
        return None
    left, top = extents.x_bearing / UNITS, -extents.y_bearing / UNITS
    return left, top, left + extents.width / UNITS, top - extents.height / UNITS


def has_colours(font: Font, number: int) -> bool:
    """Tells whether a glyph has colours of its own, as an emoji does."""
    if not font.has_colour:
        return False
    face = font.hb.face
    is_painted = face.glyph_has_color_paint(number) or face.get_glyph_color_layers(number)
    return bool(is_painted or _bitmap(font, number))


def coverage(tile: GlyphTile) -> Bytes:
    """Returns how much of each pixel the glyph covers, from 0 to 255."""
    raster = _configured(hb.RasterDraw(), tile)
    raster.draw_glyph(tile.font.hb, tile.number)
    return _pixels(raster.render(), tile, 1)[..., 0]


def outline(tile: GlyphTile, width: float) -> Bytes:
    """Returns the coverage of all that is within `width` ems of the glyph, so corners are round."""
    import cv2  # OpenCV takes a while to import.

    # The grid is square even if the pixels are not, and takes in the ink just beyond the tile.
    ems = [side / em for side, em in zip(tile.size, tile.em, strict=True)]
    area = math.prod(side + 2 * width for side in ems)
    oversampling = 8 if 8 < max(tile.em) < 24 else 4 if max(tile.em) < 160 else 2
    em = min(max(tile.em) * oversampling, math.sqrt(_OUTLINE_CELLS / area))
    across, down = (max(round(side * em), 1) for side in ems)
    x, y = across / tile.size[0], down / tile.size[1]
    margin = math.ceil(width * em) + 1
    finer = tile._replace(
        em=(tile.em[0] * x, tile.em[1] * y),
        origin=(tile.origin[0] * x + margin, tile.origin[1] * y + margin),
        size=(across + 2 * margin, down + 2 * margin),
    )
    clear = (coverage(finer) < 128).view(np.uint8)
    distance = cv2.distanceTransform(clear, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    inside: NDArray[Any] = width * em + 0.5 - distance[margin:-margin, margin:-margin]
    if x < 1:
        inside = cv2.resize(inside, tile.size, interpolation=cv2.INTER_LINEAR) / x
    covered = cv2.convertScaleAbs(np.clip(inside + 0.5, 0, 1), alpha=255)
    return np.asarray(cv2.resize(covered, tile.size, interpolation=cv2.INTER_AREA), np.uint8)


def colours(tile: GlyphTile, foreground: Triple) -> Image.Image:
    """Draws a colour glyph as straight RGBA."""
    if bitmap := _bitmap(tile.font, tile.number):
        return _resampled(bitmap, tile).convert("RGBA")
    raster = _configured(hb.RasterPaint(), tile)
    red, green, blue = (round(255 * channel) for channel in foreground)
    raster.foreground = hb.Color(red, green, blue, 255)
    raster.paint_glyph(tile.font.hb, tile.number)
    premultiplied = _pixels(raster.render(), tile, 4)[..., [2, 1, 0, 3]]
    return Image.frombytes("RGBa", tile.size, premultiplied.tobytes()).convert("RGBA")


def _configured(raster: Any, tile: GlyphTile) -> Any:
    raster.transform = tile.em[0] / UNITS, 0, 0, -tile.em[1] / UNITS, *tile.origin
    raster.extents = hb.RasterExtents(0, 0, *tile.size, 0)
    return raster


def _pixels(image: Any, tile: GlyphTile, channels: int) -> Bytes:
    width, height = tile.size
    if image is None:
        return np.zeros((height, width, channels), np.uint8)
    return np.frombuffer(image.buffer, np.uint8).reshape(height, -1, channels)[:, :width]


@lru_cache(256)
def _bitmap(font: Font, number: int) -> Image.Image | None:
    """Returns a glyph's PNG from a CBDT or sbix table as a premultiplied image, if it has one.

    Pillow decodes it, because HarfBuzz's wheels cannot.
    """
    if not font.hb.face.has_color_png or not (data := font.hb.get_glyph_color_png(number).data):
        return None
    try:
        return Image.open(io.BytesIO(data), formats=["PNG"]).convert("RGBA").convert("RGBa")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def _resampled(bitmap: Image.Image, tile: GlyphTile) -> Image.Image:
    left, top, right, bottom = ink_box(tile.font, tile.number) or (0, 0, 1, 1)
    x = bitmap.width / ((right - left) * tile.em[0])
    y = bitmap.height / ((bottom - top) * tile.em[1])
    start = -(tile.origin[0] + left * tile.em[0]) * x, -(tile.origin[1] + top * tile.em[1]) * y
    end = start[0] + tile.size[0] * x, start[1] + tile.size[1] * y
    # Cropping beyond the bitmap's edges adds the clear margin that the tile has.
    around = math.floor(start[0]) - 2, math.floor(start[1]) - 2
    part = bitmap.crop((*around, math.ceil(end[0]) + 2, math.ceil(end[1]) + 2))
    box = start[0] - around[0], start[1] - around[1], end[0] - around[0], end[1] - around[1]
    return part.resize(tile.size, Image.Resampling.BICUBIC, box)
