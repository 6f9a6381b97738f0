"""Sets a counter's number in figures of one width, so that a text does not jiggle as it counts."""

from functools import lru_cache
from string import digits
from typing import NamedTuple

import uharfbuzz as hb

from .faces import Font

# In a text, these control characters stand for a counter's digits and sign. No scene may have them.
_PLAIN, _MARKS = digits + "-", "".join(map(chr, range(0x10, 0x1B)))
FIGURE_OF = dict(zip(_MARKS, _PLAIN, strict=True))
_MARKED = str.maketrans(_PLAIN, _MARKS)


class Place(NamedTuple):
    """A glyph's position as HarfBuzz gives it, in a font's units."""

    x_offset: float
    y_offset: float
    x_advance: float


def marked(number: int) -> str:
    """Returns a counter's value as the characters that a paragraph sets as figures."""
    return str(number).translate(_MARKED)


def figure(character: str, font: Font, digit_fonts: tuple[Font, ...]) -> tuple[int, Place]:
    """Returns the glyph of a minus in `font` or of a digit in its own, and its place."""
    if character != "-":
        return _digits(digit_fonts)[int(character)]
    number, advance = _shaped(character, font, tabular=False)
    return number, Place(0, 0, advance)


@lru_cache(16)
def _digits(fonts: tuple[Font, ...]) -> list[tuple[int, Place]]:
    """Returns the usual digits if they have one width, and else the tabular ones, centred in the widest."""
    pairs = [*zip(digits, fonts, strict=True)]
    shaped = [_shaped(*each, tabular=False) for each in pairs]
    if len({advance for _, advance in shaped}) > 1:
        shaped = [_shaped(*each, tabular=True) for each in pairs]
    room = max(advance for _, advance in shaped)
    return [(number, Place((room - advance) / 2, 0, room)) for number, advance in shaped]


def _shaped(character: str, font: Font, *, tabular: bool) -> tuple[int, int]:
    """Returns a character's glyph and its advance."""
    buffer = hb.Buffer()
    buffer.add_codepoints([ord(character)])
    buffer.direction, buffer.script, buffer.language = "ltr", "Latn", "und"
    hb.shape(font.hb, buffer, {"tnum": tabular})
    return buffer.glyph_infos[0].codepoint, buffer.glyph_positions[0].x_advance
