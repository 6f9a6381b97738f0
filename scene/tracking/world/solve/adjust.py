"""Adjusts a bundle by Levenberg-Marquardt with a robust loss, eliminating the points by Schur."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from scene.model.geometry.transforms import Floats, rotations_by
from scene.system.threads.priority import give_way

from .bundle import Bundle, Points, Projection, tangents
from .camera import Indices, Optics, unit

TURN, MOVE, ZOOM = (0, 1, 2), (3, 4, 5), (6,)
# Points are numbered as they appear, so each run of this many is seen by few cameras.
_POINTS_AT_ONCE = 400
_NEARNESS_PRIOR = 0.02  # the cost in square pixels of an inverse depth that is off by the usual one
_ZOOM_PRIOR = 3.0
_TOLERATED_SKEW = 7  # pixels


@dataclass(frozen=True)
class Freedom:
    """Which parameters an adjustment may change, and the priors on them."""

    held: int = 1  # the number of leading cameras that do not move
    camera: tuple[int, ...] = TURN + MOVE
    usual: Optics | None = None
    # Each weight is the cost in square pixels of one intrinsic being 1 from `prior`. A weight of
    # zero keeps that intrinsic as it is.
    stiffness: tuple[float, float, float, float] = (0, 0, 0, 0)
    # Weighting by area lets the larger part of the picture win while people may still be taken for
    # the room.
    by_area: bool = False


def root_weights(squares: Floats, usual: Floats | float) -> Floats:
    """Returns the square roots of the Geman-McClure weights of squared errors.

    Under a Cauchy loss, a crowd that walks one way would still pull the camera along.
    """
    return np.asarray(1 / (1 + squares / (4 * usual)))


def robust_cost(squares: Floats, tolerance: float, shares: Floats | float = 1.0) -> float:
    return float((shares * squares * root_weights(squares, tolerance**2)).sum())


def confidence(bundle: Bundle) -> Floats | float:
    """Returns each observation's weight, which is 1 at the median speed and less for a faster point.

    Motion blur and rolling-shutter skew both grow with the speed.
    """
    if (speeds := bundle.sightings.speeds) is None:
        return 1.0
    # The readout time also says how much of a frame's motion falls within its exposure.
    sweep = np.hypot(bundle.optics.sweep_across, bundle.optics.sweep_down)
    spread = np.sqrt(1 + (speeds * speeds).sum(axis=1) * (sweep / _TOLERATED_SKEW) ** 2)
    return np.asarray(np.median(spread) / spread)


def adjust(
    bundle: Bundle, freedom: Freedom, tolerance: float, steps: int, enough: float = 2e-3
) -> Bundle:
    """Returns the bundle after at most `steps` steps, or once a step gains less than `enough` of the cost.

    Errors beyond `tolerance` pixels count less and less.
    """
    problem = _Problem(bundle, freedom, tolerance)
    projection, damping = Projection(bundle), 1e-5
    cost = problem.cost(projection)
    for _ in range(steps):
        trial = Projection(problem.step(projection, damping))
        gain = cost - problem.cost(trial)
        if gain > 0:
            projection, cost, damping = trial, cost - gain, max(damping / 10, 1e-9)
        else:
            damping = max(damping * 30, 1e-4)
        if abs(gain) < enough * cost:
            break
    return projection.bundle


def _as_vector(optics: Optics) -> Floats:
    return np.array([np.log(optics.focal), *optics[1:]])


class _Problem:
    """The cost function of one adjustment, and the layout of its normal equations."""

    def __init__(self, bundle: Bundle, freedom: Freedom, tolerance: float) -> None:
        self._freedom, self._tolerance = freedom, tolerance
        self._nearness = bundle.points.usual_nearness
        self._nearness_prior = _NEARNESS_PRIOR / self._nearness**2
        self._stiffness = np.array(freedom.stiffness, float)
        self._optics = np.flatnonzero(self._stiffness)
        self._usual = _as_vector(freedom.usual or bundle.optics)
        self._width = len(freedom.camera)
        self._camera_rows = (len(bundle.centres) - freedom.held) * self._width
        # All cameras share the rows of the intrinsics, and a last row for the errors themselves,
        # which make the right-hand side.
        self._shared_rows = self._camera_rows + np.arange(len(self._optics) + 1)
        self._confidence = confidence(bundle)
        self._shares = bundle.shares if freedom.by_area else 1.0
        self._first = int(bundle.spans[freedom.held])
        ids, cameras = bundle.sightings.ids[self._first :], bundle.camera_of[self._first :]
        self._runs = []
        for start in range(0, len(bundle.points.nearness), _POINTS_AT_ONCE):
            own = np.flatnonzero((ids >= start) & (ids < start + _POINTS_AT_ONCE))
            touched, slots = np.unique(cameras[own] - freedom.held, return_inverse=True)
            self._runs.append((start, own, slots, ids[own] - start, self._rows(touched)))

    def cost(self, projection: Projection) -> float:
        bundle = projection.bundle
        priors = (
            self._nearness_prior * ((bundle.points.nearness - self._nearness) ** 2).sum()
            + self._stiffness @ (_as_vector(bundle.optics) - self._usual) ** 2
            + _ZOOM_PRIOR * (np.log(bundle.zooms) ** 2).sum()
        )
        return robust_cost(
            projection.squares * self._confidence**2, self._tolerance, self._shares
        ) + float(priors)

    def step(self, projection: Projection, damping: float) -> Bundle:
        """Returns the bundle after one damped Gauss-Newton step."""
        bundle, slopes = projection.bundle, projection.slopes()
        ids, across = bundle.sightings.ids, tangents(bundle.points.directions)
        give_way()
        weights = self._confidence * root_weights(
            projection.squares * self._confidence**2, self._tolerance**2
        )
        weights *= np.sqrt(self._shares)
        parts = [slopes.camera[:, self._freedom.camera], projection.errors[:, None]]
        if len(self._optics):
            parts.insert(1, projection.optics_slopes()[:, self._optics])
        outer = np.concatenate(parts, axis=1) * weights
        sideways = np.einsum("rjn,kjn->rkn", slopes.world, across.transpose(1, 2, 0).take(ids, 2))
        inner = np.concatenate([sideways, slopes.nearness[:, None]], axis=1) * weights

        shared = _point_sums(bundle, np.einsum("rmn,rkn->mkn", outer[:, self._width :], inner))
        shared[-1, 2] += self._nearness_prior * (bundle.points.nearness - self._nearness)
        roots = self._inverse_roots(bundle, inner, shared[-1, 2], damping)
        shared = np.einsum("kjp,mjp->mpk", roots, shared)
        free = slice(self._first, None)
        inner = np.einsum("kjn,rjn->rkn", roots.take(ids[free], axis=2), inner[..., free])
        links = np.einsum("rmn,rkn->nmk", outer[:, : self._width, free], inner)

        system, blocks = self._camera_system(bundle, outer, damping), []
        for start, own, slots, columns, rows in self._runs:
            give_way()
            tail = shared[:, start : start + _POINTS_AT_ONCE]
            block = np.zeros((len(rows), *tail.shape[1:]))
            block[-len(tail) :] = tail
            body = block[: -len(tail)].reshape(-1, self._width, *tail.shape[1:])
            body[slots, :, columns] = links[own]
            blocks.append(flat := block.reshape(len(rows), -1))
            system[np.ix_(rows, rows)] -= flat @ flat.T
        change = np.append(np.linalg.solve(system[:-1, :-1], -system[:-1, -1]), 1)
        pulls = [change[run[-1]] @ block for run, block in zip(self._runs, blocks, strict=True)]
        moves = -np.einsum("kjp,pk->pj", roots, np.concatenate(pulls).reshape(-1, 3))
        points = Points(
            bundle.points.origins,
            unit(bundle.points.directions + np.einsum("pk,pkj->pj", moves[:, :2], across)),
            np.maximum(bundle.points.nearness + moves[:, 2], 0),
            np.minimum(roots[2, 2] ** 2, self._nearness**2),
        )
        return self._moved(bundle, change, points)

    def _rows(self, cameras: Indices) -> Indices:
        own = cameras[:, None] * self._width + np.arange(self._width)
        return np.append(own, self._shared_rows)

    def _inverse_roots(self, bundle: Bundle, inner: Floats, pull: Floats, damping: float) -> Floats:
        """Returns the inverse of each point's Cholesky factor.

        It is written out, as LAPACK is slow on 3x3s.
        """
        pairs = (0, 0), (1, 0), (2, 0), (1, 1), (2, 1), (2, 2)
        xx, yx, zx, yy, zy, zz = (
            bundle.sums(inner[0, i] * inner[0, j] + inner[1, i] * inner[1, j]) for i, j in pairs
        )
        # A point at infinity that is pushed further stays there.
        is_pinned = (bundle.points.nearness <= 0) & (pull > 0)
        zz = zz * (1 + damping + 100 * is_pinned) + self._nearness_prior
        a = 1 / np.sqrt(xx * (1 + damping) + 1e-3)
        yx, zx = yx * a, zx * a
        b = 1 / np.sqrt(yy * (1 + damping) + 1e-3 - yx * yx)
        zy = (zy - zx * yx) * b
        c = 1 / np.sqrt(np.maximum(zz - zx * zx - zy * zy, self._nearness_prior))
        none = np.zeros_like(a)
        return np.array(
            [[a, none, none], [-yx * a * b, b, none], [(yx * zy * b - zx) * a * c, -zy * b * c, c]]
        )

    def _camera_system(self, bundle: Bundle, outer: Floats, damping: float) -> Floats:
        """Returns the cameras' and intrinsics' normal equations, before the points are eliminated."""
        count, width, held = self._camera_rows, self._width, self._freedom.held
        products = camera_products(outer, bundle.spans)
        system = np.zeros((count + len(self._shared_rows),) * 2)
        rows = np.arange(count).reshape(-1, width)
        system[rows[:, :, None], rows[:, None]] = products[held:, :width, :width]
        system[:count, count:] = products[held:, :width, width:].reshape(count, -1)
        system[count:, :count] = system[:count, count:].T
        system[count:, count:] = products[:, width:, width:].sum(axis=0)
        own, stiffness = self._shared_rows[:-1], self._stiffness[self._optics]
        system[own, own] += stiffness
        system[own, -1] += stiffness * (_as_vector(bundle.optics) - self._usual)[self._optics]
        if ZOOM[0] in self._freedom.camera:
            system[rows[:, -1], rows[:, -1]] += _ZOOM_PRIOR
            system[rows[:, -1], -1] += _ZOOM_PRIOR * np.log(bundle.zooms[held:])
        system[np.diag_indices(len(system))] = system.diagonal() * (1 + damping) + 1e-3
        return system

    def _moved(self, bundle: Bundle, change: Floats, points: Points) -> Bundle:
        moves, freedom = np.zeros((len(bundle.centres), 7)), self._freedom
        moves[freedom.held :, freedom.camera] = change[: self._camera_rows].reshape(-1, self._width)
        optics = _as_vector(bundle.optics)
        optics[self._optics] += np.clip(change[self._camera_rows : -1], -0.5, 0.5)
        return replace(
            bundle,
            optics=Optics(float(np.exp(optics[0])), *optics[1:].tolist()),
            rotations=rotations_by(moves[:, :3]) @ bundle.rotations,
            centres=bundle.centres + moves[:, 3:6],
            zooms=bundle.zooms * np.exp(np.clip(moves[:, 6], -1, 1)),
            points=points,
        )


def camera_products(slopes: Floats, spans: Indices) -> Floats:
    """Returns, for each camera, its observations' Jacobian times its own transpose."""
    parts = (slopes[..., start:end] for start, end in pairwise(spans.tolist()))
    return np.array([x @ x.T + y @ y.T for x, y in parts])


def _point_sums(bundle: Bundle, values: Floats) -> Floats:
    return np.array([[bundle.sums(each) for each in row] for row in values])
