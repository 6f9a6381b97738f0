"""Sets a text as a block of lines. Lengths are in ems, from the block's top left corner."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .fallback import FontFallback, TextError
from .glyphs import ink_box
from .shaping import Glyph, Paragraph
from .wrapping import LineWrapper

# Half a capital's height, so that a label sits in the middle of its button.
_BASELINE_BELOW_MIDDLE = 0.355
_ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}


@dataclass(frozen=True)
class TextBlock:
    """A text that has been laid out: its visible glyphs, its size, and the text of each line."""

    glyphs: list[Glyph]
    width: float
    height: float
    lines: list[str]


class Typesetter:
    """Shapes a text once, and lays it out at any width.

    `font` may be the fonts that were chosen for it before. Raises TextError or FileError if the text
    cannot be drawn.
    """

    def __init__(
        self,
        text: str,
        font: FontFallback | Path | str | None = None,
        weight: float = 400,
        align: str = "center",
        line_height: float = 1.25,
    ) -> None:
        fonts = font if isinstance(font, FontFallback) else FontFallback(text, font, weight)
        rows = text.replace("\t", "    ").splitlines()
        paragraphs = [Paragraph(row, fonts) for row in rows]
        fonts.check()
        self.notice = fonts.notice
        self.alignment = _ALIGNMENTS[align]
        self.wrappers = [*map(LineWrapper, paragraphs)]
        self._line_height = line_height

    @property
    def longest_line(self) -> float:
        return max((each.length for each in self.wrappers), default=0)

    @property
    def longest_word(self) -> float:
        return max((each.longest_word for each in self.wrappers), default=0)

    def height(self, max_width: float) -> float:
        """Returns the height of the text when no line is longer than `max_width`."""
        return self._line_height * sum(len(each.lines(max_width)) for each in self.wrappers)

    def block(self, max_width: float) -> TextBlock:
        """Lays out the text. The block holds all the ink, so no accent or swash is cut off."""
        glyphs: list[Glyph] = []
        lines: list[str] = []
        longest = 0.0
        for wrapper in self.wrappers:
            for start, end in wrapper.lines(self._balanced(wrapper, max_width)):
                own, length = wrapper.paragraph.line(start, end)
                x = -self.alignment * length
                y = (len(lines) + 0.5) * self._line_height + _BASELINE_BELOW_MIDDLE
                glyphs += [Glyph(font, number, x + dx, y + dy) for font, number, dx, dy in own]
                hyphen = "-" * (end in wrapper.paragraph.hyphens)
                lines.append("".join(wrapper.paragraph.clusters[start:end]) + hyphen)
                longest = max(longest, length)
        inked = [(each, box) for each in glyphs if (box := ink_box(each.font, each.number))]
        if not inked:
            raise TextError("text", "none of its characters can be seen; write some words")
        left = min(-self.alignment * longest, *(each.x + box[0] for each, box in inked))
        right = max((1 - self.alignment) * longest, *(each.x + box[2] for each, box in inked))
        top = min(0, *(each.y + box[1] for each, box in inked))
        bottom = max(len(lines) * self._line_height, *(each.y + box[3] for each, box in inked))
        moved = [Glyph(font, number, x - left, y - top) for (font, number, x, y), _ in inked]
        return TextBlock(moved, right - left, bottom - top, lines)

    def _balanced(self, wrapper: LineWrapper, max_width: float) -> float:
        """Returns the narrowest width that gives centred text no more lines or hyphens.

        Centred lines look best at about one length, rather than with a word left over.
        """

        def cost(width: float) -> tuple[int, int]:
            lines = wrapper.lines(width)
            return len(lines), sum(end in wrapper.paragraph.hyphens for _, end in lines)

        most = cost(max_width)
        if self.alignment != 0.5 or most[0] == 1 or wrapper.longest_whole_word > max_width:
            return max_width
        return bisect_least(
            lambda tried: cost(tried) <= most, wrapper.longest_whole_word, max_width
        )


def bisect_least(is_enough: Callable[[float], bool], low: float, high: float) -> float:
    """Bisects for the least value that is enough, to a part in 500. Returns `high` if none is."""
    low = max(low, 1e-3)
    while high > 1.002 * low:
        middle = (low * high) ** 0.5
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high
