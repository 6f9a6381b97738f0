"""The pixels of one glyph: its coverage, its outline, or its own colours."""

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


class Stamp(NamedTuple):
    """A patch of pixels, and where a glyph's origin is within it."""

    font: Font
    number: int
    em: tuple[float, float]  # in pixels, across and down
    origin: tuple[float, float]
    size: tuple[int, int]


@lru_cache(8192)
def ink_box(font: Font, number: int) -> Box | None:
    """In ems from its origin, downward. None if it draws nothing."""
    extents = font.hb.get_glyph_extents(number)
    if not extents or not extents.width or not extents.height:
        return None
    left, top = extents.x_bearing / UNITS, -extents.y_bearing / UNITS
    return left, top, left + extents.width / UNITS, top - extents.height / UNITS


def has_colours(font: Font, number: int) -> bool:
    if not font.has_colour:
        return False
    face = font.hb.face
    is_painted = face.glyph_has_color_paint(number) or face.get_glyph_color_layers(number)
    return bool(is_painted or _bitmap(font, number))


def coverage(stamp: Stamp) -> Bytes:
    raster = _aimed(hb.RasterDraw(), stamp)
    raster.draw_glyph(stamp.font.hb, stamp.number)
    return _pixels(raster.render(), stamp, 1)[..., 0]


def outline(stamp: Stamp, width: float) -> Bytes:
    """Covers what is within `width` ems of the glyph, so its corners are round."""
    import cv2  # It takes a while to import.

    # The grid is square even if the pixels are not, and takes in the ink just beyond the patch.
    ems = [side / em for side, em in zip(stamp.size, stamp.em, strict=True)]
    area = math.prod(side + 2 * width for side in ems)
    fineness = 8 if 8 < max(stamp.em) < 24 else 4 if max(stamp.em) < 160 else 2
    em = min(max(stamp.em) * fineness, math.sqrt(_OUTLINE_CELLS / area))
    across, down = (max(round(side * em), 1) for side in ems)
    x, y = across / stamp.size[0], down / stamp.size[1]
    margin = math.ceil(width * em) + 1
    finer = stamp._replace(
        em=(stamp.em[0] * x, stamp.em[1] * y),
        origin=(stamp.origin[0] * x + margin, stamp.origin[1] * y + margin),
        size=(across + 2 * margin, down + 2 * margin),
    )
    clear = (coverage(finer) < 128).view(np.uint8)
    distance = cv2.distanceTransform(clear, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    inside: NDArray[Any] = width * em + 0.5 - distance[margin:-margin, margin:-margin]
    if x < 1:
        inside = cv2.resize(inside, stamp.size, interpolation=cv2.INTER_LINEAR) / x
    covered = cv2.convertScaleAbs(np.clip(inside + 0.5, 0, 1), alpha=255)
    return np.asarray(cv2.resize(covered, stamp.size, interpolation=cv2.INTER_AREA), np.uint8)


def colours(stamp: Stamp, foreground: Triple) -> Image.Image:
    """Straight RGBA."""
    if bitmap := _bitmap(stamp.font, stamp.number):
        return _resampled(bitmap, stamp).convert("RGBA")
    raster = _aimed(hb.RasterPaint(), stamp)
    red, green, blue = (round(255 * channel) for channel in foreground)
    raster.foreground = hb.Color(red, green, blue, 255)
    raster.paint_glyph(stamp.font.hb, stamp.number)
    premultiplied = _pixels(raster.render(), stamp, 4)[..., [2, 1, 0, 3]]
    return Image.frombytes("RGBa", stamp.size, premultiplied.tobytes()).convert("RGBA")


def _aimed(raster: Any, stamp: Stamp) -> Any:
    raster.transform = stamp.em[0] / UNITS, 0, 0, -stamp.em[1] / UNITS, *stamp.origin
    raster.extents = hb.RasterExtents(0, 0, *stamp.size, 0)
    return raster


def _pixels(image: Any, stamp: Stamp, channels: int) -> Bytes:
    width, height = stamp.size
    if image is None:
        return np.zeros((height, width, channels), np.uint8)
    return np.frombuffer(image.buffer, np.uint8).reshape(height, -1, channels)[:, :width]


@lru_cache(256)
def _bitmap(font: Font, number: int) -> Image.Image | None:
    """Premultiplied, from a CBDT or sbix table. HarfBuzz's wheels cannot decode these."""
    if not font.hb.face.has_color_png or not (data := font.hb.get_glyph_color_png(number).data):
        return None
    try:
        return Image.open(io.BytesIO(data), formats=["PNG"]).convert("RGBA").convert("RGBa")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def _resampled(bitmap: Image.Image, stamp: Stamp) -> Image.Image:
    left, top, right, bottom = ink_box(stamp.font, stamp.number) or (0, 0, 1, 1)
    x = bitmap.width / ((right - left) * stamp.em[0])
    y = bitmap.height / ((bottom - top) * stamp.em[1])
    start = -(stamp.origin[0] + left * stamp.em[0]) * x, -(stamp.origin[1] + top * stamp.em[1]) * y
    end = start[0] + stamp.size[0] * x, start[1] + stamp.size[1] * y
    # Cropping beyond its edges adds the clear margin that the patch has.
    around = math.floor(start[0]) - 2, math.floor(start[1]) - 2
    part = bitmap.crop((*around, math.ceil(end[0]) + 2, math.ceil(end[1]) + 2))
    box = start[0] - around[0], start[1] - around[1], end[0] - around[0], end[1] - around[1]
    return part.resize(stamp.size, Image.Resampling.BICUBIC, box)
