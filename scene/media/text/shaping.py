"""Turns a paragraph, or a line of it, into placed glyphs. Lengths are in ems."""

from bisect import bisect
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import numpy as np
import uharfbuzz as hb
from icu4py.breakers import CharacterBreaker

from .accents import stack
from .direction import embedding_levels, visual_order
from .faces import UNITS, Font
from .fallback import ALPHABETS, FontFallback, has, script_of
from .figures import FIGURE_OF, Place, figure, marked

_SOFT_HYPHEN = "\xad"
_HYPHENS = ("\u2010", "\u2011")  # Many fonts have only the keyboard's.
_MINUS = marked(-1)[0]
_UNSEEN = 0x2060  # a word joiner, which HarfBuzz drops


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
    """A text with no line breaks, split into clusters that each have a font and a direction.

    Soft hyphens are taken out of `text`, so that letters kern and join across them. A counter's
    minus is a digit there, so that it wraps and runs with its number.
    """

    def __init__(self, text: str, fonts: FontFallback) -> None:
        syllables = text.split(_SOFT_HYPHEN)
        typed = list(CharacterBreaker("".join(syllables), "en"))
        self.clusters = [FIGURE_OF.get(each, each) if each != _MINUS else "0" for each in typed]
        self.text = "".join(self.clusters)
        # These are the glyph and the place of each digit and sign of a counter, by its cluster.
        self.figures: dict[int, tuple[int, Place]] = {}
        self.offsets = [0, *accumulate(map(len, self.clusters))]
        self._codes = [*map(ord, self.text)]
        self._marks: dict[int, list[tuple[int, float, float]]] = {}  # by their letter's offset
        levels = embedding_levels(self.clusters)
        scripts = [script_of(cluster[0]) for cluster in self.clusters]
        script, font = next(filter(None, scripts), ""), None
        self._styles: list[tuple[Font, str, int]] = []
        for own, members in groupby(range(len(scripts)), scripts.__getitem__):
            places, script = list(members), own or script
            word = [self.clusters[at] for at in places]
            whole = fonts.choose_for_word(word, script) if own in ALPHABETS else None
            for at, cluster in zip(places, word, strict=True):
                if is_plain := cluster in _HYPHENS and not has(fonts.first, cluster):
                    self._codes[self.offsets[at]] = ord("-")
                if character := FIGURE_OF.get(typed[at]):
                    font = fonts.choose(character, script if character == "-" else "", font)
                    self.figures[at] = figure(character, font, fonts.digit_fonts)
                else:
                    font = whole or fonts.choose("-" if is_plain else cluster, script, font)
                self._styles.append((font, script, levels[at]))
                if own in ALPHABETS and not cluster.isascii():
                    self._stack_accents(at, font)
        # These are the hyphen's glyph and width, by the cluster that a soft hyphen comes before.
        self.hyphens: dict[int, tuple[Glyph, float]] = {}
        soft = set(accumulate(map(len, syllables[:-1])))
        for at in range(1, len(self.clusters)) if soft else ():
            pair = self.clusters[at - 1][0], self.clusters[at][0]
            if self.offsets[at] in soft and all(each.isalnum() for each in pair):
                font, script, _ = self._styles[at - 1]
                font = font if has(font, "-") else fonts.choose("-", script, None)
                number = font.hb.get_nominal_glyph(ord("-"))
                width = font.hb.get_glyph_h_advance(number) / UNITS
                self.hyphens[at] = Glyph(font, number, 0, 0), width

    @cached_property
    def edges(self) -> list[float]:
        """The paragraph's length up to the start of each cluster, and then its whole length.

        The letters of a ligature share its width, since a line may break between them.
        """
        advances = {0: 0.0, len(self.text): 0.0}
        for run in self._runs(0, len(self.clusters)):
            advances.setdefault(self.offsets[run.start], 0)
            for _, offset, place in self._shaped(run, 0, len(self.clusters)):
                advances[offset] = advances.get(offset, 0) + place.x_advance / UNITS
        starts = sorted(advances)
        sums = [0.0, *accumulate(advances[each] for each in starts[:-1])]
        return list(np.interp(self.offsets, starts, sums).tolist())

    def line(self, start: int, end: int) -> tuple[list[Glyph], float]:
        """Shapes these clusters as one line, and returns its glyphs and its length."""
        runs, glyphs, pen = self._runs(start, end), [], 0.0
        for at in visual_order([run.level for run in runs]):
            is_rtl = runs[at].level % 2
            hyphen, width = self.hyphens.get(runs[at].end if at == len(runs) - 1 else 0, (None, 0))
            if hyphen and is_rtl:
                glyphs.append(hyphen._replace(x=pen))
                pen += width
            placed, pen = self._placed(runs[at], start, end, pen)
            glyphs += [glyph for _, glyph in placed]
            if hyphen and not is_rtl:
                glyphs.append(hyphen._replace(x=pen))
                pen += width
        return glyphs, pen

    def by_cluster(self) -> list[tuple[list[Glyph], int]]:
        """Returns each cluster's glyphs, placed from its own left edge, and its embedding level."""
        count, edges = len(self.clusters), self.edges
        found: list[tuple[list[Glyph], int]] = [([], level) for _, _, level in self._styles]
        for run in self._runs(0, count):
            for offset, glyph in self._placed(run, 0, count, 0)[0]:
                at = bisect(self.offsets, offset) - 1
                is_rtl = run.level % 2
                left = edges[run.end] - edges[at + 1] if is_rtl else edges[at] - edges[run.start]
                found[at][0].append(glyph._replace(x=glyph.x - left))
        return found

    def _placed(
        self, run: _Run, line_start: int, line_end: int, pen: float
    ) -> tuple[list[tuple[int, Glyph]], float]:
        """Places a run's glyphs along a line, starting `pen` ems from its left edge.

        Returns a pair of a character's offset and a glyph for each, and where the run ends.
        """
        font, glyphs = self._styles[run.start][0], []
        for number, offset, place in self._shaped(run, line_start, line_end):
            x, y = pen + place.x_offset / UNITS, -place.y_offset / UNITS
            if number:  # Glyph 0 is the empty box.
                glyphs.append((offset, Glyph(font, number, x, y)))
            for mark, across, down in self._marks.get(offset, ()):
                glyphs.append((offset, Glyph(font, mark, x + across, y + down)))
            pen += place.x_advance / UNITS
        return glyphs, pen

    def _stack_accents(self, at: int, font: Font) -> None:
        """Leaves only the letter of a cluster to be shaped, if its accents have to be placed here."""
        if found := stack(font, self.clusters[at]):
            start, end = self.offsets[at : at + 2]
            self._codes[start:end] = [ord(found.base), *[_UNSEEN] * (end - start - 1)]
            self._marks[start] = found.marks

    def _runs(self, start: int, end: int) -> list[_Run]:
        runs = []
        kinds = ((self._styles[at], at in self.figures) for at in range(start, end))
        for ((_, _, level), _), members in groupby(kinds):
            runs.append(_Run(start, start := start + len(list(members)), level))
        return runs

    def _shaped(self, run: _Run, line_start: int, line_end: int) -> list[tuple[int, int, Any]]:
        """Shapes a run. Letters join across runs, but not across lines.

        Returns each glyph's number, its first character's offset in the text, and its position.
        """
        font, script, level = self._styles[run.start]
        if run.start in self.figures:
            places = range(run.start, run.end)[:: -1 if level % 2 else 1]
            return [(self.figures[at][0], self.offsets[at], self.figures[at][1]) for at in places]
        start, end = self.offsets[run.start], self.offsets[run.end]
        # HarfBuzz looks at five characters on either side.
        low, high = max(self.offsets[line_start], start - 5), min(self.offsets[line_end], end + 5)
        buffer = hb.Buffer()
        buffer.add_codepoints(self._codes[low:high], start - low, end - start)
        buffer.direction = "rtl" if level % 2 else "ltr"
        buffer.script = script or "Zyyy"
        buffer.language = "und"  # The machine's locale would otherwise change the picture.
        buffer.flags = hb.BufferFlags.REMOVE_DEFAULT_IGNORABLES
        # A letter with stacked accents must keep a glyph of its own.
        apart = [(at - low, at - low + 1, 0) for at in range(start, end) if at in self._marks]
        hb.shape(font.hb, buffer, {"liga": apart} if apart else None)
        shaped = zip(buffer.glyph_infos or (), buffer.glyph_positions or (), strict=True)
        return [(info.codepoint, info.cluster + low, place) for info, place in shaped]
