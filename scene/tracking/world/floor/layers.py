"""Finds layers among the map's points: sets of points that lie on one plane."""

from typing import NamedTuple

import numpy as np

from scene.model.geometry.surfaces import THICKNESS
from scene.model.geometry.transforms import Floats
from scene.system.threads.priority import give_way
from scene.tracking.world.solve.camera import unit

_BINS = 500
_KERNEL = np.exp(-(np.arange(-6, 7) ** 2) / 8)


class Layer(NamedTuple):
    """A plane of a given normal on which many points lie."""

    distance: float  # the distance from the camera, against the normal
    share: float


def layers(points: Floats, weights: Floats, normal: Floats, count: int = 1) -> list[Layer]:
    """Returns up to `count` layers across `normal`, the fullest first.

    The points are relative to the camera, and the normal points toward it. A layer's `share` is of
    the total weight.
    """
    give_way()
    depths = -(points @ normal)
    # Points that are nearly level with the camera are left out, since any of them would make a full
    # layer.
    is_below = depths**2 > 0.01 * (points * points).sum(axis=1)
    is_below &= depths > 0
    if is_below.sum() < 8 or not weights[is_below].any():
        return []
    logs = np.log(depths[is_below]) * (2 / THICKNESS)
    start = np.median(logs) - _BINS / 2
    fullness = smooth_histogram(np.clip(logs - start, 0, _BINS - 2), weights[is_below], _BINS)
    found = []
    for _ in range(count):
        peak = int(fullness.argmax())
        near = weights[is_below] * np.exp(-((logs - start - peak) ** 2) / 8)
        middle = near @ logs / max(near.sum(), 1e-12)
        if fullness[peak] > 0:
            distance = float(np.exp(middle * THICKNESS / 2))
            found.append(Layer(distance, fullness[peak] / weights.sum()))
        fullness[max(peak - 8, 0) : peak + 9] = 0
    return found


def smooth_histogram(places: Floats, weights: Floats, bins: int) -> Floats:
    """Returns a smoothed histogram that wraps round.

    A value adds 1 to its own bin, and 0.6 two bins away.
    """
    lower = places.astype(np.intp)
    upper = weights * (places - lower)
    sums = np.bincount(lower % bins, weights - upper, bins)
    sums += np.bincount((lower + 1) % bins, upper, bins)
    return np.convolve(np.concatenate([sums[-6:], sums, sums[:6]]), _KERNEL, "valid")


def plane_normals(points: Floats, weights: Floats, count: int) -> list[Floats]:
    """Returns the normals of the fullest planes that RANSAC finds, each pointing to the camera."""
    random, weights = np.random.default_rng(0), weights.copy()
    normals: list[Floats] = []
    while len(normals) < count and (weights > 0).sum() > 12:
        a, b, c = points[random.choice(len(points), (3, 300), p=weights / weights.sum())]
        trials = unit(np.cross(b - a, c - a))
        offsets = (trials * a).sum(axis=1)
        is_on = np.abs(points @ trials.T - offsets) < THICKNESS * np.abs(offsets)
        best = int((weights @ is_on).argmax())
        if is_on[:, best].sum() < 4:
            break
        normals.append(trials[best] * -np.sign(offsets[best]))
        weights[is_on[:, best]] = 0
    return normals
