"""Prepares artwork for alignment at every size that it can be seen at."""

import math

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats

from .geometry import Grey

MAX_SIDE = 1400
_CELL = 6
_MIN_GRADIENT = 2.5


class Template:
    """One artwork, with its resized views and the points on it that are worth aligning."""

    def __init__(self, grey: Grey) -> None:
        scale = min(MAX_SIDE / max(grey.shape), 1)
        self.size = max(round(grey.shape[1] * scale), 1), max(round(grey.shape[0] * scale), 1)
        self.grey = cv2.resize(grey, self.size, interpolation=cv2.INTER_AREA)
        self._halves = [self.grey]
        while min(self._halves[-1].shape) > 16:
            last = self._halves[-1]
            half = (last.shape[1] + 1) // 2, (last.shape[0] + 1) // 2
            self._halves.append(cv2.resize(last, half, interpolation=cv2.INTER_AREA))
        self._points = dict[int, Floats]()
        self._views: dict[tuple[int, int], Grey] = {}

    def view(self, width: float, height: float) -> Grey:
        """Returns the artwork at about this size.

        The sides scale separately, so a steep tilt does not alias.
        """
        across, down = (
            min(round(2 ** (round(2 * math.log2(max(wanted, 4)) + 0.5) / 2)), full)
            for wanted, full in zip((width, height), self.size, strict=True)
        )
        if (across, down) not in self._views:
            large_enough = [h for h in self._halves if h.shape[1] >= across and h.shape[0] >= down]
            small = cv2.resize(large_enough[-1], (across, down), interpolation=cv2.INTER_AREA)
            self._views[across, down] = cv2.GaussianBlur(small, (3, 3), 0.6)
        return self._views[across, down]

    def points(self, scale: float) -> Floats:
        """Returns UVs that have detail at `scale` times full size.

        Any first few of them are evenly spread.
        """
        level = round(-math.log2(min(max(scale, 1e-3), 1)) - 0.2)
        if (level := min(max(level, 0), len(self._halves) - 1)) not in self._points:
            self._points[level] = _ranked_points(self._halves[level])
        return self._points[level]


def corner_strength(grey: Grey) -> Grey:
    """Returns each pixel's gradient in its weaker direction, in grey levels a pixel.

    This is the Shi-Tomasi measure, except that a plain edge counts a little too.
    """
    smooth = cv2.GaussianBlur(grey, (0, 0), 0.8).astype(np.float32)
    dx, dy = (cv2.Sobel(smooth, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    xx, xy, yy = (cv2.blur(product, (7, 7)) for product in (dx * dx, dx * dy, dy * dy))
    # cv2.magnitude is avoided: its rounding depends on where its arrays lie in memory, which
    # reorders a marker's equal corners.
    mean, spread = (xx + yy) / 2, np.sqrt(((xx - yy) / 2) ** 2 + xy**2)
    return np.asarray(np.sqrt(np.maximum(mean - 0.92 * spread, 0)))


def _ranked_points(grey: Grey) -> Floats:
    strength = corner_strength(grey)
    height, width = strength.shape
    cell = _CELL if min(height, width) > 60 else 3
    is_peak = strength >= cv2.dilate(strength, np.ones((cell - 1 | 1,) * 2, np.uint8))
    # Along a straight edge there is no single peak, so a regular grid fills in.
    is_peak[cell :: 2 * cell, cell :: 2 * cell] = True
    rows, columns = np.nonzero(is_peak & (strength > min(_MIN_GRADIENT, 0.15 * strength.max())))
    order = np.argsort(-strength[rows, columns], kind="stable")
    rows, columns = rows[order], columns[order]
    # A point ranks by the largest grid cell in which it is the strongest.
    rank = np.full(len(rows), 99)
    for halvings in range(18, 1, -1):
        side = math.sqrt(height * width / 2**halvings)
        cells = (rows / side).astype(int) * 100_000 + (columns / side).astype(int)
        rank[np.unique(cells, return_index=True)[1]] = halvings
    order = np.argsort(rank, kind="stable")
    return np.asarray((np.column_stack([columns, rows])[order] + 0.5) / (width, height))
