"""Holds a bundle of cameras, points and observations, and gives its errors and their Jacobians."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.system.threads.priority import give_way

from .camera import Flags, Indices, Intrinsics, Observations, Pose, cell_counts, cells_of, rotated


class Points(NamedTuple):
    """Points in inverse-depth form, so that a pan or a far point needs no special case.

    Each is at `origin + direction / inv_depth`.
    """

    origins: Floats
    directions: Floats
    inv_depth: Floats
    variance: Floats  # the variance of the inverse depth

    def only(self, kept: Flags | Indices) -> "Points":
        return Points(*(each[kept] for each in self))

    def rays_from(self, centres: Floats) -> Floats:
        """Returns the rays from camera centres to the points, as long as the distance times the inverse depth."""
        return np.asarray(self.directions + self.inv_depth[:, None] * (self.origins - centres))

    def seen_from(self, pose: Pose) -> Floats:
        return np.asarray(self.rays_from(pose.centre) @ pose.rotation.T)

    @property
    def positions(self) -> Floats:
        return np.asarray(self.origins + self.directions / self.inv_depth[:, None])

    @property
    def usual_inv_depth(self) -> float:
        """A typical inverse depth.

        It is above the median, which is 0 when most of the picture is far away.
        """
        ordered = np.sort(self.inv_depth)
        return max(float(ordered[len(ordered) * 2 // 3]), 1e-3) if len(ordered) else 1.0


@dataclass(frozen=True)
class Bundle:
    """Cameras, points, and the observations that link them."""

    intrinsics: Intrinsics
    rotations: Floats
    centres: Floats
    zooms: Floats  # each camera's own factor on the focal length
    points: Points
    camera_of: Indices  # each observation's camera, in ascending order
    observations: Observations  # with ids that are rows of `points`

    @classmethod
    def of(
        cls, intrinsics: Intrinsics, poses: list[Pose], points: Points, seen: list[Observations]
    ) -> "Bundle":
        speeds = [each.speeds for each in seen if each.speeds is not None]
        return cls(
            intrinsics,
            np.array([pose.rotation for pose in poses]),
            np.array([pose.centre for pose in poses]),
            np.ones(len(poses)),
            points,
            np.repeat(np.arange(len(seen)), [len(each.ids) for each in seen]),
            Observations(
                np.concatenate([each.ids for each in seen]),
                np.concatenate([each.pixels for each in seen], dtype=float),
                np.concatenate(speeds, dtype=float) if len(speeds) == len(seen) else None,
            ),
        )

    def pose(self, camera: int) -> Pose:
        return Pose(self.rotations[camera], self.centres[camera])

    def seen_by(self, camera: int) -> Observations:
        return self.observations.only(self.camera_of == camera)

    def part(self, cameras: Indices, points: Flags) -> "Bundle":
        """Returns the bundle of only some cameras and points.

        The cameras must be in ascending order.
        """
        kept = np.isin(self.camera_of, cameras) & points[self.observations.ids]
        seen = self.observations.only(kept)
        rows, ids = np.unique(seen.ids, return_inverse=True)
        return Bundle(
            self.intrinsics,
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
        count = len(self.points.inv_depth)
        return np.asarray(np.bincount(self.observations.ids, values, count), float)

    def reseeded(self, inv_depth: float) -> "Bundle":
        """Returns the bundle with each point at this inverse depth on the ray of its first observation."""
        _, first = np.unique(self.observations.ids, return_index=True)
        homes, same = self.camera_of[first], np.full(len(first), inv_depth)
        rays = self.intrinsics.rays(self.observations.pixels[first] / self.zooms[homes, None])
        directions = rotated(self.rotations[homes].swapaxes(1, 2), rays)
        return replace(self, points=Points(self.centres[homes], directions, same, same**2))

    def triangulated(self, used: Flags | bool = True) -> "Bundle":
        """Returns the bundle with each inverse depth fitted alone.

        A point with no parallax stays as it is.
        """
        points, cameras, ids = self.points, self.camera_of, self.observations.ids
        rays = self.intrinsics.rays(self.observations.pixels)
        rays = rotated(self.rotations[cameras].swapaxes(1, 2), rays) * self.intrinsics.focal
        miss = np.cross(rays, points.directions[ids])
        slope = np.cross(rays, points.origins[ids] - self.centres[cameras])
        prior = 1 / points.usual_inv_depth**2
        weight = self.sums((slope * slope).sum(1) * used) + prior
        inv_depth = (prior * points.inv_depth - self.sums((slope * miss).sum(1) * used)) / weight
        points = points._replace(inv_depth=np.maximum(inv_depth, 0), variance=1 / weight)
        return replace(self, points=points)

    @cached_property
    def shares(self) -> Floats:
        """A weight for each observation, which is less where others crowd round it."""
        return 1.5 / cell_counts(self.camera_of * 256 + cells_of(self.observations.pixels))

    @cached_property
    def spans(self) -> Indices:
        """The start of each camera's observations: camera k has those from `spans[k]` up to `spans[k + 1]`."""
        return np.searchsorted(self.camera_of, np.arange(len(self.centres) + 1))


