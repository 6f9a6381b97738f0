"""Measures how large quads are on screen, and which part of a quad is in view."""

import numpy as np

from scene.model.drawing import Part

from .quad_cuts import clipped
from .transforms import QUAD_CORNERS, Floats

_NEAREST = 1e-6


def magnifications(to_clip: Floats, points: Floats, viewport: tuple[int, int]) -> Floats:
    """Returns each quad's width and height in screen pixels, at its largest local scale.

    The scale is measured at `points` of the unit quad. The result is infinite if one of them is
    behind the camera.
    """
    placed = to_clip @ points.T  # [quad, xyzw, point]
    w = np.maximum(placed[:, 3:, None], _NEAREST)
    slopes = to_clip[:, :2, :2, None] * w - placed[:, :2, None] * to_clip[:, 3:, :2, None]
    pixels = slopes / w**2 * np.reshape(viewport, (2, 1, 1)) / 2  # [quad, screen axis, own, point]
    largest = np.linalg.norm(pixels, axis=1).max(axis=2)
    return np.where(placed[:, 3:].min(axis=2) > _NEAREST, largest, np.inf)


def are_in_view(to_clip: Floats, reach: float) -> Floats:
    """Returns whether each quad may be in view.

    `reach` is 1 for the screen itself, and more for a margin round it.
    """
    heights = _planes(reach) @ to_clip @ QUAD_CORNERS.T
    return np.asarray((heights > 0).any(axis=2).all(axis=1))


def seen_outline(to_clip: Floats, reach: float) -> Floats:
    """Clips one unit quad to the view, and returns the corners that are left, if any."""
    lines = (_planes(reach) @ to_clip)[:, [0, 1, 3]].tolist()
    return np.reshape([(x, y, 0, 1) for x, y, _ in clipped(lines)], (-1, 4))


def part_around(outline: Floats) -> Part:
    """Returns the smallest rectangle of the picture that holds an outline on the unit quad."""
    (left, bottom), (right, top) = outline[:, :2].min(axis=0), outline[:, :2].max(axis=0)
    return Part(left + 0.5, 0.5 - top, right + 0.5, 0.5 - bottom)


def quad_from_part(part: Part) -> Floats:
    """Returns the matrix that takes the unit quad to a part of itself."""
    matrix = np.diag([part.right - part.left, part.bottom - part.top, 1.0, 1.0])
    matrix[:2, 3] = (part.left + part.right - 1) / 2, (1 - part.top - part.bottom) / 2
    return matrix


def _planes(reach: float) -> Floats:
    """Returns the four side planes of the view, in clip space."""
    return np.array([[1, 0, 0, reach], [-1, 0, 0, reach], [0, 1, 0, reach], [0, -1, 0, reach]])
