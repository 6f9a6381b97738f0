"""Measures how many of a quad's pixels fall on one screen pixel, which decides how it is filtered."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.transforms import QUAD_CORNERS, Floats


class Footprint(NamedTuple):
    """How many stored pixels a screen pixel spans, across and down the picture."""

    smallest: tuple[float, float]
    largest: tuple[float, float]
    area: float  # in square stored pixels, where it is longest

    @classmethod
    def even(cls, across: float, down: float) -> "Footprint":
        return cls((across, down), (across, down), across * down)

    def scaled(self, across: float, down: float) -> "Footprint":
        """Returns the footprint in a copy of the picture that is scaled by these factors."""
        least, most = ((x * across, y * down) for x, y in (self.smallest, self.largest))
        return Footprint(least, most, self.area * across * down)


class Footprints(NamedTuple):
    """The footprint at each corner of each quad. Quads come last, as numpy is slow along short axes."""

    spans: Floats  # [axis, corner, quad]
    areas: Floats  # [corner, quad]
    in_view: NDArray[np.bool_]

    def over(self, quads: list[int]) -> Footprint:
        """Returns the range of footprints that these quads have between them."""
        chosen = np.array(quads)
        spans = self.spans.take(chosen, -1).reshape(2, -1)
        (left, top), (right, bottom) = spans.min(axis=1).tolist(), spans.max(axis=1).tolist()
        area = self.areas.take(chosen, -1).flat[np.maximum(*spans).argmax()]
        return Footprint((left, top), (right, bottom), float(area))


def measure(to_clip: Floats, pixels: Floats, viewport: tuple[int, int]) -> Footprints:
    """Measures unit quads, given their matrices to clip space and the stored `pixels` that they span."""
    rows = np.ascontiguousarray(to_clip.transpose(1, 2, 0))
    corners = QUAD_CORNERS @ rows
    xy, w = corners[:2], corners[3]
    outside = (xy > w).all(axis=1) | (xy < -w).all(axis=1)
    in_view = ~outside.any(axis=0) & (w > 0).any(axis=0)
    scale = np.reshape(viewport, (2, 1, 1)) / 2 / np.maximum(w * w, 1e-30)
    along_x, along_y = ((rows[:2, None, axis] * w - xy * rows[3, axis]) * scale for axis in (0, 1))
    area = np.maximum(np.abs(along_x[0] * along_y[1] - along_x[1] * along_y[0]), 1e-30)
    lengths = np.sqrt([each[0] ** 2 + each[1] ** 2 for each in (along_y, along_x)])
    spans = lengths * pixels.T[:, None] / area
    areas = pixels[:, 0] * pixels[:, 1] / area
    # A quad that passes behind the camera is seen at every scale.
    if (behind := (w <= 0).any(axis=0)).any():
        spans[..., behind] = np.array([0, 0, 1e6, 1e6])[:, None]
        areas[:, behind] = 0
    return Footprints(spans, areas, in_view & (area > 1e-9).any(axis=0))
