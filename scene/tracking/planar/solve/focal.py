"""Estimates the focal length: only the right one lets a rigid rectangle fit a tilted view."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats
from scene.tracking.planar.geometry import Observation

from .pose import Batch, both_poses

_MAX_VIEWS = 80
# The search reaches this far from the guess, and the prior has this standard deviation, both in the
# logarithm of the focal length.
RANGE, PRIOR = 1.25, 0.25
# Curl, ink spread and distortion move a corner by this many pixels, the same way in every frame.
BIAS = 0.3

Seen = tuple[Observation, tuple[float, float]]  # an observation, and its target's size in metres
_T = TypeVar("_T")


def estimate_lens(seen: Sequence[Seen], guess: Lens) -> Lens:
    """Returns the lens that best fits the views.

    The less they say (no tilt, small targets, disagreement), the nearer it stays to the guess.
    """
    if not seen:
        return guess
    chosen = subsample(seen, _MAX_VIEWS)
    parts = [Batch.of([observation], size) for observation, size in chosen]
    batch = Batch(*(np.concatenate(each) for each in zip(*parts, strict=True)))
    count = len(chosen)
    best, noise = 0.0, None
    for reach, steps in ((RANGE, 13), (RANGE / 6, 9), (RANGE / 24, 9)):
        logs = best + np.linspace(-reach, reach, steps)
        costs = _costs(batch, guess, logs)
        if noise is None:
            # A bent print or a rolling shutter fits no lens, so such a frame gets little weight.
            noise = np.maximum(costs.min(axis=0), 2)
        # Frames of one footage share their errors, so many of them are worth only a few.
        weight = 4 * min(count, 12) / count
        totals = weight * np.log1p(costs / noise / 2).sum(axis=1) + (logs / PRIOR) ** 2 / 2
        best = float(logs[totals.argmin()])
    if 0 < (at := int(totals.argmin())) < len(totals) - 1:
        best += (logs[1] - logs[0]) * parabola_minimum(totals[at - 1 : at + 2])
    best /= 1 + _variance(batch, guess, best) / PRIOR**2
    return guess.with_focal(guess.focal[1] * float(np.exp(best)))


def subsample(items: Sequence[_T], count: int) -> list[_T]:
    """Returns at most `count` of the items, evenly spaced from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(len(items), count)).round()
    return [items[int(at)] for at in places]


def parabola_minimum(costs: Floats) -> float:
    """Returns where the parabola through three costs is lowest, in steps from the middle one."""
    before, least, after = costs
    return float((before - after) / (2 * (before + after - 2 * least) + 1e-12))


def _variance(batch: Batch, guess: Lens, best: float) -> float:
    """Returns the variance of `best`, a logarithm, from the errors that more frames do not average away.

    Those are the observations' disagreement, and what a bias in the corners would do to one
    observation.
    """
    step = 0.1
    covariance = np.linalg.inv(batch.roots.swapaxes(1, 2) @ batch.roots) + BIAS**2 * np.eye(8)
    biased = batch._replace(roots=np.linalg.inv(np.linalg.cholesky(covariance)))
    before, at, after = _costs(biased, guess, best + np.array([-step, 0, step]))
    precisions = np.maximum(before + after - 2 * at, 1e-9) / (2 * step**2)
    offsets = np.abs(after - before) / (4 * step * precisions)
    order = np.argsort(offsets)
    # This is the median offset, with each observation weighted by its precision.
    middle = order[np.searchsorted(np.cumsum(precisions[order]), precisions.sum() / 2)]
    return float(offsets[middle] ** 2 + precisions.sum() / (precisions**2).sum())


def _costs(batch: Batch, guess: Lens, logs: Floats) -> Floats:
    """Returns how badly each observation fits each lens, as [lens, observation]."""
    count = len(batch.model)
    focals = np.repeat(guess.focal[1] * np.exp(logs), count)
    fits = both_poses(batch.take(np.tile(np.arange(count), len(logs))), guess, focals)
    return np.asarray(fits.costs.reshape(len(logs), count, 2).min(axis=2))
