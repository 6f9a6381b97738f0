"""Paints a block of text, with its outline and its fill, at any number of pixels."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from PIL import Image

from scene.model.drawing import WHOLE, Part
from scene.model.geometry.transforms import Triple

from . import glyphs
from .faces import UNITS
from .glyphs import Bytes, GlyphTile
from .layout import TextBlock

# Glyphs are placed to a quarter of a pixel, so that a long text draws each only a few times.
_SUBPIXELS = 4
_SMALLEST_EM = 0.25  # pixels


@dataclass(frozen=True, eq=False)
class TextDrawing:
    """The `Drawing` of a block of text. Lengths are in the unit of `size`."""

    block: TextBlock
    size: tuple[float, float]
    em: float
    corner: tuple[float, float]  # the block's top left
    colour: Triple
    outline: Triple | None = None
    outline_width: float = 0.0  # in ems
    fill: Triple | None = None
    radius: float = 0.0
    padding: tuple[float, float] = (0, 0)
    notice: str | None = None

    @property
    def settled(self) -> dict[str, object]:
        lengths = {"font_size": self.em, "padding": self.padding, "radius": self.radius}
        return {"color": self.colour, **lengths}

    def draw(self, pixels: tuple[int, int], part: Part = WHOLE) -> Bytes:
        # Clear pixels have the colour beside them, so that no filter can darken an edge.
        image = _layer(self.fill or self.outline or self.colour, self._fill_mask(pixels, part))
        if self.outline:
            edge = partial(glyphs.outline, width=self.outline_width)
            mask = self._mask(pixels, part, edge, self.outline_width)
            image = Image.alpha_composite(image, _layer(self.outline, mask))
        mask = self._mask(pixels, part, glyphs.coverage, 0)
        if self.fill or self.outline:
            image = Image.alpha_composite(image, _layer(self.colour, mask))
        else:
            image.putalpha(Image.fromarray(mask))
        coloured = cache(partial(glyphs.colours, foreground=self.colour))
        for tile, x, y in self._tiles(pixels, part, 0, in_colour=True):
            _paste(image, coloured(tile), x, y)
        return np.asarray(image)

    def _scale(self, pixels: tuple[int, int], part: Part) -> tuple[float, float]:
        """Returns the pixels per unit of length, across and down."""
        width = self.size[0] * (part.right - part.left)
        height = self.size[1] * (part.bottom - part.top)
        return pixels[0] / width, pixels[1] / height

    def _fill_mask(self, pixels: tuple[int, int], part: Part) -> Bytes:
        """Returns the fill's coverage. Its straight sides are the quad's own edges."""
        mask = np.full(pixels[::-1], 255 if self.fill else 0, np.uint8)
        if not self.fill or not self.radius:
            return mask
        scale = self._scale(pixels, part)
        radius = min(self.radius, min(self.size) / 2)
        beyond = []
        for count, start, side, step in zip(pixels, part[:2], self.size, scale, strict=True):
            places = start * side + (np.arange(count) + 0.5) / step
            beyond.append((np.abs(places - side / 2) - (side / 2 - radius)).astype(np.float32))
        columns, rows = (np.flatnonzero(each > 0) for each in beyond)
        distance = np.hypot(beyond[0][columns], beyond[1][rows, None])
        covered = np.clip((radius - distance) * min(scale) + 0.5, 0, 1)
        mask[np.ix_(rows, columns)] = np.rint(255 * covered)
        return mask

    def _mask(
        self, pixels: tuple[int, int], part: Part, draw: Callable[[GlyphTile], Bytes], reach: float
    ) -> Bytes:
        """Adds up the coverage that `draw` gives each plain glyph, up to `reach` ems around it."""
        mask, drawn = np.zeros(pixels[::-1], np.uint8), cache(draw)
        for tile, x, y in self._tiles(pixels, part, reach, in_colour=False):
            patch = mask[y : y + tile.size[1], x : x + tile.size[0]]
            # Coverage is added, so that joined letters that meet within a pixel leave no seam.
            patch += np.minimum(drawn(tile), 255 - patch)
        return mask

    def _tiles(
        self, pixels: tuple[int, int], part: Part, reach: float, *, in_colour: bool
    ) -> Iterator[tuple[GlyphTile, int, int]]:
        """Yields each glyph's tile, clipped to the picture, with its top left pixel."""
        across, down = self._scale(pixels, part)
        reach += 1 / UNITS  # Ink boxes are rounded.
        em = self.em * across, self.em * down
        if min(em) < _SMALLEST_EM:
            return
        start_x = (self.corner[0] - part.left * self.size[0]) * across
        start_y = (self.corner[1] - part.top * self.size[1]) * down
        for font, number, x, y in self.block.glyphs:
            box = glyphs.ink_box(font, number)
            if not box or glyphs.has_colours(font, number) != in_colour:
                continue
            x = round((start_x + x * em[0]) * _SUBPIXELS) / _SUBPIXELS
            y = round((start_y + y * em[1]) * _SUBPIXELS) / _SUBPIXELS
            left = max(math.floor(x + (box[0] - reach) * em[0]) - 1, 0)
            top = max(math.floor(y + (box[1] - reach) * em[1]) - 1, 0)
            right = min(math.ceil(x + (box[2] + reach) * em[0]) + 1, pixels[0])
            bottom = min(math.ceil(y + (box[3] + reach) * em[1]) + 1, pixels[1])
            if left < right and top < bottom:
                size = right - left, bottom - top
                yield GlyphTile(font, number, em, (x - left, y - top), size), left, top


def _layer(colour: Triple, alpha: Bytes) -> Image.Image:
    layer = Image.new("RGBA", alpha.shape[::-1], tuple(round(255 * each) for each in colour))
    layer.putalpha(Image.fromarray(alpha))
    return layer


def _paste(image: Image.Image, patch: Image.Image, x: int, y: int) -> None:
    """Composites a colour glyph onto the image.

    Pixels that stay clear take the glyph's nearby colour, since a phone's filter will mix them in.
    """
    box = x, y, x + patch.width, y + patch.height
    both = np.array(Image.alpha_composite(image.crop(box), patch))
    if (clear := both[..., 3] == 0).any():
        # Pillow weights by alpha as it shrinks, so these are the colours of what shows.
        nearby = patch.resize((6, 6), Image.Resampling.BILINEAR).convert("RGB").resize(patch.size)
        both[clear, :3] = np.asarray(nearby)[clear]
    image.paste(Image.fromarray(both), box)
