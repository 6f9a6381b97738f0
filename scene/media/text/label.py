"""Settles the size of a text object's quad, and fits its text into it. Lengths are in metres."""

import math
from pathlib import Path
from typing import NamedTuple

from scene.model.geometry.transforms import Triple
from scene.model.schema.text import TextStyle

from .fallback import FontFallback, TextError
from .layout import TextBlock, Typesetter, bisect_least
from .painting import TextDrawing

# These lengths are in ems.
_LONGEST_LINE = 40  # the line length when nothing else sets one
_LONGEST_WORD = 24  # A longer word, such as an address, may be broken.
_BUTTON_PADDING = 0.9, 0.45
_BUTTON_RADIUS = 0.45
_BARE_PADDING = 0.03, 0.03  # This keeps ink off the quad's smoothed edge.
# Breaking a line has to make the letters this much larger to be worth it.
_WRAPPING_GAIN = 1.15
_DARK = 0.1, 0.1, 0.12


class Axis(NamedTuple):
    """The quad along one axis: its length if that is given, and the padding at each end.

    The padding is the sum of a part in metres and a part in ems.
    """

    length: float | None
    metres: float
    ems: float

    def em_for(self, content: float) -> float:
        """Returns the largest font size at which `content` ems fit between the padding."""
        return (
            (self.length - 2 * self.metres) / (content + 2 * self.ems) if self.length else math.inf
        )

    def room(self, em: float) -> float:
        """Returns how many ems fit between the padding at this font size."""
        return (self.length - 2 * self.metres) / em - 2 * self.ems if self.length else math.inf

    def settled(self, content: float, em: float) -> float:
        """Returns the quad's length: the given one, or else what `content` ems need."""
        return self.length or (content + 2 * self.ems) * em + 2 * self.metres


def make_label(
    look: TextStyle, default_width: float, fonts: FontFallback | None = None
) -> TextDrawing:
    """Lays out a text object. Raises TextError or FileError if it cannot be drawn."""
    setter = Typesetter(look.text, fonts or look.font, look.weight, look.align, look.line_height)
    across, down = axes_of(look, default_width)
    block = _block(setter, across, down, look.font_size)
    em = min(across.em_for(block.width), down.em_for(block.height), look.font_size or math.inf)
    size = across.settled(block.width, em), down.settled(block.height, em)
    left = across.metres + across.ems * em
    left += setter.alignment * (size[0] - 2 * left - block.width * em)
    usual = _BUTTON_PADDING if look.fill else (0, 0)
    return TextDrawing(
        block,
        size,
        em,
        (left, (size[1] - block.height * em) / 2),
        look.color or _readable_on(None if look.outline else look.fill),
        look.outline,
        look.outline_width,
        look.fill,
        _BUTTON_RADIUS * em if look.radius is None else look.radius,
        look.padding or (usual[0] * em, usual[1] * em),
        setter.notice,
    )


def make_line(
    text: str,
    font: Path | str | None,
    weight: int,
    colour: Triple,
    size: tuple[int, int],
    largest_em: float | None,
) -> TextDrawing:
    """Lays out one line in the middle of a clip's slot, shrunk to fit. Lengths are in pixels."""
    block = Typesetter(text, font, weight).block(math.inf)
    width, height = size
    em = min(largest_em or math.inf, height / block.height, 0.96 * width / block.width)
    corner = (width - block.width * em) / 2, (height - block.height * em) / 2
    return TextDrawing(block, size, em, corner, colour)


def axes_of(look: TextStyle, default_width: float) -> list[Axis]:
    width, height = look.size or (look.width, look.height)
    if not (width or height or look.font_size):
        width = default_width
    usual = _BUTTON_PADDING if look.fill and look.padding is None else _BARE_PADDING
    outline = look.outline_width if look.outline else 0
    axes = [
        Axis(length, metres, ems + outline)
        for length, metres, ems in zip((width, height), look.padding or (0, 0), usual, strict=True)
    ]
    for axis, name in zip(axes, ("width", "height"), strict=True):
        if axis.length and 2 * axis.metres >= axis.length:
            message = f"{axis.metres:g} m at each end leaves none of the {name} of {axis.length:g} m; make it smaller"
            raise TextError("padding", message)
    return axes


def _block(setter: Typesetter, across: Axis, down: Axis, font_size: float | None) -> TextBlock:
    """Lays out the text at the line length that makes its letters largest within the quad."""
    if not across.length or not (down.length or font_size):
        return setter.block(_LONGEST_LINE)
    whole = setter.longest_line
    largest = min(down.em_for(setter.height(whole)), font_size or math.inf)
    if largest <= across.em_for(whole) * (1 if font_size else _WRAPPING_GAIN):
        return setter.block(whole)
    shortest = max(min(setter.longest_word, _LONGEST_WORD), across.room(largest))
    if font_size and not down.length:
        return setter.block(max(across.room(font_size), 1))

    def em(max_width: float) -> float:
        return min(across.em_for(max_width), down.em_for(setter.height(max_width)))

    # Longer lines mean smaller letters and fewer lines, so the best is where the height first fits.
    best = bisect_least(lambda each: em(each) >= across.em_for(each), shortest, whole)
    best = max(best, max(best / 1.003, shortest), key=em)
    gains = font_size or em(best) > _WRAPPING_GAIN * em(whole)
    return setter.block(best if gains else whole)


def _readable_on(fill: Triple | None) -> Triple:
    """Returns white, or a dark colour if white would be lost on the fill."""
    red, green, blue = (channel**2.2 for channel in fill or (0, 0, 0))
    return _DARK if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.75 else (1, 1, 1)
