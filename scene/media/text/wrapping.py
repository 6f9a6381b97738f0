"""Breaks a paragraph into lines, where Unicode's line breaking rules allow. Lengths are in ems."""

from functools import cached_property
from itertools import accumulate, pairwise
from unicodedata import category

from icu4py.breakers import LineBreaker

from .shaping import Paragraph

Span = tuple[int, int]  # of clusters
_SLACK = 1e-6


class Wrapper:
    def __init__(self, paragraph: Paragraph) -> None:
        self.paragraph = paragraph
        self.length = self._length(0, len(paragraph.clusters))

    @cached_property
    def longest_word(self) -> float:
        return max((self._length(*word) for word in self._words), default=0)

    def lines(self, measure: float) -> list[Span]:
        """Each as full as it can be. A word that is longer than a line is cut."""
        count = len(self.paragraph.clusters)
        if self.length <= measure + _SLACK:
            return [(0, self._trimmed(0, count))]
        starts = [0]
        for start, end in self._words:
            if self._length(starts[-1], end) <= measure + _SLACK:
                continue
            if self._trimmed(starts[-1], start) > starts[-1]:
                starts.append(start)
            if self._length(starts[-1], end) > measure + _SLACK:
                self._cut(starts, start, self._trimmed(start, end), measure)
        return [(start, self._trimmed(start, end)) for start, end in pairwise([*starts, count])]

    def _cut(self, starts: list[int], start: int, end: int, measure: float) -> None:
        """Only before a letter, so that punctuation stays with what it closes."""
        edges, clusters = self.paragraph.edges, self.paragraph.clusters
        cuts = [
            at
            for at in range(start + 1, end)
            if clusters[at][0].isalnum() and category(clusters[at - 1][0]) not in ("Ps", "Pi")
        ]
        if end - start > 8 * (len(cuts) + 1):  # A row of dots or the like.
            cuts = list(range(start + 1, end))
        for cut, following in pairwise([*cuts, end]):
            if edges[following] - edges[starts[-1]] > measure + _SLACK:
                starts.append(cut)

    @cached_property
    def _words(self) -> list[Span]:
        allowed = set(accumulate(map(len, LineBreaker(self.paragraph.text, "en"))))
        ends = [at for at, offset in enumerate(self.paragraph.offsets) if at and offset in allowed]
        return list(pairwise([0, *ends]))

    def _trimmed(self, start: int, end: int) -> int:
        while end > start and self.paragraph.clusters[end - 1].isspace():
            end -= 1
        return end

    def _length(self, start: int, end: int) -> float:
        return self.paragraph.edges[self._trimmed(start, end)] - self.paragraph.edges[start]
