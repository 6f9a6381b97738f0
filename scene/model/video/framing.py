"""Which part of its picture a quad shows, and how round its corners are."""

from typing import Any, NamedTuple

import numpy as np

from .alpha_layout import Rect

Size = tuple[float, float]


class Framing(NamedTuple):
    """The part of its picture that a quad shows, and the radius of the quad's corners."""

    window: Rect = Rect(0, 0, 1, 1)  # in shares of the picture, from its top left
    corner: Size = (0, 0)  # the radius, in shares of the quad's width and height

    def in_picture(self, u: Any, v: Any) -> tuple[Any, Any]:
        """Converts UVs on the quad to UVs in the picture."""
        x, y, width, height = self.window
        return x + u * width, y + v * height

    def on_quad(self, u: Any, v: Any) -> tuple[Any, Any]:
        """Converts UVs in the picture to UVs on the quad."""
        x, y, width, height = self.window
        return (u - x) / width, (v - y) / height

    def pixels(self, size: tuple[int, int]) -> Rect:
        """Returns the pixels of a picture whose centres are in the window, or at least one."""
        start, stop = np.array([self.in_picture(end, end) for end in (0, 1)]) * size
        # A centre that is on the edge counts as cut off.
        first = np.clip(np.floor(start + 0.5 + 1e-6), 0, np.subtract(size, 1))
        kept = np.maximum(np.minimum(np.ceil(stop - 0.5 - 1e-6), size) - first, 1)
        return Rect(*map(int, (*first, *kept)))

    def covers(self, u: Any, v: Any) -> Any:
        """Returns whether UVs are inside the round corners, like `cornerReach` in `alpha.glsl`."""
        across, down = (
            np.maximum(1 - np.minimum(share, 1 - share) / max(radius, 1e-9), 0)
            for share, radius in zip((u, v), self.corner, strict=True)
        )
        return across**2 + down**2 <= 1


WHOLE = Framing()


def cropped(margins: tuple[float, float, float, float] | None) -> Rect:
    """Returns the window that is left when these shares are cut from the picture's sides."""
    left, top, right, bottom = margins or (0, 0, 0, 0)
    return Rect(left, top, 1 - left - right, 1 - top - bottom)


def fitted(fit: str | None, window: Rect, aspect: float, box: Size) -> tuple[Size, Rect]:
    """Returns the size and the window of a quad whose content is fitted into `box`.

    `aspect` is the aspect ratio of what `window` holds.
    """
    excess = aspect * box[1] / box[0]
    across, down = min(1 / excess, 1), min(excess, 1)
    if fit == "contain":
        return (box[0] * down, box[1] * across), window
    if fit == "cover":
        x, y, width, height = window
        x, y = x + width * (1 - across) / 2, y + height * (1 - down) / 2
        return box, Rect(x, y, width * across, height * down)
    return box, window
