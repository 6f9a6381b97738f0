"""Finds the surface under a spot in the picture, from the tracked points round it."""

import numpy as np

from .transforms import Floats

# A layer's thickness, as a share of its distance from the camera.
THICKNESS = 0.02
_NEIGHBOURS = 30


def surface_distance(points: Floats, ray: Floats, normal: Floats) -> float | None:
    """Returns the distance from the camera to the plane with this normal that the ray meets.

    `points` are relative to the camera. A click on a point takes that point's plane, and a click on
    a plain desk takes the plane of the points round it.
    """
    depths = -(points @ normal)
    points, depths = points[depths > 0], depths[depths > 0]
    if not len(points) or ray @ normal >= 0:
        return None
    angles = _angles(points, ray)
    near = np.argsort(angles)[:_NEIGHBOURS]
    logs, weights = np.log(depths[near]), 1 / (angles[near] + 0.01)
    agreement = np.exp(-(((logs[:, None] - logs) / THICKNESS) ** 2) / 2) * weights
    best = agreement[agreement.sum(axis=1).argmax()]
    return float(np.exp(best @ logs / best.sum()))


def spot(points: Floats, ray: Floats) -> Floats | None:
    """Returns where the ray meets the scene, judged by the points nearest to it in the picture."""
    if not len(points):
        return None
    angles = _angles(points, ray)
    near = np.argsort(angles)[:5]
    weights = 1 / (angles[near] + 0.002) ** 3
    distance = weights @ np.linalg.norm(points[near], axis=1) / weights.sum()
    return np.asarray(ray / np.linalg.norm(ray) * distance)


def _angles(points: Floats, ray: Floats) -> Floats:
    """Returns the chord between each point's direction and the ray, which is about their angle."""
    directions = points / np.linalg.norm(points, axis=1, keepdims=True)
    return np.asarray(np.linalg.norm(directions - ray / np.linalg.norm(ray), axis=1))
