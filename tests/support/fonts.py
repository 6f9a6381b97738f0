"""Fonts whose glyphs are rectangles, so that every pixel of a text can be worked out."""

import io
import sys
from pathlib import Path

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import newTable
from fontTools.ttLib.tables.sbixGlyph import Glyph as Bitmap
from fontTools.ttLib.tables.sbixStrike import Strike
from fontTools.ttLib.tables.TupleVariation import TupleVariation
from PIL import Image

# Every glyph is an em wide. Its ink is centred on the middle of its line.
INK = 200, 5, 800, 705
RED, BLUE = (255, 0, 0), (0, 0, 255)


def write_font(path, characters="AB", family="Blocks", weight=400, ink=INK, kind="glyf"):
    """Writes a font in which every character is one rectangle.

    `kind` may be cff, variable, colr0, colr1 or sbix. Colour glyphs are red above and blue below.
    """
    left, bottom, right, top = ink
    middle = (bottom + top) // 2
    boxes = {
        ".notdef": (0, 0, 1000, 1000),
        "space": None,
        "block": ink,
        "upper": (left, middle, right, top),
        "lower": (left, bottom, right, middle),
    }
    builder = FontBuilder(1000, isTTF=kind != "cff")
    builder.setupGlyphOrder(list(boxes))
    builder.setupCharacterMap({32: "space", **{ord(each): "block" for each in characters}})
    pens = {n: T2CharStringPen(1000, None) if kind == "cff" else TTGlyphPen(None) for n in boxes}
    for name, box in boxes.items():
        if box:
            pens[name].moveTo(box[:2])
            for point in (box[0], box[3]), box[2:], (box[2], box[1]):
                pens[name].lineTo(point)
            pens[name].closePath()
    if kind == "cff":
        builder.setupCFF(family, {}, {name: pen.getCharString() for name, pen in pens.items()}, {})
    else:
        builder.setupGlyf({name: pen.glyph() for name, pen in pens.items()})
    builder.setupHorizontalMetrics({n: (1000, box[0] if box else 0) for n, box in boxes.items()})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": family, "styleName": "Regular"})
    builder.setupOS2(usWeightClass=weight)
    builder.setupPost()
    if kind == "variable":  # At 900 it is 0.2 em wider.
        builder.setupFvar([("wght", 400, 400, 900, "Weight")], [])
        moves = [(0, 0), (0, 0), (200, 0), (200, 0), *[(0, 0)] * 4]
        builder.setupGvar({"block": [TupleVariation({"wght": (0, 1, 1)}, moves)]})
    elif kind.startswith("colr"):
        layers = [("upper", 0), ("lower", 1)]
        paints = [
            {"Format": 10, "Glyph": name, "Paint": {"Format": 2, "PaletteIndex": at, "Alpha": 1}}
            for name, at in layers
        ]
        builder.setupCOLR({"block": layers if kind == "colr0" else {"Format": 1, "Layers": paints}})
        builder.setupCPAL([[(1, 0, 0, 1), (0, 0, 1, 1)]])
    elif kind == "sbix":
        pixels = np.full(((top - bottom) // 5, (right - left) // 5, 3), BLUE, np.uint8)
        pixels[: len(pixels) // 2] = RED
        Image.fromarray(pixels).save(data := io.BytesIO(), "PNG")
        strike = Strike(ppem=200)
        strike.glyphs["block"] = Bitmap(
            "block", None, left // 5, bottom // 5, "png ", data.getvalue()
        )
        builder.font["sbix"] = newTable("sbix")
        builder.font["sbix"].strikes = {200: strike}
    path.parent.mkdir(exist_ok=True)
    builder.save(path)
    return path


def installed(pattern):
    """Returns a font from the Debian packages that `scripts/bootstrap.py` installs."""
    if sys.platform != "linux":
        pytest.skip("it needs Debian's fonts")
    return next(Path("/usr/share/fonts").rglob(pattern))


def covered(size, boxes):
    """Returns the share of each pixel that these (left, top, right, bottom) rectangles cover."""

    def along(count, low, high):
        return np.clip(
            np.minimum(np.arange(count) + 1, high) - np.maximum(np.arange(count), low), 0, 1
        )

    return sum(np.outer(along(size[1], t, b), along(size[0], x, r)) for x, t, r, b in boxes)


def bounds(mask):
    """Returns the left, top, right and bottom of what is set in the mask."""
    rows, columns = np.nonzero(mask)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
