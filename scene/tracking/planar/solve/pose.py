"""Solves rigid poses from observations of a flat target.

Inside this module the camera is OpenCV's, with +Y down and looking along +Z.

A flat target has two poses that look almost alike, mirrored about the line of sight. One frame of a
small target cannot tell them apart, so the choice is made over many.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats, rotations_by
from scene.tracking.planar import geometry
from scene.tracking.planar.geometry import Observation

# The normal is expected to turn this far between frames. That only matters where the picture says
# little about tilt, so it steadies small and head-on targets without making any corner lag.
_TURN = math.radians(2.5)
_FLIP_EVIDENCE = 25.0


class Batch(NamedTuple):
    """Several observations, stacked into arrays."""

    model: Floats  # [n, 4, 3], metres
    pixels: Floats  # [n, 4, 2]
    roots: Floats  # [n, 8, 8], square roots of the information

    @classmethod
    def of(cls, observations: Sequence[Observation], size: tuple[float, float]) -> "Batch":
        uvs = np.array([each.uvs for each in observations])
        model = np.zeros((len(uvs), 4, 3))
        model[..., :2] = (uvs - 0.5) * (size[0], -size[1])
        pixels = np.array([geometry.apply(each.homography, each.uvs) for each in observations])
        information = np.array([each.information for each in observations])
        return cls(model, pixels, np.linalg.cholesky(information).swapaxes(1, 2))

    def take(self, indices: ArrayLike) -> "Batch":
        return Batch(*(each[np.asarray(indices, int)] for each in self))


class PoseFits(NamedTuple):
    """Fitted poses, as camera from target, and their weighted squared reprojection errors."""

    rotations: Floats
    translations: Floats
    costs: Floats


def both_poses(batch: Batch, lens: Lens, focals: Floats | None = None) -> PoseFits:
    """Returns the two poses of each observation, in consecutive rows.

    `focals` gives each observation a focal length of its own.
    """
    count = len(batch.model)
    scale = np.tile(lens.focal, (count, 1)) if focals is None else np.column_stack([focals, focals])
    rays = (batch.pixels - lens.centre) / scale[:, None]
    rotations, translations = _planar_poses(batch.model, rays)
    twice = np.repeat(np.arange(count), 2)
    return _refine(batch.take(twice), lens, scale[twice], rotations, translations, None, 8)


def _planar_poses(model: Floats, rays: Floats) -> tuple[Floats, Floats]:
    """Returns both first guesses at each pose, from the affine map at the target's middle.

    The map is taken in a camera that is turned to look straight at the target.
    """
    middle = model.mean(axis=1)
    sight = np.column_stack([rays.mean(axis=1), np.ones(len(rays))])
    sight /= np.linalg.norm(sight, axis=1, keepdims=True)
    right = np.cross([0.0, 1, 0], sight)
    right /= np.linalg.norm(right, axis=1, keepdims=True)
    turn = np.stack([right, np.cross(sight, right), sight], axis=2)
    turned = np.concatenate([rays, np.ones_like(rays[..., :1])], axis=2) @ turn
    flat = turned[..., :2] / turned[..., 2:]
    affine = (np.linalg.pinv((model - middle[:, None])[..., :2]) @ flat).swapaxes(1, 2)
    _, lengths, axes = np.linalg.svd(affine)
    # The lean is never quite zero, since exactly head-on is a saddle that the solver could not
    # leave.
    lean = np.sqrt(np.maximum(1 - (lengths[:, 1] / lengths[:, 0]) ** 2, 1e-3))[:, None] * axes[:, 1]
    rotations = []
    for sign in (1, -1):
        columns = np.concatenate([affine / lengths[:, :1, None], sign * lean[:, None]], axis=1)
        normal = np.cross(columns[..., 0], columns[..., 1])
        left, _, rest = np.linalg.svd(np.concatenate([columns, normal[..., None]], axis=2))
        rotations.append(turn @ left @ rest)
    both = np.stack(rotations, axis=1)
    places = (sight / lengths[:, :1])[:, None] - (both @ middle[:, None, :, None])[..., 0]
    return both.reshape(-1, 3, 3), places.reshape(-1, 3)


def _refine(
    batch: Batch,
    lens: Lens,
    focals: Floats,
    rotations: Floats,
    translations: Floats,
    normals: Floats | None,
    iterations: int,
) -> PoseFits:
    """Refines all the poses at once by Levenberg-Marquardt.

    `normals` are priors from the last frame.
    """
    count = len(rotations)

    def linearise(rotations: Floats, translations: Floats) -> tuple[Floats, Floats]:
        arms = batch.model @ rotations.swapaxes(1, 2)
        points = arms + translations[:, None]
        depth = np.maximum(points[..., 2:], 1e-9)
        errors = points[..., :2] / depth * focals[:, None] + lens.centre - batch.pixels
        to_pixels = np.zeros((count, 4, 2, 3))
        to_pixels[..., 0, 0] = to_pixels[..., 1, 1] = 1
        to_pixels[..., 2] = -points[..., :2] / depth
        to_pixels *= (focals[:, None] / depth)[..., None]
        rows = np.concatenate([-to_pixels @ _cross_matrices(arms), to_pixels], axis=3)
        rows = batch.roots @ rows.reshape(count, 8, 6)
        errors = batch.roots @ errors.reshape(count, 8, 1)
        if normals is None:
            return rows, errors
        own = rotations[..., 2]
        pull = np.concatenate([-_cross_matrices(own), np.zeros((count, 3, 3))], axis=2) / _TURN
        return np.hstack([rows, pull]), np.hstack([errors, (own - normals)[..., None] / _TURN])

    rows, errors = linearise(rotations, translations)
    costs, damping = (errors**2).sum(axis=(1, 2)), np.full(count, 1e-5)
    for _ in range(iterations):
        normal = rows.swapaxes(1, 2) @ rows
        normal = normal * (1 + damping[:, None, None] * np.eye(6)) + 1e-9 * np.eye(6)
        steps = -np.linalg.solve(normal, rows.swapaxes(1, 2) @ errors)[..., 0]
        trial = rotations_by(steps[:, :3]) @ rotations, translations + steps[:, 3:]
        new_rows, new_errors = linearise(*trial)
        new_costs = (new_errors**2).sum(axis=(1, 2))
        is_settled = (np.abs(new_costs - costs) < 1e-3 * costs + 1e-3).all()
        better = new_costs < costs
        wide = better[:, None, None]
        rotations = np.where(wide, trial[0], rotations)
        translations = np.where(wide[:, 0], trial[1], translations)
        rows, errors = np.where(wide, new_rows, rows), np.where(wide, new_errors, errors)
        costs, damping = np.minimum(costs, new_costs), damping * np.where(better, 0.2, 30)
        if is_settled:
            break
    return PoseFits(rotations, translations, costs)


_EPSILON = np.zeros((3, 3, 3))
_EPSILON[[0, 1, 2], [2, 0, 1], [1, 2, 0]], _EPSILON[[0, 1, 2], [1, 2, 0], [2, 0, 1]] = 1, -1


def _cross_matrices(vectors: Floats) -> Floats:
    return np.asarray((vectors @ _EPSILON.reshape(3, 9)).reshape(*vectors.shape, 3))


def _smoothed(
    batch: Batch, lens: Lens, fits: PoseFits, row: int, normal: Floats | None
) -> PoseFits:
    """Returns one fit, pulled toward the previous frame's normal as far as its pixels allow."""
    one = PoseFits(*(each[row : row + 1] for each in fits))
    if normal is None:
        return one
    return _refine(batch, lens, np.array([lens.focal]), one[0], one[1], normal[None], 4)


