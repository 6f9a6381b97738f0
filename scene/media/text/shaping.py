"""Turns a paragraph, or a line of it, into placed glyphs. Lengths are in ems."""

from functools import cached_property
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import uharfbuzz as hb
from icu4py.breakers import CharacterBreaker

from .direction import embedding_levels, visual_order
from .faces import UNITS, Font
from .fallback import FontFallback, script_of


class Glyph(NamedTuple):
    """A glyph of a font, and the place of its origin."""

    font: Font
    number: int
    x: float
    y: float  # the baseline, measured downward


class _Run(NamedTuple):
    """A run of clusters with one font, script and direction."""

    start: int
    end: int
    level: int


class Paragraph:
    """A text with no line breaks, split into clusters that each have a font and a direction."""

    def __init__(self, text: str, fonts: FontFallback) -> None:
        self.text = text
        self.clusters = list(CharacterBreaker(text, "en"))
        self.offsets = [0, *accumulate(map(len, self.clusters))]
        self._codes = [*map(ord, text)]
        levels = embedding_levels(self.clusters)
        scripts = [script_of(cluster[0]) for cluster in self.clusters]
        script, font = next(filter(None, scripts), ""), None
        self._styles: list[tuple[Font, str, int]] = []
        for cluster, own, level in zip(self.clusters, scripts, levels, strict=True):
            script = own or script
            font = fonts.choose(cluster, script, font)
            self._styles.append((font, script, level))

    @cached_property
    def edges(self) -> list[float]:
        """The paragraph's length up to the start of each cluster, and then its whole length."""
        advances = [0.0] * len(self.text)
        for run in self._runs(0, len(self.clusters)):
            for _, offset, place in self._shaped(run, 0, len(self.clusters)):
                advances[offset] += place.x_advance / UNITS
        sums = [0.0, *accumulate(advances)]
        return [sums[offset] for offset in self.offsets]

    def line(self, start: int, end: int) -> tuple[list[Glyph], float]:
        """Shapes these clusters as one line, and returns its glyphs and its length."""
        runs, glyphs, pen = self._runs(start, end), [], 0
        for at in visual_order([run.level for run in runs]):
            font = self._styles[runs[at].start][0]
            for number, _, place in self._shaped(runs[at], start, end):
                x, y = (pen + place.x_offset) / UNITS, -place.y_offset / UNITS
                if number:  # Glyph 0 is the empty box.
                    glyphs.append(Glyph(font, number, x, y))
                pen += place.x_advance
        return glyphs, pen / UNITS

    def _runs(self, start: int, end: int) -> list[_Run]:
        runs = []
        for (_, _, level), members in groupby(self._styles[start:end]):
            runs.append(_Run(start, start := start + len(list(members)), level))
        return runs

    def _shaped(self, run: _Run, line_start: int, line_end: int) -> list[tuple[int, int, Any]]:
        """Shapes a run. Letters join across runs, but not across lines.

        Returns each glyph's number, its first character's offset in the text, and its position.
        """
        font, script, level = self._styles[run.start]
        start, end = self.offsets[run.start], self.offsets[run.end]
        # HarfBuzz looks at five characters on either side.
        low, high = max(self.offsets[line_start], start - 5), min(self.offsets[line_end], end + 5)
        buffer = hb.Buffer()
        buffer.add_codepoints(self._codes[low:high], start - low, end - start)
        buffer.direction = "rtl" if level % 2 else "ltr"
        buffer.script = script or "Zyyy"
        buffer.language = "und"  # The machine's locale would otherwise change the picture.
        buffer.flags = hb.BufferFlags.REMOVE_DEFAULT_IGNORABLES
        hb.shape(font.hb, buffer)
        shaped = zip(buffer.glyph_infos or (), buffer.glyph_positions or (), strict=True)
        return [(info.codepoint, info.cluster + low, place) for info, place in shaped]
