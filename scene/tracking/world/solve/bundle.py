"""Holds a bundle of cameras, points and observations, and gives its errors and their Jacobians."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.system.threads.priority import give_way

from .camera import (
    Flags,
    Indices,
    Optics,
    Pose,
    Sightings,
    cells_of,
    crowding,
    lengths,
    turned,
    unit,
)


class Points(NamedTuple):
    """Points in inverse-depth form, so that a pan or a far point needs no special case.

    Each is at `origin + direction / inv_depth`.
    """

    origins: Floats
    directions: Floats
    nearness: Floats
    variance: Floats  # the variance of the inverse depth

    def only(self, kept: Flags | Indices) -> "Points":
        return Points(*(each[kept] for each in self))

    def rays_from(self, centres: Floats) -> Floats:
        """Returns the rays from camera centres to the points, as long as the distance times the inverse depth."""
        return np.asarray(self.directions + self.nearness[:, None] * (self.origins - centres))

    def seen_from(self, pose: Pose) -> Floats:
        return np.asarray(self.rays_from(pose.centre) @ pose.rotation.T)

    @property
    def places(self) -> Floats:
        return np.asarray(self.origins + self.directions / self.nearness[:, None])

    @property
    def usual_nearness(self) -> float:
        """A typical inverse depth.

        It is above the median, which is 0 when most of the picture is far away.
        """
        ordered = np.sort(self.nearness)
        return max(float(ordered[len(ordered) * 2 // 3]), 1e-3) if len(ordered) else 1.0


@dataclass(frozen=True)
class Bundle:
    """Cameras, points, and the observations that link them."""

    optics: Optics
    rotations: Floats
    centres: Floats
    zooms: Floats  # each camera's own factor on the focal length
    points: Points
    camera_of: Indices  # each observation's camera, in ascending order
    sightings: Sightings  # with ids that are rows of `points`

    @classmethod
    def of(
        cls, optics: Optics, poses: list[Pose], points: Points, seen: list[Sightings]
    ) -> "Bundle":
        speeds = [each.speeds for each in seen if each.speeds is not None]
        return cls(
            optics,
            np.array([pose.rotation for pose in poses]),
            np.array([pose.centre for pose in poses]),
            np.ones(len(poses)),
            points,
            np.repeat(np.arange(len(seen)), [len(each.ids) for each in seen]),
            Sightings(
                np.concatenate([each.ids for each in seen]),
                np.concatenate([each.pixels for each in seen], dtype=float),
                np.concatenate(speeds, dtype=float) if len(speeds) == len(seen) else None,
            ),
        )

    def pose(self, camera: int) -> Pose:
        return Pose(self.rotations[camera], self.centres[camera])

    def seen_by(self, camera: int) -> Sightings:
        return self.sightings.only(self.camera_of == camera)

    def part(self, cameras: Indices, points: Flags) -> "Bundle":
        """Returns the bundle of only some cameras and points.

        The cameras must be in ascending order.
        """
        kept = np.isin(self.camera_of, cameras) & points[self.sightings.ids]
        seen = self.sightings.only(kept)
        rows, ids = np.unique(seen.ids, return_inverse=True)
        return Bundle(
            self.optics,
            self.rotations[cameras],
            self.centres[cameras],
            self.zooms[cameras],
            self.points.only(rows),
            np.searchsorted(cameras, self.camera_of[kept]),
            seen._replace(ids=ids),
        )

    def sums(self, values: Floats | Flags) -> Floats:
        """Returns, for each point, the sum of the values of its observations."""
        give_way()
        return np.asarray(np.bincount(self.sightings.ids, values, len(self.points.nearness)), float)

    def reseeded(self, nearness: float) -> "Bundle":
        """Returns the bundle with each point at this inverse depth on the ray of its first observation."""
        _, first = np.unique(self.sightings.ids, return_index=True)
        homes, same = self.camera_of[first], np.full(len(first), nearness)
        rays = self.optics.rays(self.sightings.pixels[first] / self.zooms[homes, None])
        directions = turned(self.rotations[homes].swapaxes(1, 2), rays)
        return replace(self, points=Points(self.centres[homes], directions, same, same**2))

    def triangulated(self, used: Flags | bool = True) -> "Bundle":
        """Returns the bundle with each inverse depth fitted alone.

        A point with no parallax stays as it is.
        """
        points, cameras, ids = self.points, self.camera_of, self.sightings.ids
        rays = self.optics.rays(self.sightings.pixels)
        rays = turned(self.rotations[cameras].swapaxes(1, 2), rays) * self.optics.focal
        miss = np.cross(rays, points.directions[ids])
        slope = np.cross(rays, points.origins[ids] - self.centres[cameras])
        prior = 1 / points.usual_nearness**2
        weight = self.sums((slope * slope).sum(1) * used) + prior
        nearness = (prior * points.nearness - self.sums((slope * miss).sum(1) * used)) / weight
        return replace(
            self, points=points._replace(nearness=np.maximum(nearness, 0), variance=1 / weight)
        )

    @cached_property
    def shares(self) -> Floats:
        """A weight for each observation, which is less where others crowd round it."""
        return 1.5 / crowding(self.camera_of * 256 + cells_of(self.sightings.pixels))

    @cached_property
    def spans(self) -> Indices:
        """The start of each camera's observations: camera k has those from `spans[k]` up to `spans[k + 1]`."""
        return np.searchsorted(self.camera_of, np.arange(len(self.centres) + 1))


