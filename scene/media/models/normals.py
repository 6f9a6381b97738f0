"""Works out the normals and tangents that a file leaves out, so that no platform has to guess."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.mesh import Primitive, unit
from scene.model.geometry.transforms import Floats


def with_flat_normals(primitive: Primitive) -> Primitive:
    """Returns the primitive with a flat normal for each triangle, which then shares no vertex."""
    apart = primitive.picked(primitive.triangles, np.arange(len(primitive.triangles)))

    def face_normals(points: Floats) -> Floats:
        a, b, c = points.reshape(-1, 3, 3).astype(float).swapaxes(0, 1)
        return np.repeat(unit(np.cross(b - a, c - a)), 3, axis=0).astype(np.float32)

    normals, deltas = face_normals(apart.positions), None
    if apart.morphs is not None:
        deltas = np.array([face_normals(apart.positions + each) - normals for each in apart.morphs])
    return replace(apart, normals=normals, morph_normals=deltas)


def tangents(primitive: Primitive, uvs: Floats) -> Floats:
    """Returns each vertex's tangent: the direction in which u grows, and the bitangent's sign."""
    corners = primitive.triangles.reshape(-1, 3)
    edges = primitive.positions[corners[:, 1:]] - primitive.positions[corners[:, :1]]
    (u1, v1), (u2, v2) = (uvs[corners[:, 1:]] - uvs[corners[:, :1]]).transpose(1, 2, 0)[..., None]
    side = np.sign(u1 * v2 - u2 * v1)
    count = len(primitive.positions)
    right = _summed(unit(edges[:, 0] * v2 - edges[:, 1] * v1) * side, corners, count)
    up = _summed(unit(edges[:, 0] * u2 - edges[:, 1] * u1) * side, corners, count)
    normals = primitive.normals
    right = unit(right - normals * (normals * right).sum(axis=1, keepdims=True))
    is_mirrored = (np.cross(normals, right) * up).sum(axis=1) < 0
    return np.column_stack([right, 1 - 2 * is_mirrored]).astype(np.float32)


def _summed(values: Floats, corners: NDArray[Any], count: int) -> Floats:
    """Adds up, for each vertex, the values of the triangles that use it."""
    sums = [np.bincount(corners.ravel(), np.repeat(axis, 3), count) for axis in values.T]
    return np.column_stack(sums)
