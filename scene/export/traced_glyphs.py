"""Turns a glyph into the `GlyphData` of templates/text-painting.js: polygons, or a colour glyph's pixels."""

import json
import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import cv2
import numpy as np
from PIL import Image

from scene.media.text import glyphs
from scene.media.text.faces import UNITS, Font
from scene.media.text.glyphs import Box, Bytes, GlyphTile
from scene.model.geometry.transforms import Triple
from scene.system.cache.results import cached

from .tools import tools

_POLYGON_UNITS = 2048  # in an em, as in text-painting.js
# These are pixels to the em. Bitmap emoji have about as many as the second.
_TRACED_EM, _COLOUR_EM = 512, 112
_TOLERANCE = 0.3  # how far a polygon may be from the curve, in the pixels that are traced
_COLOURS = 255


def glyph_data(font: Font, number: int, outline_width: float, colour: Triple) -> dict[str, Any]:
    """Returns a glyph that has ink. `outline_width` is in ems, and a colour glyph may use `colour`."""
    box = glyphs.ink_box(font, number)
    assert box
    is_coloured = glyphs.has_colours(font, number)

    def make() -> bytes:
        data: dict[str, Any] = {"box": [round(each * UNITS) for each in box]}
        if is_coloured:
            return json.dumps(data | {"picture": _picture(font, number, box, colour)}).encode()
        data["ink"] = _polygons(font, number, box, 0, glyphs.coverage)
        if outline_width:
            edge = partial(glyphs.outline, width=outline_width)
            data["edge"] = _polygons(font, number, box, outline_width, edge)
        return json.dumps(data).encode()

    recipe = tools(), font.recipe, number, colour if is_coloured else outline_width
    return dict(json.loads(cached("glyph", recipe, make)))


def _polygons(
    font: Font, number: int, box: Box, reach: float, draw: Callable[[GlyphTile], Bytes]
) -> str:
    """Traces what `draw` covers. A font's own contours may overlap, and an outline has none."""
    origin = [math.ceil((reach - each) * _TRACED_EM) + 3 for each in box[:2]]
    across, down = (
        start + math.ceil((reach + each) * _TRACED_EM) + 3
        for start, each in zip(origin, box[2:], strict=True)
    )
    tile = GlyphTile(font, number, (_TRACED_EM,) * 2, (origin[0], origin[1]), (across, down))
    covered = cv2.GaussianBlur(draw(tile).astype(np.float32) / 255, (3, 3), 0)
    slopes = np.dstack(np.gradient(covered)[::-1])
    contours, _ = cv2.findContours(
        (covered >= 0.5).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
    )
    numbers, last = [], np.zeros((1, 2), int)
    for contour in contours:
        x, y = contour[:, 0].T
        # A contour runs through the last pixels inside, so each point moves down the slope to one half.
        slope = slopes[y, x]
        steepness = np.maximum(np.square(slope).sum(axis=1), 0.1)
        points = contour[:, 0] + 0.5 - slope * ((covered[y, x] - 0.5) / steepness)[:, None]
        points = cv2.approxPolyDP(points.astype(np.float32), _TOLERANCE, True)[:, 0]
        whole = np.rint((points - origin) * _POLYGON_UNITS / _TRACED_EM).astype(int)
        numbers += [len(whole), *np.diff(whole, axis=0, prepend=last).ravel().tolist()]
        last = whole[-1:]
    return _packed(numbers)


def _picture(font: Font, number: int, box: Box, colour: Triple) -> dict[str, Any]:
    """Returns a colour glyph as a palette, and runs of its entries."""
    left, top, right, bottom = box
    size = math.ceil((right - left) * _COLOUR_EM), math.ceil((bottom - top) * _COLOUR_EM)
    em = size[0] / (right - left), size[1] / (bottom - top)
    image = glyphs.colours(GlyphTile(font, number, em, (-left * em[0], -top * em[1]), size), colour)
    rgba = np.asarray(image).reshape(-1, 4)
    reduced = image.quantize(_COLOURS, Image.Quantize.FASTOCTREE)
    entries = np.where(rgba[:, 3], np.asarray(reduced).ravel() + 1, 0)
    # A phone's filter mixes in the colour of clear pixels, so that is the glyph's mean.
    clear = np.average(rgba[:, :3], axis=0, weights=rgba[:, 3] + 1e-6)
    palette = [*map(round, clear), 0, *(reduced.getpalette("RGBA") or ())]
    starts = np.flatnonzero(np.diff(entries, prepend=-1))
    runs = np.column_stack([entries[starts], np.diff(starts, append=len(entries))])
    return {"size": size, "palette": _packed(palette), "runs": _packed(runs.ravel().tolist())}


def _packed(numbers: Iterable[int]) -> str:
    """Writes whole numbers as the text that `unpacked` reads."""
    codes = []
    for number in numbers:
        value = ~(number << 1) if number < 0 else number << 1
        while value >= 32:
            codes.append(32 | value & 31)
            value >>= 5
        codes.append(value)
    return "".join(chr(63 + code) for code in codes)
