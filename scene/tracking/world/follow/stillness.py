"""Tells whether a camera still has its first view, whatever people do in that view."""

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.tracking.world.solve.camera import Flags, cells_of, lengths

from .patches import Floats32, GreyFrame, Tracks, aligned

_SHRINK, _CELLS = 4, (8, 8)


class FirstView:
    """The first picture of a shot, which later pictures are compared with."""

    def __init__(self, frame: GreyFrame, tracks: Tracks) -> None:
        self.tracks = tracks
        self._cells = cells_of(tracks.pixels - frame.size / 2)
        self._small = _small(frame.grey)
        x, y = np.gradient(self._small)
        # A cell may change by as much as a shift of one pixel, or noise, would change it.
        self._limits = np.maximum(_rim(np.asarray(x * x + y * y)) / _SHRINK**2, 2.5**2)

    def corners_in(self, frame: GreyFrame) -> Tracks | None:
        """Returns the first view's tracks if enough of them have not moved.

        A watermark is not enough.
        """
        tracks, correlation = aligned(self.tracks, frame, 1)
        stays: Flags = (correlation > 0.8) & (lengths(tracks.pixels - self.tracks.pixels) < 0.7)
        counts, staying = np.bincount(self._cells), np.bincount(self._cells, stays)
        is_still = ((staying > 0) & (staying >= 0.6 * counts)).sum() >= 0.3 * (counts > 0).sum()
        return tracks.only(correlation > 0.8) if is_still else None

    def has_the_same_rim(self, frame: GreyFrame) -> bool:
        """Returns whether the picture's border is unchanged.

        This decides before a plain wall, where nearly all the corners are on the person.
        """
        small = _small(frame.grey)
        gain = np.median(self._small[::4, ::4] / (small[::4, ::4] + 1e-3))
        changes = _rim((small * np.clip(gain, 0.7, 1.4) - self._small) ** 2)
        return bool((changes > self._limits).mean() <= 0.15)


def _small(grey: NDArray[np.uint8]) -> Floats32:
    return np.asarray(cv2.pyrDown(cv2.pyrDown(grey)), np.float32)


def _rim(values: Floats32) -> Floats32:
    """Returns the means of the cells along the top and the sides, since people come in from below."""
    cells = cv2.resize(values, _CELLS, interpolation=cv2.INTER_AREA)
    return np.concatenate([cells[0], cells[1:-1, 0], cells[1:-1, -1]], dtype=np.float32)
