"""Breaks a paragraph into lines, where Unicode's line breaking rules allow. Lengths are in ems."""

from functools import cached_property
from itertools import accumulate, pairwise
from unicodedata import category

from icu4py.breakers import LineBreaker

from .shaping import Paragraph

Span = tuple[int, int]  # a start and an end, counted in clusters
_SLACK = 1e-6
_JOINERS = ("\u2060", "\ufeff")


class LineWrapper:
    """Wraps one paragraph at any width."""

    def __init__(self, paragraph: Paragraph) -> None:
        self.paragraph = paragraph
        self.length = self._length(0, len(paragraph.clusters))

    @cached_property
    def longest_word(self) -> float:
        """The length of the longest part that no line break or soft hyphen divides."""
        return max((self._length(*word) for word in self.words), default=0)

    @cached_property
    def longest_whole_word(self) -> float:
        ends = [end for _, end in self.words if end not in self.paragraph.hyphens]
        return max((self._length(*word) for word in pairwise([0, *ends])), default=0)

    def lines(self, max_width: float) -> list[Span]:
        """Returns the lines, each as full as it can be. A word longer than a line is broken."""
        count = len(self.paragraph.clusters)
        if self.length <= max_width + _SLACK:
            return [(0, self._trimmed(0, count))]
        starts = [0]
        for start, end in self.words:
            if self._length(starts[-1], end) <= max_width + _SLACK:
                continue
            if self._trimmed(starts[-1], start) > starts[-1]:
                starts.append(start)
            if self._length(starts[-1], end) > max_width + _SLACK:
                self._break_word(starts, start, self._trimmed(start, end), max_width)
        return [(start, self._trimmed(start, end)) for start, end in pairwise([*starts, count])]

    def may_cut(self, at: int) -> bool:
        """Says whether a long word may be broken before a cluster.

        A break comes only before a letter, so that punctuation stays with what it closes.
        """
        before, own = self.paragraph.clusters[at - 1], self.paragraph.clusters[at]
        return (
            own[0].isalnum() and category(before[0]) not in ("Ps", "Pi") and before not in _JOINERS
        )

    def _break_word(self, starts: list[int], start: int, end: int, max_width: float) -> None:
        """Breaks a long word, and appends where its lines begin to `starts`."""
        breaks = [*filter(self.may_cut, range(start + 1, end))]
        if end - start > 8 * (len(breaks) + 1):  # A row of dots or the like may break anywhere.
            breaks = list(range(start + 1, end))
        for cut, following in pairwise([*breaks, end]):
            if self._length(starts[-1], following) > max_width + _SLACK:
                starts.append(cut)

    @cached_property
    def words(self) -> list[Span]:
        allowed = set(accumulate(map(len, LineBreaker(self.paragraph.text, "en"))))
        ends = [at for at, offset in enumerate(self.paragraph.offsets) if at and offset in allowed]
        return list(pairwise([0, *sorted({*ends, *self.paragraph.hyphens})]))

    def _trimmed(self, start: int, end: int) -> int:
        """Returns `end`, moved back over any trailing spaces."""
        while end > start and self.paragraph.clusters[end - 1].isspace():
            end -= 1
        return end

    def _length(self, start: int, end: int) -> float:
        """Returns the length of these clusters as a line, with the hyphen that may end it."""
        edges, (_, hyphen) = self.paragraph.edges, self.paragraph.hyphens.get(end, (None, 0))
        return edges[self._trimmed(start, end)] - edges[start] + hyphen
