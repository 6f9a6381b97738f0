"""Makes a flat target out of a photo of a print."""

import itertools

import cv2
import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats, is_convex_clockwise
from scene.tracking.planar import geometry
from scene.tracking.planar.geometry import UNIT_SQUARE, Grey
from scene.tracking.world.floor.rectangles import lens_and_aspect

_WORKING_SIDE = 640
_LINES = 22


def find_corners(rgb: Grey) -> Floats | None:
    """Returns the corners of the largest quadrilateral that edges support nearly all the way round."""
    scale = min(_WORKING_SIDE / max(rgb.shape), 1)
    small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    edges = cv2.Canny(cv2.GaussianBlur(small, (0, 0), 1.2), 25, 60)
    lines = _lines(edges)
    near_edge = cv2.dilate(edges, np.ones((5, 5), np.uint8)) > 0
    size = np.array(edges.shape[::-1])
    pairs = [(a, b) for a, b in itertools.combinations(lines, 2) if abs(a[:2] @ b[:2]) > 0.75]
    best, best_score = None, 0.0
    for (top, bottom), (left, right) in itertools.combinations(pairs, 2):
        crossings = np.cross([top, top, bottom, bottom], [left, right, right, left])
        if np.abs(crossings[:, 2]).min() < 0.3:
            continue
        corners = crossings[:, :2] / crossings[:, 2:]
        corners = corners if is_convex_clockwise(corners) else corners[::-1]
        if not is_convex_clockwise(corners) or (corners < -2).any() or (corners > size + 2).any():
            continue
        sides = np.roll(corners, -1, 0) - corners
        along = corners[:, None] + np.linspace(0, 1, 40)[:, None] * sides[:, None]
        x, y = np.moveaxis(np.clip(along, 0, size - 1).astype(int), -1, 0)
        support = near_edge[y, x].mean(axis=1)
        area = cv2.contourArea(corners.astype(np.float32)) / size.prod()
        score = area * support.mean() ** 4
        if support.min() > 0.7 and area > 0.04 and score > best_score:
            best, best_score = corners, score
    if best is None:
        return None
    return np.asarray((np.roll(best, -int(best.sum(axis=1).argmin()), axis=0) + 0.5) / scale)


def _lines(edges: Grey) -> list[Floats]:
    """Returns the strongest distinct straight lines, each fitted to its own edge pixels."""
    found = cv2.HoughLines(edges, 1, np.pi / 360, min(edges.shape) // 10)
    points = np.argwhere(edges)[:, ::-1].astype(np.float32)
    ends = np.column_stack([UNIT_SQUARE * edges.shape[::-1], np.ones(4)])
    lines: list[Floats] = []
    for distance, angle in [] if found is None else found.reshape(-1, 2)[:1500]:
        line = np.array([np.cos(angle), np.sin(angle), -distance])
        # Fitting again slides a line that only grazes an edge onto all of it.
        for _ in range(3):
            own = points[np.abs(points @ line[:2] + line[2]) < 1.5]
            dx, dy, x, y = cv2.fitLine(own, cv2.DIST_HUBER, 0, 0.01, 0.01).ravel()
            line = np.array([dy, -dx, dx * y - dy * x], float)
        # Lines count as one within 4 pixels, which still tells the two edges of a narrow border
        # apart.
        gaps = (np.abs(ends @ (line - sign * other)).max() for other in lines for sign in (1, -1))
        if not any(gap < 4 for gap in gaps):
            lines.append(line)
        if len(lines) == _LINES:
            break
    return lines


def straightened(rgb: Grey, corners: Floats, lens: Lens | None, aspect: float | None) -> Grey:
    """Returns the print within `corners`, seen head-on.

    `aspect` is its height over its width. Without that, the perspective gives it.
    """
    guess = lens or Lens.ideal(rgb.shape[1::-1])
    aspect = aspect or lens_and_aspect(corners, guess, lens_is_known=lens is not None)[1]
    sides = np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=1)
    width = min(max(sides[::2].max(), sides[1::2].max() / aspect), 1920, 1920 / aspect)
    size = max(round(width), 1), max(round(width * aspect), 1)
    # The print is drawn at twice the size and then halved, since the photo may be much larger.
    matrix = geometry.fit_homography(UNIT_SQUARE * size * 2 - 0.5, corners - 0.5)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    double = 2 * size[0], 2 * size[1]
    large = cv2.warpPerspective(rgb, matrix, double, None, flags, cv2.BORDER_REPLICATE)
    return cv2.resize(large, size, interpolation=cv2.INTER_AREA)
