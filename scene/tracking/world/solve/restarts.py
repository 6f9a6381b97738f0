"""Solves a stretch of keyframes again, from every initialisation that two of its views allow.

Adjustment only goes downhill, and a short move fits nearly as well with its depths inside out. So a
solve is believed when these restarts, which owe nothing to it, come to the same or fit worse.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats, nearest_rotation, rotations_by

from .adjust import ROTATION, TRANSLATION, Unknowns, adjust, robust_cost
from .bundle import Bundle, Projection, errors_of
from .camera import (
    Pose,
    area_weights,
    cells_of,
    degrees_between,
    lengths,
    ranks_within,
    rotation_vector,
    unit,
)
from .poses import fit_poses

_CAMERAS, _POINTS = 6, 160
_FEWEST_CELLS = 15


class RestartResult(NamedTuple):
    """How a solve compares with its restarts."""

    first: int  # the earlier of the two cameras
    is_panning: bool  # whether a camera that only rotates explains as much
    parallax: float  # the pixels of motion that rotation does not explain
    better: Pose | None = None  # the later camera relative to the earlier, if a restart won
    gain: float = 1.0  # the solve's cost over the winner's
    degrees: float = 0.0  # the rotation between the solve and the winner

    @property
    def refutes(self) -> bool:
        return self.gain > 1.5 and self.degrees > 3 and self.parallax > 8 and not self.is_panning


def try_restarts(bundle: Bundle, tolerance: float, unknowns: Unknowns) -> RestartResult | None:
    """Restarts the stretch that ends at the last camera.

    Returns None if no view shares enough with it.
    """
    last = len(bundle.centres) - 1
    newest = bundle.seen_by(last)
    is_seen = np.zeros(len(bundle.points.inv_depth), bool)
    is_seen[newest.ids] = True
    # Shared points are counted by area, since people stay in view longer than the room behind them.
    cells = np.zeros(len(is_seen), np.intp)
    cells[newest.ids] = cells_of(newest.pixels)
    kept = is_seen[bundle.observations.ids] & (bundle.camera_of < last)
    camera_cells = bundle.camera_of[kept] * 256 + cells[bundle.observations.ids[kept]]
    areas = np.bincount(np.unique(camera_cells) // 256)
    if areas.max(initial=0) < _FEWEST_CELLS:
        return None
    first = int(np.argmax(areas >= max(0.55 * areas.max(), _FEWEST_CELLS)))
    both = newest.only(np.isin(newest.ids, bundle.seen_by(first).ids))
    ranks = ranks_within(cells_of(both.pixels))
    most = np.clip(1.3 * (ranks == 0).sum(), 60, _POINTS)
    is_seen[:] = False
    is_seen[both.ids[np.argsort(ranks, kind="stable")[: int(most)]]] = True
    cameras = np.unique(np.linspace(first, last, _CAMERAS).round().astype(np.intp))
    sample = bundle.part(cameras, is_seen)
    unknowns = replace(unknowns, fixed=1, camera=ROTATION + TRANSLATION)

    panning = solve_as_pan(sample, tolerance, unknowns)
    starts = _starts(sample, tolerance)
    candidates = [_restarted(sample, 0, len(cameras) - 1, pose) for pose in starts]
    rough = [adjust(each, unknowns, 2 * tolerance, 4, 0.02) for each in (sample, *candidates)]
    solves = [adjust(each, unknowns, tolerance, 5, 0.01) for each in rough]
    costs = [robust_cost(Projection(each).squares, tolerance) for each in solves]
    own, best = solves[0], solves[int(np.argmin(costs))]
    before, after = (
        unit(panning.intrinsics.rays(_pixels_by_id(sample, at)) @ panning.rotations[at])
        for at in (0, len(cameras) - 1)
    )
    unexplained = float(np.percentile(lengths(before - after), 70)) * sample.intrinsics.focal
    restart = RestartResult(first, _is_panning(panning, best), unexplained)
    if min(costs) > 0.97 * costs[0]:
        return restart
    degrees = degrees_between(_relative(own).rotation, _relative(best).rotation)
    return restart._replace(better=_relative(best), gain=costs[0] / min(costs), degrees=degrees)


def solve_as_pan(bundle: Bundle, tolerance: float, unknowns: Unknowns) -> Bundle:
    """Returns the best solve in which the camera only rotates."""
    still = replace(bundle, centres=bundle.centres * 0 + bundle.centres[0]).reseeded(1)
    camera = tuple(at for at in unknowns.camera if at not in TRANSLATION)
    unknowns = replace(unknowns, camera=camera)
    return adjust(adjust(still, unknowns, 4 * tolerance, 3, 0.01), unknowns, tolerance, 5, 0.01)


def with_best_restart(bundle: Bundle, restart: RestartResult, fixed: int) -> Bundle:
    """Returns the bundle with the winning restart's motion, at the scale of the cameras before it."""
    assert restart.better
    first, last = restart.first, len(bundle.centres) - 1
    candidate, start = _restarted(bundle, first, last, restart.better), bundle.pose(first)
    shared = np.intersect1d(bundle.seen_by(first).ids, bundle.seen_by(last).ids)
    shared = shared[np.argsort(bundle.points.variance[shared])[: len(shared) // 2]]
    old, new = (
        each.points.inv_depth[shared]
        / lengths(each.points.only(shared).rays_from(each.centres[first]))
        for each in (bundle, candidate)
    )
    scale = np.clip(np.median(new + 1e-4) / np.median(old + 1e-4), 0.02, 50)
    turn, kept = candidate.rotations[first].T @ start.rotation, max(first + 1, fixed)
    rotations = candidate.rotations @ turn
    centres = start.centre + scale * (candidate.centres - candidate.centres[first]) @ turn
    rotations[:kept], centres[:kept] = bundle.rotations[:kept], bundle.centres[:kept]
    moved = replace(bundle, rotations=rotations, centres=centres)
    return moved.reseeded(bundle.points.usual_inv_depth).triangulated()


def _restarted(bundle: Bundle, first: int, last: int, relative: Pose) -> Bundle:
    """Returns the bundle with every camera and point worked out from one motion between two cameras."""
    shares = np.clip((np.arange(len(bundle.centres)) - first) / (last - first), 0, 1)[:, None]
    start = bundle.pose(first)
    turn = rotation_vector(bundle.rotations[last].T @ relative.rotation @ start.rotation)
    centres = shares * (relative.centre @ start.rotation)
    rotations = bundle.rotations @ rotations_by(shares * turn)
    bundle = replace(bundle, rotations=rotations, centres=centres)
    is_in_pair = (bundle.camera_of == first) | (bundle.camera_of == last)
    bundle = bundle.reseeded(1).triangulated(is_in_pair)
    fitted, _ = fit_poses(bundle, 1, panning=False)
    return fitted.reseeded(fitted.points.usual_inv_depth).triangulated()


def _relative(bundle: Bundle) -> Pose:
    """Returns the last camera relative to the first, in units of the points' usual distance."""
    moved = (bundle.centres[-1] - bundle.centres[0]) * bundle.points.usual_inv_depth
    return Pose(bundle.rotations[-1] @ bundle.rotations[0].T, bundle.rotations[0] @ moved)


def _pixels_by_id(bundle: Bundle, camera: int) -> Floats:
    """Returns a camera's observed pixels, in the order of their points."""
    seen = bundle.seen_by(camera)
    return seen.pixels[np.argsort(seen.ids)]


def _is_panning(panning: Bundle, moving: Bundle) -> bool:
    """Returns whether rotation alone explains the pictures.

    People who cross a pan fit as near things too, so parallax counts only if it is widespread or on
    the ground.
    """
    pan_errors, errors = (
        np.sqrt(each.sums(errors_of(each) ** 2) / each.sums(each.camera_of >= 0))
        for each in (panning, moving)
    )
    noise = float(np.median(errors))
    fits = errors < 3 * noise + 0.1
    has_parallax = fits & (pan_errors > 2 * errors + max(noise, 0.15))
    pixels = _pixels_by_id(panning, 0)
    weights = area_weights(pixels) * fits
    is_low = pixels[:, 1] >= np.percentile(pixels[:, 1], 75)
    is_underfoot = weights @ (has_parallax & is_low) > 0.7 * (weights @ is_low)
    return not (weights @ has_parallax > 0.4 * weights.sum() or is_underfoot)


def _starts(sample: Bundle, tolerance: float) -> Iterator[Pose]:
    """Yields distinct motions from the first camera to the last, each with most points in front of both."""
    ends = 0, len(sample.centres) - 1
    before, after = (sample.intrinsics.rays(_pixels_by_id(sample, camera)) for camera in ends)
    tried: list[Pose] = []
    for rotation, shift in _motions(before, after, 1.5 * tolerance / sample.intrinsics.focal):
        centre = unit(-shift @ rotation)
        miss, slope = np.cross(after @ rotation, before), np.cross(after @ rotation, centre)
        inv_depth = (miss * slope).sum(axis=1) / ((slope * slope).sum(axis=1) + 1e-6)
        if np.median(inv_depth) < 0:
            centre, inv_depth = -centre, -inv_depth
        is_new = all(
            degrees_between(rotation, each.rotation) > 1 or centre @ unit(each.centre) < 0.95
            for each in tried
        )
        if is_new and np.isfinite(inv_depth).all() and lengths(centre) > 0.5:
            tried.append(Pose(rotation, centre * max(float(np.median(inv_depth)), 1e-3)))
            yield tried[-1]


def _motions(before: Floats, after: Floats, limit: float) -> Iterator[tuple[Floats, Floats]]:
    """Yields the rotations and translations that the essential matrix and the homography decompose into."""
    first, second = before[:, :2] / before[:, 2:], after[:, :2] / after[:, 2:]
    alone = nearest_rotation(after.T @ before)
    essential, _ = cv2.findEssentialMat(first, second, np.eye(3), cv2.RANSAC, 0.99, limit, 100)
    if essential is not None:
        *rotations, shift = cv2.decomposeEssentialMat(essential[:3])
        nearer = min(rotations, key=lambda each: degrees_between(np.asarray(each), alone))
        yield np.asarray(nearer), np.ravel(shift)
    homography, _ = cv2.findHomography(first, second, cv2.RANSAC, 3 * limit, maxIters=200)
    if homography is not None:
        _, turns, shifts, _ = cv2.decomposeHomographyMat(homography, np.eye(3))
        for rotation, shift in zip(turns[::2], shifts[::2], strict=True):
            if np.isfinite(rotation).all() and np.isfinite(shift).all():
                yield np.asarray(rotation), np.ravel(shift)
