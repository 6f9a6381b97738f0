"""How many of a quad's pixels fall on one screen pixel, which decides how it is filtered."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scene.model.axes import QUAD_CORNERS, Floats


class Footprints(NamedTuple):
    """One value for each quad, the largest at any of its corners."""

    spans: Floats  # stored pixels under a screen pixel, along either of the quad's axes
    stretches: Floats  # the footprint's length over its width
    in_view: NDArray[np.bool_]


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
    spans = np.maximum(
        np.hypot(along_y[..., 0], along_y[..., 1]) * pixels[:, :1],
        np.hypot(along_x[..., 0], along_x[..., 1]) * pixels[:, 1:],
    )
    spans = np.where(w[..., 0] > 0, spans / np.maximum(area, 1e-30), 1e30)
    widths = pixels[:, :1] * pixels[:, 1:] / np.maximum(area * spans, 1e-30)
    stretches = spans / np.maximum(widths, 1)
    return Footprints(spans.max(axis=1), stretches.max(axis=1), in_view & (area > 1e-9).any(axis=1))