def _camera_from_anchor(fit: PoseFits, *, mirrored: bool) -> Floats:
    """Returns a fit as a matrix for the scene's camera, which has +Y up and looks along -Z."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = fit.rotations[0], fit.translations[0]
    pose[1:3] *= -1
    # A mirrored print fits as one seen from behind. Its +Z still has to come out of the paper.
    pose[:3, 2] *= -1 if mirrored else 1
    return pose


def _evidence(costs: Floats) -> Floats:
    """Returns how much worse each of two poses fits.

    If both fit poorly, the noise is taken as larger.
    """
    least = costs.min(axis=-1, keepdims=True)
    return np.asarray(np.minimum((costs - least) / np.maximum(least / 2, 1), _FLIP_EVIDENCE / 2))


def solve_run(
    observations: Sequence[Observation], size: tuple[float, float], lens: Lens
) -> list[Floats]:
    """Returns the poses of consecutive frames, on the smoothest path that fits them (Viterbi)."""
    batch = Batch.of(observations, size)
    fits = both_poses(batch, lens)
    normals = fits.rotations[..., 2].reshape(-1, 2, 3)
    evidence = _evidence(fits.costs.reshape(-1, 2))
    totals, choices = evidence[0], []
    for before, after, own in zip(normals, normals[1:], evidence[1:], strict=False):
        turns = np.linalg.norm(after[:, None] - before, axis=2) / (2 * _TURN)
        paths = totals + np.minimum(turns**2, 4 * _FLIP_EVIDENCE)
        choices.append(paths.argmin(axis=1))
        totals = paths.min(axis=1) + own
    path = [int(totals.argmin())]
    for choice in reversed(choices):
        path.append(int(choice[path[-1]]))
    poses, normal = [], None
    for index, side in enumerate(reversed(path)):
        fit = _smoothed(batch.take([index]), lens, fits, 2 * index + side, normal)
        normal = fit.rotations[0, :, 2]
        poses.append(_camera_from_anchor(fit, mirrored=observations[index].mirrored))
    return poses


class LivePose:
    """Solves one target's pose, live.

    It keeps to the last pose's side until the evidence adds up against it.
    """

    def __init__(self) -> None:
        self._normal: Floats | None = None
        self._doubt = 0.0

    def solve(self, observation: Observation, size: tuple[float, float], lens: Lens) -> Floats:
        batch = Batch.of([observation], size)
        fits = both_poses(batch, lens)
        evidence = _evidence(fits.costs)
        side = int(evidence.argmin())
        if self._normal is not None:
            side = int((fits.rotations[..., 2] @ self._normal).argmax())
            doubt = 0.9 * self._doubt + evidence[side] - evidence[1 - side]
            self._doubt = max(doubt, -_FLIP_EVIDENCE)
            if self._doubt > _FLIP_EVIDENCE:
                side, self._doubt, self._normal = 1 - side, 0.0, None
        fit = _smoothed(batch, lens, fits, side, self._normal)
        self._normal = fit.rotations[0, :, 2]
        return _camera_from_anchor(fit, mirrored=observation.mirrored)
