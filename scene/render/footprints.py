"""How many of a quad's pixels fall on one screen pixel, which decides how it is filtered."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scene.model.axes import QUAD_CORNERS, Floats


class Footprint(NamedTuple):
    """Stored pixels under a screen pixel, across and down the picture."""

    smallest: tuple[float, float]
    largest: tuple[float, float]
    area: float  # in square stored pixels, where it is longest

    @classmethod
    def even(cls, across: float, down: float) -> "Footprint":
        return cls((across, down), (across, down), across * down)

    def scaled(self, across: float, down: float) -> "Footprint":
        """The same, for the picture stored at these times its size."""
        least, most = ((x * across, y * down) for x, y in (self.smallest, self.largest))
        return Footprint(least, most, self.area * across * down)


class Footprints(NamedTuple):
    """For each quad and each of its corners."""

    spans: Floats  # [quad, corner, axis]
    areas: Floats
    in_view: NDArray[np.bool_]

    def over(self, quads: list[int]) -> Footprint:
        spans = self.spans[quads].reshape(-1, 2)
        (left, top), (right, bottom) = spans.min(axis=0).tolist(), spans.max(axis=0).tolist()
        longest = np.argmax(spans.max(axis=1))
        return Footprint((left, top), (right, bottom), float(self.areas[quads].flat[longest]))


def measure(to_clip: Floats, pixels: Floats, viewport: tuple[int, int]) -> Footprints:
    corners = (to_clip @ QUAD_CORNERS.T).swapaxes(1, 2)
    xy, w = corners[..., :2], corners[..., 3:]
    outside = (xy > w).all(axis=1) | (xy < -w).all(axis=1)
    in_view = ~outside.any(axis=1) & (w > 0).any(axis=(1, 2))
    scale = np.array(viewport) / 2 / np.maximum(w * w, 1e-30)
    along_x, along_y = (
        (to_clip[:, None, :2, axis] * w - xy * to_clip[:, None, 3:, axis]) * scale
        for axis in (0, 1)
    )
    area = np.abs(along_x[..., 0] * along_y[..., 1] - along_x[..., 1] * along_y[..., 0])
    lengths = np.stack([np.hypot(each[..., 0], each[..., 1]) for each in (along_y, along_x)], -1)
    spans = lengths * pixels[:, None] / np.maximum(area, 1e-30)[..., None]
    areas = pixels[:, :1] * pixels[:, 1:] / np.maximum(area, 1e-30)
    # A quad that passes behind the camera is seen at every scale.
    behind = (w <= 0).any(axis=(1, 2))
    spans[behind] = np.array([0, 0, 1e6, 1e6])[:, None]
    areas[behind] = 0
    return Footprints(spans, areas, in_view & (area > 1e-9).any(axis=1))