class Jacobians(NamedTuple):
    """The derivatives of the reprojection errors, each as (x or y, unknown, observation)."""

    camera: Floats  # by rotation (3), translation (3) and the logarithm of the zoom
    direction: Floats  # by a point's direction
    inv_depth: Floats


class Projection:
    """A bundle's reprojection errors in pixels.

    Observations are on the last axis, where NumPy is quickest.
    """

    def __init__(self, bundle: Bundle) -> None:
        give_way()
        self.bundle = bundle
        cameras, seen, intrinsics = bundle.camera_of, bundle.observations, bundle.intrinsics
        origins, directions, inv_depth, _ = bundle.points
        self._rotations = bundle.rotations.transpose(1, 2, 0).take(cameras, axis=2)
        self._baselines = origins.T.take(seen.ids, axis=1) - bundle.centres.T.take(cameras, axis=1)
        self._inv_depth = inv_depth[seen.ids]
        rays = directions.T.take(seen.ids, axis=1) + self._inv_depth * self._baselines
        rays = np.einsum("ijn,jn->in", self._rotations, rays)
        self._depths = np.maximum(rays[2], 0.02)
        self._flat = flat = np.clip(rays[:2] / self._depths, -3, 3)
        self._radii = np.minimum(flat[0] ** 2 + flat[1] ** 2, 1.5)
        self._focals = intrinsics.focal * bundle.zooms[cameras]
        self._scales = self._focals * (1 + intrinsics.k1 * self._radii)
        self.errors = flat * self._scales - seen.pixels.T
        if seen.speeds is not None:
            delays = intrinsics.readout_x * flat[0] + intrinsics.readout_y * flat[1]
            self.errors += delays * seen.speeds.T
        self.squares = self.errors[0] ** 2 + self.errors[1] ** 2

    def jacobians(self) -> Jacobians:
        flat, (x, y) = self._flat, self._flat
        ray = np.empty((2, 3, len(x)))
        ray[:, :2] = flat[:, None] * (flat * (2 * self.bundle.intrinsics.k1 * self._focals))
        ray[0, 0] += self._scales
        ray[1, 1] += self._scales
        ray[:, 2] = -(ray[:, 0] * x + ray[:, 1] * y)
        camera = np.empty((2, 7, len(x)))
        camera[:, 0] = y * ray[:, 2] - ray[:, 1]
        camera[:, 1] = ray[:, 0] - x * ray[:, 2]
        camera[:, 2] = x * ray[:, 1] - y * ray[:, 0]
        direction = np.einsum("rin,ijn->rjn", ray / self._depths, self._rotations)
        camera[:, 3:6] = direction * -self._inv_depth
        camera[:, 6] = flat * self._scales
        return Jacobians(camera, direction, np.einsum("rjn,jn->rn", direction, self._baselines))

    def intrinsics_jacobian(self) -> Floats:
        """Returns the derivatives by the intrinsics, with the focal length taken as its logarithm."""
        flat, speeds = self._flat, self.bundle.observations.speeds
        skews = [flat * 0] * 2 if speeds is None else [speeds.T * flat[0], speeds.T * flat[1]]
        return np.stack([flat * self._scales, flat * (self._focals * self._radii), *skews], axis=1)


def errors_of(bundle: Bundle) -> Floats:
    return np.asarray(np.sqrt(Projection(bundle).squares))
