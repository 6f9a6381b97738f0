"""A picture that has no pixels of its own, such as text, and is drawn with as many as are needed."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray


class Part(NamedTuple):
    """Of a picture, from 0 to 1, from its top left."""

    left: float
    top: float
    right: float
    bottom: float


WHOLE = Part(0, 0, 1, 1)


class Drawing(Protocol):
    @property
    def size(self) -> tuple[float, float]:
        """In metres."""

    @property
    def settled(self) -> Mapping[str, Any]:
        """What its keys came to, for the editor to show where the scene leaves them out."""

    def draw(self, pixels: tuple[int, int], part: Part = WHOLE) -> NDArray[np.uint8]:
        """Straight RGBA. Any thread may call it."""


def pixels_for(drawing: Drawing, longer_side: int) -> tuple[int, int]:
    across, down = (round(longer_side * side / max(drawing.size)) for side in drawing.size)
    return max(across, 1), max(down, 1)
