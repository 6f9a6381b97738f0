"""Measures the blur of a picture that has no known print in it, by the widths of its edges.

Some edges are soft by nature, so the sharper ones count for more.
"""

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats

from .blur import Blur, BlurReading
from .pictures import Sampler, level_for
from .thumbnail import Thumbnail

_CELL = 8  # Each such square of the thumbnail offers its strongest edge.
_EDGES = 96
_ACROSS = np.arange(-28, 29)  # the samples of an edge's profile
_ALONG = np.array([-1.5, -0.5, 0.5, 1.5])
_NEAR = 8  # An edge is within this many samples of where the thumbnail has it.
# Between these shares of its rise, an edge is as many sigmas wide under a Gaussian as under a box.
_FOOT, _SIGMAS = 0.07, 2.88
_SAMPLING = 0.42  # the variance that pixels, their interpolation and their differences add
_FASTEST = 20  # samples a frame
_SHARPER = 0.4  # the share of the edges that are sharper than the fit


def read_edges(
    picture: Sampler, small: Thumbnail, before: Thumbnail | None, seconds: float, expected: Blur
) -> BlurReading | None:
    """Returns what a frame says about its blur. The thumbnail `before` is `seconds` older."""
    points, normals = _strongest_edges(small)
    if len(points) < 8:
        return None
    # Noise breaks up a wide, shallow rise, so a soft picture is measured halved.
    level = level_for(max(small.zoom / 6.5, expected.focus / 0.8))
    tangents = normals[:, ::-1] * (1, -1)
    offsets = _ACROSS[:, None, None] * normals + _ALONG[:, None, None, None] * tangents
    places = (points + 0.5) * small.zoom + offsets * 2**level
    profiles = picture.luma(places.reshape(len(_ALONG), -1, 2), level).mean(axis=0)
    variances, weights = _widths(profiles.reshape(len(_ACROSS), -1).T)
    variances = (variances - _SAMPLING + 1 / 12) * 4**level - 1 / 12
    speeds = np.zeros(len(points))
    if before and seconds:
        moved = points - before.followed(small.detail, points, points)
        speeds = (moved * normals).sum(axis=1) * small.zoom / seconds
        # Of edges that may be smeared far, only the exceptions are still clean steps.
        weights /= 1 + (np.linalg.norm(moved, axis=1) * small.zoom / 2**level / _FASTEST) ** 6
    if weights.sum() < 3:
        return None
    terms = np.column_stack([np.ones(len(points)), speeds**2 / 12])
    blur = expected._replace(focus=np.sqrt(max(np.quantile(variances[weights > 0], _SHARPER), 0)))
    for _ in range(6):  # These steps are a quantile regression, with errors that grow with width.
        due = terms @ np.square(blur) + 4**level / 2
        misses = (variances - terms @ np.square(blur)) / due
        shares = np.where(misses > 0, _SHARPER, 1 - _SHARPER) / np.maximum(np.abs(misses), 0.1)
        reading = BlurReading.of(terms, variances, weights * shares / due**2)
        blur = reading.solved(expected, seconds)
    return reading.known_to(0.1 * float(np.median(due)))


def _strongest_edges(small: Thumbnail) -> tuple[Floats, Floats]:
    """Returns points on edges all over a thumbnail, and the directions in which they rise."""
    dx, dy = (cv2.Sobel(small.grey, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    xx, xy, yy = (cv2.blur(each, (3, 3)) for each in (dx * dx, dx * dy, dy * dy))
    # This is large only where the gradients round a point agree, which they do not at a corner.
    strength = (2 * np.sqrt((xx - yy) ** 2 + 4 * xy**2) - xx - yy) * (dx * dx + dy * dy)
    columns, rows = (small.size - 8) // _CELL
    inner = strength[4 : 4 + rows * _CELL, 4 : 4 + columns * _CELL]
    cells = inner.reshape(rows, _CELL, columns, _CELL).swapaxes(1, 2).reshape(rows * columns, -1)
    best = np.argsort(-cells.max(axis=1), kind="stable")[:_EDGES]
    best = best[cells[best].max(axis=1) > 0.005**4]
    down, across = np.divmod(cells[best].argmax(axis=1), _CELL)
    y, x = 4 + best // columns * _CELL + down, 4 + best % columns * _CELL + across
    normals = np.column_stack([dx[y, x], dy[y, x]])
    return np.column_stack([x, y]), normals / np.linalg.norm(normals, axis=1, keepdims=True)


def _widths(profiles: Floats) -> tuple[Floats, Floats]:
    """Returns the variance of each profile's rise, and how far it is a clean step."""
    slopes, rows = np.diff(profiles), np.arange(len(profiles))
    at = np.arange(slopes.shape[1])
    peak = np.where(np.abs(at - at.mean()) < _NEAR, slopes, -1).argmax(axis=1)[:, None]
    steepest = np.take_along_axis(slopes, peak, 1)
    is_level = slopes < 0.04 * steepest
    first = np.where(is_level & (at < peak), at, -1).max(axis=1, keepdims=True)
    last = np.where(is_level & (at > peak), at, len(at)).min(axis=1, keepdims=True)
    rise = np.where((at > first) & (at < last), slopes, 0)
    height = np.maximum(rise.sum(axis=1, keepdims=True), 1e-6)
    risen = np.cumsum(rise, axis=1) / height
    ends = []
    for share in (_FOOT, 1 - _FOOT):
        index = (risen >= share).argmax(axis=1)
        ends.append(
            index - (risen[rows, index] - share) * height[:, 0] / (rise[rows, index] + 1e-9)
        )
    # The side of a thin line falls again at once, and is narrower than the blur makes a step.
    reach = (last - first) / 2
    beside = np.where((at > first - reach) & (at < last + reach), np.minimum(slopes, 0), 0)
    clean = np.clip(1 + 2.5 * beside.sum(axis=1) / height[:, 0], 0.02, 1)
    is_whole = (first[:, 0] >= 0) & (last[:, 0] < len(at)) & (height[:, 0] > 0.03)
    is_unclipped = profiles[rows, np.minimum(last[:, 0], len(at))] < 0.98
    weights = is_whole * clean * np.minimum(height[:, 0] / 0.15, 1) * (0.1 + 0.9 * is_unclipped)
    return ((ends[1] - ends[0]) / _SIGMAS) ** 2, weights
