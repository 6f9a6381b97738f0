"""Defines the solver's camera, which has +Y down, looks along +Z, and counts pixels from the centre."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.transforms import Floats, rotations_by

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


class Pose(NamedTuple):
    rotation: Floats  # camera from world
    centre: Floats


ORIGIN = Pose(np.eye(3), np.zeros(3))


class Observations(NamedTuple):
    """The pixels at which one frame shows the map's points."""

    ids: Indices
    pixels: Floats
    speeds: Floats | None = None  # pixels a frame, which a rolling shutter turns into skew

    def only(self, kept: Flags | Indices) -> "Observations":
        speeds = None if self.speeds is None else self.speeds[kept]
        return Observations(self.ids[kept], self.pixels[kept], speeds)

    def compact(self) -> "Observations":
        """Returns the observations in smaller floats, for keeping every frame of a long footage."""
        speeds = None if self.speeds is None else self.speeds.astype(np.float16)
        return Observations(self.ids, self.pixels.astype(np.float32), speeds)

    def shared_with(self, other: "Observations") -> tuple[Indices, Indices]:
        """Returns the rows, here and in `other`, of the points that both have."""
        _, own, others = np.intersect1d(self.ids, other.ids, True, return_indices=True)
        return own, others


class Intrinsics(NamedTuple):
    """The focal length in pixels, the radial distortion, and the rolling shutter."""

    focal: float
    k1: float = 0.0
    # The shutter takes this many frames to sweep one focal length across, and down. Both are
    # needed, since phones film either way up.
    readout_x: float = 0.0
    readout_y: float = 0.0

    def rays(self, pixels: Floats) -> Floats:
        """Returns the unit ray through each pixel."""
        flat = seen = pixels / self.focal
        for _ in range(6 if self.k1 else 0):
            flat = seen / np.maximum(1 + self.k1 * (flat * flat).sum(-1, keepdims=True), 0.5)
        return unit(np.concatenate([flat, np.ones((*flat.shape[:-1], 1))], axis=-1))

    def pixels(self, rays: Floats) -> Floats:
        flat = rays[..., :2] / np.maximum(rays[..., 2:], 1e-6)
        radius = np.minimum((flat * flat).sum(-1, keepdims=True), 1.5)
        return np.asarray(self.focal * flat * (1 + self.k1 * radius))


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(lengths(vectors), 1e-12)[..., None])


def lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...i,...i->...", vectors, vectors)))


def tangents(directions: Floats) -> Floats:
    """Returns two unit vectors at right angles to each direction, as (direction, 2, 3)."""
    helper = np.eye(3)[np.abs(directions).argmin(axis=1)]
    first = unit(np.cross(directions, helper))
    return np.stack([first, np.cross(directions, first)], axis=1)


def rotated(rotations: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.einsum("...ij,...j->...i", rotations, vectors))


def rotation_vector(rotation: Floats) -> Floats:
    """Returns the rotation vector of less than half a turn.

    This is the inverse of `rotations_by`.
    """
    axis = (rotation - rotation.T)[(2, 0, 1), (1, 2, 0)] / 2
    return np.asarray(unit(axis) * np.arctan2(lengths(axis), (np.trace(rotation) - 1) / 2))


def degrees_between(first: Floats, second: Floats) -> float:
    """Returns the angle between two rotation matrices, in degrees."""
    return float(np.degrees(np.arccos(np.clip(((first * second).sum() - 1) / 2, -1, 1))))


def interpolated(first: Pose, second: Pose, share: float) -> Pose:
    turn = rotations_by(share * rotation_vector(second.rotation @ first.rotation.T))
    return Pose(turn @ first.rotation, first.centre + share * (second.centre - first.centre))


def cells_of(pixels: Floats, side: int = 40) -> Indices:
    """Returns the grid cell of each pixel.

    Counting cells weighs a busy shirt no more than a plain floor.
    """
    count = 640 // side
    column, row = np.clip(pixels // side + count // 2, 0, count - 1).astype(np.intp).T
    return np.asarray(row * count + column)


def cell_counts(cells: Indices) -> Indices:
    """Returns, for each entry, how many entries are in its cell."""
    return np.asarray(np.bincount(cells)[cells])


def ranks_within(cells: Indices) -> Indices:
    """Returns, for each entry, how many earlier entries are in its cell."""
    order, ranks = np.argsort(cells, kind="stable"), np.zeros(len(cells), np.intp)
    ranks[order] = np.arange(len(cells)) - np.searchsorted(cells[order], cells[order])
    return ranks


def area_weights(pixels: Floats) -> Floats:
    """Returns weights that sum to 1, with the same total in each large cell that has any pixels."""
    weights = 1 / cell_counts(cells_of(pixels, 80))
    return np.asarray(weights / max(weights.sum(), 1e-9))
