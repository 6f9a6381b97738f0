"""Which part of its picture a quad shows, and how round its corners are."""

from typing import Any, NamedTuple

import numpy as np

from .alpha_layout import Rect

Size = tuple[float, float]


class Framing(NamedTuple):
    window: Rect = Rect(0, 0, 1, 1)  # in shares of the picture, from its top left
    corner: Size = (0, 0)  # the radius, in shares of the quad's width and height

    def in_picture(self, u: Any, v: Any) -> tuple[Any, Any]:
        """Of places on the quad."""
        x, y, width, height = self.window
        return x + u * width, y + v * height

    def covers(self, u: Any, v: Any) -> Any:
        """`cornerReach` in `alpha.glsl` is the twin."""
        across, down = (
            np.maximum(1 - np.minimum(share, 1 - share) / max(radius, 1e-9), 0)
            for share, radius in zip((u, v), self.corner, strict=True)
        )
        return across**2 + down**2 <= 1


WHOLE = Framing()


def cropped(margins: tuple[float, float, float, float] | None) -> Rect:
    left, top, right, bottom = margins or (0, 0, 0, 0)
    return Rect(left, top, 1 - left - right, 1 - top - bottom)


def fitted(fit: str | None, window: Rect, aspect: float, box: Size) -> tuple[Size, Rect]:
    """The quad's size and its window. `aspect` is that of what `window` holds."""
    excess = aspect * box[1] / box[0]
    across, down = min(1 / excess, 1), min(excess, 1)
    if fit == "contain":
        return (box[0] * down, box[1] * across), window
    if fit == "cover":
        x, y, width, height = window
        x, y = x + width * (1 - across) / 2, y + height * (1 - down) / 2
        return box, Rect(x, y, width * across, height * down)
    return box, window
