"""A picture that has no pixels of its own, such as text, and is drawn with as many as are needed."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray


class Part(NamedTuple):
    """A rectangle within a picture, from 0 to 1 from its top left."""

    left: float
    top: float
    right: float
    bottom: float


WHOLE = Part(0, 0, 1, 1)


class Drawing(Protocol):
    """A vector picture, which is rasterised for its size on screen."""

    @property
    def size(self) -> tuple[float, float]:
        """The width and height in metres."""

    @property
    def settled(self) -> Mapping[str, Any]:
        """The values that its keys took, which the editor shows where the scene leaves them out."""

    def draw(self, pixels: tuple[int, int], part: Part = WHOLE) -> NDArray[np.uint8]:
        """Paints that part with so many pixels, as straight RGBA. Any thread may call it."""


class Counting(Protocol):
    """A text that shows counters."""

    def at(self, counters: Mapping[str, int]) -> Drawing:
        """Returns its drawing for these values, which is the same object while its own stay.

        A counter that is left out has its first value.
        """


def pixels_for(drawing: Drawing, longer_side: int) -> tuple[int, int]:
    """Returns the drawing's size in pixels, given the length of its longer side."""
    across, down = (round(longer_side * side / max(drawing.size)) for side in drawing.size)
    return max(across, 1), max(down, 1)