class Slopes(NamedTuple):
    """The derivatives of the reprojection errors, each as (x or y, unknown, observation)."""

    camera: Floats  # by rotation (3), translation (3) and the logarithm of the zoom
    world: Floats  # by a point's direction
    nearness: Floats


class Projection:
    """A bundle's reprojection errors in pixels.

    Observations are on the last axis, where NumPy is quickest.
    """

    def __init__(self, bundle: Bundle) -> None:
        give_way()
        self.bundle = bundle
        cameras, seen, optics = bundle.camera_of, bundle.sightings, bundle.optics
        origins, directions, nearness, _ = bundle.points
        self._rotations = bundle.rotations.transpose(1, 2, 0).take(cameras, axis=2)
        self._baselines = origins.T.take(seen.ids, axis=1) - bundle.centres.T.take(cameras, axis=1)
        self._nearness = nearness[seen.ids]
        rays = directions.T.take(seen.ids, axis=1) + self._nearness * self._baselines
        rays = np.einsum("ijn,jn->in", self._rotations, rays)
        self._depths = np.maximum(rays[2], 0.02)
        self._flat = flat = np.clip(rays[:2] / self._depths, -3, 3)
        self._radii = np.minimum(flat[0] ** 2 + flat[1] ** 2, 1.5)
        self._focals = optics.focal * bundle.zooms[cameras]
        self._scales = self._focals * (1 + optics.k1 * self._radii)
        self.errors = flat * self._scales - seen.pixels.T
        if seen.speeds is not None:
            delays = optics.sweep_across * flat[0] + optics.sweep_down * flat[1]
            self.errors += delays * seen.speeds.T
        self.squares = self.errors[0] ** 2 + self.errors[1] ** 2

    def slopes(self) -> Slopes:
        flat, (x, y) = self._flat, self._flat
        ray = np.empty((2, 3, len(x)))
        ray[:, :2] = flat[:, None] * (flat * (2 * self.bundle.optics.k1 * self._focals))
        ray[0, 0] += self._scales
        ray[1, 1] += self._scales
        ray[:, 2] = -(ray[:, 0] * x + ray[:, 1] * y)
        camera = np.empty((2, 7, len(x)))
        camera[:, 0] = y * ray[:, 2] - ray[:, 1]
        camera[:, 1] = ray[:, 0] - x * ray[:, 2]
        camera[:, 2] = x * ray[:, 1] - y * ray[:, 0]
        world = np.einsum("rin,ijn->rjn", ray / self._depths, self._rotations)
        camera[:, 3:6] = world * -self._nearness
        camera[:, 6] = flat * self._scales
        return Slopes(camera, world, np.einsum("rjn,jn->rn", world, self._baselines))

    def optics_slopes(self) -> Floats:
        """Returns the derivatives by the intrinsics, with the focal length taken as its logarithm."""
        flat, speeds = self._flat, self.bundle.sightings.speeds
        skews = [flat * 0] * 2 if speeds is None else [speeds.T * flat[0], speeds.T * flat[1]]
        return np.stack([flat * self._scales, flat * (self._focals * self._radii), *skews], axis=1)


def errors_of(bundle: Bundle) -> Floats:
    return np.asarray(np.sqrt(Projection(bundle).squares))


def tangents(directions: Floats) -> Floats:
    """Returns two unit vectors at right angles to each direction, as (direction, 2, 3)."""
    helper = np.eye(3)[np.abs(directions).argmin(axis=1)]
    first = unit(np.cross(directions, helper))
    return np.stack([first, np.cross(directions, first)], axis=1)


def parallax(first: Floats, second: Floats) -> Floats:
    """Returns the angle in radians between each pair of rays. It is accurate for small angles."""
    return lengths(unit(first) - unit(second))
