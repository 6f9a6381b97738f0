"""Rasterises the outline of a picture: its mask, and its round corners."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .alpha_layout import MatteTools, Polygon
from .colour import Pixels
from .framing import Framing

_ROWS_A_PIXEL = 16
_ARC_POINTS = 48


def coverage(tools: MatteTools, size: tuple[int, int], *, is_rounded: bool) -> Pixels:
    """Returns how much of each shown pixel of a picture is inside the mask.

    With `is_rounded`, the quad's round corners cut it too.
    """
    framing = Framing(tools.window, tools.corner)
    left, top, right, bottom = framing.pixels(size).whole()
    covered = np.ones((bottom - top, right - left), np.float32)
    corners = _rounded(framing) if is_rounded and any(framing.corner) else ()
    for polygon, least in ((tools.mask, tools.ghost), (corners, 0)):
        if polygon:
            points = np.column_stack(framing.in_picture(*np.transpose(polygon)))
            inside = _filled(points * size - (left, top), right - left, bottom - top)
            covered = np.minimum(covered, np.maximum(inside, least))
    return covered


def is_inside(polygon: Sequence[Sequence[float]], u: float, v: float) -> bool:
    """Returns whether a point is inside a polygon, by the even-odd rule."""
    _, places = _crossings(np.array(polygon), np.array([v]))
    return bool((places < u).sum() % 2)


def _rounded(framing: Framing) -> Polygon:
    """Returns the outline of a quad with round corners, in its UVs."""
    across, down = framing.corner
    return tuple(
        (
            (1 - across if quarter in (0, 3) else across) + across * math.cos(angle),
            (1 - down if quarter < 2 else down) + down * math.sin(angle),
        )
        for quarter in range(4)
        for angle in np.linspace(quarter, quarter + 1, _ARC_POINTS) * math.pi / 2
    )


def _crossings(points: Pixels, heights: Pixels) -> tuple[NDArray[np.intp], Pixels]:
    """Returns where a polygon crosses level lines: each line's index and an X, in reading order."""
    ends = np.roll(points, -1, axis=0)
    lines, edges = np.nonzero(
        (points[:, 1] <= heights[:, None]) != (ends[:, 1] <= heights[:, None])
    )
    start, step = points[edges], (ends - points)[edges]
    places = start[:, 0] + (heights[lines] - start[:, 1]) * step[:, 0] / step[:, 1]
    order = np.lexsort((places, lines))
    return lines[order], places[order]


def _filled(points: Pixels, width: int, height: int) -> Pixels:
    """Rasterises a polygon by the even-odd rule, exactly across and in sixteenths down."""
    lines, places = _crossings(points, (np.arange(height * _ROWS_A_PIXEL) + 0.5) / _ROWS_A_PIXEL)
    # Whole 256ths add up with no rounding, so all outside is exactly clear.
    columns, parts = np.divmod(np.rint(np.clip(places, 0, width) * 256).astype(int), 256)
    signs = 1 - 2 * (np.arange(len(lines)) % 2)
    steps = np.zeros((height, width + 2), np.int16)
    np.add.at(steps, (lines // _ROWS_A_PIXEL, columns), signs * (256 - parts))
    np.add.at(steps, (lines // _ROWS_A_PIXEL, columns + 1), signs * parts)
    sums = steps.cumsum(axis=1, dtype=np.int16)[:, :width]
    return np.asarray(sums / np.float32(256 * _ROWS_A_PIXEL))
