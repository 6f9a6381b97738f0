"""Lays out a text that shows counters, for whatever values they have."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from scene.model.schema.text import TextStyle

from .fallback import FontFallback
from .figures import marked
from .label import make_label
from .painting import TextDrawing


class CountingLabel:
    """A counting label gives the drawing of a text such as `Stamps {stamps}/3` for any count.

    The text's fixed `pieces` have one of the counters in `names` between each two, and `starts` has
    those counters' first values. Its fonts stay open, so a text that can be drawn once can be drawn
    for any value.
    """

    def __init__(
        self,
        look: TextStyle,
        default_width: float,
        pieces: Sequence[str],
        names: Sequence[str],
        starts: Sequence[int],
    ) -> None:
        self._starts = starts
        self.look, self.default_width, self.pieces, self.names = look, default_width, pieces, names
        self.fonts = FontFallback(look.text, look.font, look.weight)
        self._label = lru_cache(4)(self._make)

    def at(self, counters: Mapping[str, int]) -> TextDrawing:
        return self._label(tuple(map(counters.get, self.names, self._starts)))

    def filled(self, values: Sequence[int]) -> str:
        """Returns the text with these numbers in it, as a `Typesetter` takes it."""
        numbers = [*map(marked, values), ""]
        return "".join(piece + number for piece, number in zip(self.pieces, numbers, strict=True))

    def _make(self, values: tuple[int, ...]) -> TextDrawing:
        look = self.look.model_copy(update={"text": self.filled(values)})
        return make_label(look, self.default_width, self.fonts)
