"""The tracking overlay: each anchor's outline and axes, and the patches that hold it."""

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.model.targets import TrackingState

_OUTLINE, _INLIER = (1, 0.85, 0.1), (0.2, 1, 0.9)
_AXES = ((1, 0.2, 0.2), (0.2, 1, 0.2), (0.3, 0.5, 1))
_PIECES = 8  # Each side is drawn in pieces, since a distorting lens bends it.


def debug_lines(tracking: TrackingState, aspect: float) -> Floats:
    """Returns the overlay's line ends in pairs, as rows of x and y from 0 to 1 in the output, red, green and blue."""
    lens = tracking.tracked.lens
    parts = [np.zeros((0, 5))]

    cross = np.array([[-1, 0], [1, 0], [0, -1], [0, 1]]) * max(lens.size) / 400

    def add(pixels: Floats, colour: tuple[float, float, float]) -> None:
        parts.append(
            np.column_stack([pixels.reshape(-1, 2), np.tile(colour, (pixels.size // 2, 1))])
        )

    for located in tracking.tracked.anchors.values():
        length = np.linalg.norm(located.pose[:3, 3]) / 10
        if (corners := located.outline) is not None:
            shares = (np.arange(2 * _PIECES) + 1)[:, None] // 2 / _PIECES
            sides = corners[:, None] + shares * (np.roll(corners, -1, axis=0) - corners)[:, None]
            add(lens.project(sides @ located.pose.T), _OUTLINE)
            length = np.linalg.norm(corners[1] - corners[0]) / 2
        for axis, colour in enumerate(_AXES):
            ends = np.array([[0, 0, 0, 1], [*np.eye(3)[axis] * length, 1]])
            add(lens.project(ends @ located.pose.T), colour)
        add(located.inliers[:, None] + cross, _INLIER)
    if tracking.tracked.points:
        points = tracking.tracked.points()
        add(lens.project(points[points[:, 2] < 0])[:, None] + cross, _INLIER)
    lines = np.concatenate(parts)
    shown = np.array(lens.cropped(aspect).size)
    lines[:, :2] = (lines[:, :2] - (lens.size - shown) / 2) / shown
    return lines


def tracking_readout(tracking: TrackingState) -> str:
    tracked = tracking.tracked
    found = [
        f"{name}: {len(each.inliers)} patches, {np.linalg.norm(each.pose[:3, 3]):.2f} m"
        for name, each in tracked.anchors.items()
    ]
    return f"{'; '.join(found) or 'searching'} | {tracked.milliseconds:.0f} ms | lens {tracked.lens.fov:.0f} degrees"
