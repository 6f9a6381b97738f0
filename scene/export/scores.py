"""Writes the texts that show counters as data, which a phone lays out and paints for any value."""

from collections.abc import Iterable, Iterator
from typing import Any

from scene.media.text.counting import CountingLabel
from scene.media.text.faces import UNITS
from scene.media.text.figures import marked
from scene.media.text.glyphs import ink_box
from scene.media.text.label import axes_of
from scene.media.text.layout import Typesetter
from scene.media.text.shaping import Glyph
from scene.media.text.wrapping import LineWrapper
from scene.model.drawing import Counting

from .traced_glyphs import glyph_data


class Scores:
    """Collects an export's texts that show counters, and the glyphs that those share.

    Each text is a `ScoreData` of templates/text-layout.js.
    """

    def __init__(self) -> None:
        self.texts: list[dict[str, Any]] = []
        self.glyphs: list[dict[str, Any]] = []
        self._text_numbers: dict[object, int] = {}
        self._numbers: dict[object, int] = {}  # of the glyphs

    def add(self, label: Counting, pixels: tuple[int, int]) -> int:
        """Returns the number of a text whose picture needs so many pixels at first, and adds it if it is new."""
        assert isinstance(label, CountingLabel)
        if (label, pixels) not in self._text_numbers:
            self._text_numbers[label, pixels] = len(self.texts)
            self.texts.append(self._text(label) | {"pixels": pixels})
        return self._text_numbers[label, pixels]

    def _text(self, label: CountingLabel) -> dict[str, Any]:
        look, first = label.look, label.at({})
        setter = Typesetter(label.filled([-1] * len(label.names)), label.fonts, align=look.align)
        [digits] = Typesetter(marked(1234567890), label.fonts).wrappers
        figures = [self._cell(label, *each) for each in _clusters(digits)]
        names = iter(label.names)
        colours = first.fill, first.outline, first.colour
        return {
            "counters": [*dict.fromkeys(label.names)],
            "paragraphs": [[*self._cells(label, each, names)] for each in setter.wrappers],
            "digits": [figures[-1], *figures[:-1]],
            "axes": axes_of(look, label.default_width),
            "alignment": setter.alignment,
            "lineHeight": look.line_height,
            "fontSize": look.font_size,
            "radius": look.radius,
            "colours": [each and [round(255 * part) for part in each] for each in colours],
            "size": first.size,
        }

    def _cells(
        self, label: CountingLabel, wrapper: LineWrapper, names: Iterator[str]
    ) -> Iterator[dict[str, Any]]:
        """Yields the cells of a paragraph in which each counter is -1."""
        paragraph, openings = wrapper.paragraph, {start for start, _ in wrapper.words}
        signs = {*[*paragraph.figures][::2]}
        for at, (glyphs, width, level) in enumerate(_clusters(wrapper)):
            if at - 1 in signs:
                continue
            cell = self._cell(label, glyphs, width, level)
            if hyphen := paragraph.hyphens.get(at):
                cell["hyphen"] = self._cell(label, hyphen[:1], hyphen[1], level)
            marks = {
                "isSpace": paragraph.clusters[at].isspace(),
                "opens": at in openings,
                "mayCut": wrapper.may_cut(at),
                "counter": at in signs and next(names),
            }
            yield cell | {key: value for key, value in marks.items() if value}

    def _cell(
        self, label: CountingLabel, glyphs: Iterable[Glyph], width: float, level: int
    ) -> dict[str, Any]:
        inked = [
            [self._number(label, each), round(each.x * UNITS), round(each.y * UNITS)]
            for each in glyphs
            if ink_box(each.font, each.number)
        ]
        cell = {"width": round(width * UNITS, 3), "glyphs": inked, "level": level}
        return {key: value for key, value in cell.items() if value or key == "width"}

    def _number(self, label: CountingLabel, glyph: Glyph) -> int:
        """Returns a glyph's number among `glyphs`, to which it is added if it is new."""
        look, colour = label.look, label.at({}).colour
        outline_width = look.outline_width if look.outline else 0
        key = glyph.font.recipe, glyph.number, outline_width, glyph.font.has_colour and colour
        if key not in self._numbers:
            self._numbers[key] = len(self.glyphs)
            self.glyphs.append(glyph_data(glyph.font, glyph.number, outline_width, colour))
        return self._numbers[key]


def _clusters(wrapper: LineWrapper) -> Iterator[tuple[list[Glyph], float, int]]:
    """Yields the glyphs, the width and the embedding level of each cluster of a paragraph."""
    edges = wrapper.paragraph.edges
    for at, (glyphs, level) in enumerate(wrapper.paragraph.by_cluster()):
        yield glyphs, edges[at + 1] - edges[at], level
