"""Holds the map: keyframes, and points that are stored as a pixel and an inverse depth in one of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scene.model.geometry.transforms import Floats

from .bundle import Bundle, Points
from .camera import Flags, Indices, Intrinsics, Observations, Pose, lengths, rotated
from .poses import fit_poses

_POINT = np.dtype(
    [
        ("home", np.int32),
        ("pixel", float, 2),
        ("inv_depth", float),
        ("variance", float),
        ("views", np.int32),  # the keyframes that show it; 0 if it is not in the map
        ("is_outlier", bool),  # rejected for good
        ("is_suspect", bool),  # distrusted until its next adjustment
    ],
    align=True,
)
_POSE = np.dtype([("rotation", float, (3, 3)), ("centre", float, 3)])


@dataclass
class Keyframe:
    frame: int
    observations: Observations


class Submap(NamedTuple):
    """A copy of part of the map, which another thread may adjust.

    Its first `fixed` cameras stay put.
    """

    bundle: Bundle
    keyframes: Indices
    ids: Indices
    fixed: int


class WorldMap:
    """The keyframes and points of one shot.

    `table` has a row for each track's id. A point's `home` is the keyframe that first showed it, in
    which its pixel and inverse depth are given.
    """

    def __init__(self, intrinsics: Intrinsics) -> None:
        self.intrinsics = intrinsics
        self.is_panning = True  # No parallax has been seen yet.
        self.noise = 0.3  # the median reprojection error, in pixels
        self.keyframes: list[Keyframe] = []
        self.table = np.zeros(4096, _POINT)
        self._poses = np.zeros(64, _POSE)

    @property
    def tolerance(self) -> float:
        """The reprojection error in pixels beyond which an observation starts to count less."""
        return min(max(2 * self.noise, 0.25), 2)

    def pose(self, keyframe: int) -> Pose:
        row = self._poses[keyframe % len(self.keyframes)].copy()
        return Pose(row["rotation"], row["centre"])

    def usable(self, ids: Indices) -> Flags:
        """Returns whether each point is in the map and is not an outlier."""
        rows = self.table.take(ids, mode="clip")
        return np.asarray((rows["views"] > 0) & ~rows["is_outlier"] & (ids < len(self.table)))

    def trust(self, ids: Indices) -> Floats:
        """Returns each point's weight.

        One that has kept still for long is least likely to be on a person.
        """
        rows = self.table.take(ids, mode="clip")
        is_distrusted = rows["is_suspect"] | rows["is_outlier"]
        return np.where(is_distrusted, 0.002, np.clip(rows["views"] / 5, 0.1, 1) ** 2)

    def points(self, ids: Indices) -> Points:
        rows = self.table.take(ids)
        homes = self._poses.take(rows["home"])
        directions = rotated(homes["rotation"].swapaxes(1, 2), self.intrinsics.rays(rows["pixel"]))
        return Points(homes["centre"], directions, rows["inv_depth"], rows["variance"])

    def fit(
        self, guesses: list[Pose], seen: Sequence[Observations], *, by_area: bool = False
    ) -> tuple[Bundle, Floats]:
        """Fits cameras to the map's points, and returns them with their errors.

        Every point must be usable.
        """
        bundle, ids = self._bundle(guesses, seen)
        trust = self.trust(ids)[bundle.observations.ids]
        trust = trust * bundle.shares if by_area else trust
        return fit_poses(bundle, self.tolerance, panning=self.is_panning, trust=trust)

    def add(self, frame: int, pose: Pose, seen: Observations) -> None:
        """Adds a keyframe, and a point for each of its tracks that is new."""
        number = len(self.keyframes)
        self.keyframes.append(Keyframe(frame, seen))
        if number == len(self._poses):
            self._poses = np.append(self._poses, np.zeros_like(self._poses))
        while seen.ids.max(initial=0) >= len(self.table):
            self.table = np.append(self.table, np.zeros_like(self.table))
        self._poses[number] = pose
        is_new = self.table["views"][seen.ids] == 0
        self.table["home"][seen.ids[is_new]] = number
        self.table["pixel"][seen.ids[is_new]] = seen.pixels[is_new]
        self.table["views"][seen.ids] += 1
        self._guess_depths(number)

    def extend(self, keyframe: int, ids: Indices, pixels: Floats) -> None:
        """Adds to a keyframe its observations of points that were first seen in other keyframes."""
        own = self.keyframes[keyframe].observations
        assert own.speeds is not None
        speeds = np.vstack([own.speeds, own.speeds[_nearest(pixels, own.pixels)]])
        both = Observations(np.append(own.ids, ids), np.vstack([own.pixels, pixels]), speeds)
        self.keyframes[keyframe].observations = both
        self.table["views"][ids] += 1

    def submap(
        self,
        first: int,
        last: int,
        context: int,
        fewest_views: int = 2,
        *,
        with_outliers: bool = False,
    ) -> Submap:
        """Copies keyframes from `first` to before `last`, after about `context` earlier ones that stay fixed."""
        wanted = self.keyframes[first:last]
        ids = np.unique(np.concatenate([each.observations.ids for each in wanted]))
        rows = self.table.take(ids)
        ids = ids[(~rows["is_outlier"] | with_outliers) & (rows["views"] >= fewest_views)]
        homes = np.sort(self.table["home"][ids])
        homes = homes[homes < first]
        spread = homes[np.linspace(0, len(homes) - 1, context * bool(len(homes))).astype(np.intp)]
        fixed = np.union1d(spread, np.arange(max(first - 2, 0), first))
        keyframes = np.append(fixed, np.arange(first, last)).astype(np.intp)
        is_used = np.zeros(len(self.table), bool)
        is_used[ids] = True
        seen = [self.keyframes[each].observations for each in keyframes]
        poses = list(map(self.pose, keyframes.tolist()))
        bundle, ids = self._bundle(poses, [each.only(is_used[each.ids]) for each in seen])
        return Submap(bundle, keyframes, ids, max(len(fixed), 1))

    def store(self, submap: Submap) -> None:
        """Writes an adjusted submap back into the map."""
        bundle, keyframes, ids, _ = submap
        self.intrinsics = bundle.intrinsics
        self._poses["rotation"][keyframes] = bundle.rotations
        self._poses["centre"][keyframes] = bundle.centres
        homes = self._poses.take(self.table["home"][ids])
        rays = rotated(homes["rotation"], bundle.points.rays_from(homes["centre"]))
        self.table["pixel"][ids] = self.intrinsics.pixels(rays)
        self.table["inv_depth"][ids] = bundle.points.inv_depth / lengths(rays)
        self.table["variance"][ids] = bundle.points.variance

    def mark_outliers(self, ids: Indices, outliers: Flags, suspects: Flags) -> None:
        self.table["is_outlier"][ids] |= outliers
        self.table["is_suspect"][ids] = suspects

    def refit(self, keyframe: int, guess: Pose) -> None:
        """Fits the pose of a keyframe that was added while the map before it was being adjusted."""
        seen = self.keyframes[keyframe].observations
        seen = seen.only(self.usable(seen.ids) & (self.table["home"][seen.ids] < keyframe))
        self._poses[keyframe] = self.fit([guess], [seen])[0].pose(0) if len(seen.ids) else guess
        self._guess_depths(keyframe)

    def reverse(self) -> None:
        """Puts the keyframes in time order, for a map that was made from the last frame to the first."""
        count = len(self.keyframes)
        self.keyframes.reverse()
        self._poses = self._poses[:count][::-1].copy()
        self.table["home"] = count - 1 - self.table["home"]

    def _bundle(self, poses: list[Pose], seen: Sequence[Observations]) -> tuple[Bundle, Indices]:
        ids = np.unique(np.concatenate([each.ids for each in seen]))
        rows = [each._replace(ids=np.searchsorted(ids, each.ids)) for each in seen]
        return Bundle.of(self.intrinsics, poses, self.points(ids), rows), ids

    def _guess_depths(self, keyframe: int) -> None:
        """Starts each new point of a keyframe at the depth of the nearest old point in the picture."""
        seen, pose = self.keyframes[keyframe].observations, self.pose(keyframe)
        is_new = self.table["home"][seen.ids] == keyframe
        new, old = seen.only(is_new), seen.only(~is_new & self.usable(seen.ids))
        inv_depth, usual = np.ones(len(new.ids)), 1.0
        if len(old.ids):
            points = self.points(old.ids)
            around = points.inv_depth / lengths(points.rays_from(pose.centre))
            usual = points._replace(inv_depth=around).usual_inv_depth
            inv_depth = np.clip(around[_nearest(new.pixels, old.pixels)], usual / 3, usual * 3)
        self.table["inv_depth"][new.ids] = inv_depth
        self.table["variance"][new.ids] = usual**2


def _nearest(pixels: Floats, others: Floats) -> Indices:
    return np.asarray(((others**2).sum(axis=1) - 2 * pixels @ others.T).argmin(axis=1))
