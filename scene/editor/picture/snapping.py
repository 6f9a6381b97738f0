"""Snaps a dragged object's edges and middle to those of its print, or of the screen within its margin."""

import numpy as np

from scene.model.geometry.transforms import Floats

_REACH_PIXELS = 5
_MARKS = np.array([-0.5, 0, 0.5])


def snap_offset(
    corners: Floats, moved: Floats, size: tuple[float, float], pixel: float
) -> tuple[Floats, Floats]:
    """Returns the further shift that lines an object up with its print, and the guide lines that it meets.

    Everything is in the print's space. `corners` are the object's before it was `moved`, `size` is
    the print's, and `pixel` is the length of a pixel in metres.
    """
    shift, lines = np.zeros(3), []
    for axis in (0, 1):
        along = corners[:, axis] + moved[axis]
        own, marks = (along.min() + along.max()) / 2 + _MARKS * np.ptp(along), _MARKS * size[axis]
        # An edge snaps only to the same edge of the print, and the middle to the middle.
        gaps = marks - own
        if abs(moved[axis]) > 1e-9 and np.abs(gaps).min() < _REACH_PIXELS * pixel:
            nearest = int(np.abs(gaps).argmin())
            shift[axis], line = gaps[nearest], np.zeros((2, 3))
            line[:, axis] = marks[nearest]
            line[:, 1 - axis] = np.array([-0.6, 0.6]) * size[1 - axis]
            lines.append(line)
    return shift, np.array(lines).reshape(-1, 2, 3)
