"""Estimates the focal length: only the right one lets a rigid rectangle fit a tilted view."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats
from scene.tracking.planar.geometry import Sighting

from .pose import Batch, both_poses

_MAX_SIGHTINGS = 80
# In the logarithm of the focal length, round the guess: how far to look, and how far to believe.
RANGE, PRIOR = 1.25, 0.25
# Pixels by which curl, ink spread and distortion move a corner the same way in every frame.
BIAS = 0.3

Seen = tuple[Sighting, tuple[float, float]]  # with the target's size
_T = TypeVar("_T")


def estimate_lens(seen: Sequence[Seen], guess: Lens) -> Lens:
    """The less the views say (no tilt, small targets, disagreement), the nearer to the guess."""
    if not seen:
        return guess
    chosen = spread(seen, _MAX_SIGHTINGS)
    parts = [Batch.of([sighting], size) for sighting, size in chosen]
    batch = Batch(*(np.concatenate(each) for each in zip(*parts, strict=True)))
    count = len(chosen)
    best, noise = 0.0, None
    for reach, steps in ((RANGE, 13), (RANGE / 6, 9), (RANGE / 24, 9)):
        logs = best + np.linspace(-reach, reach, steps)
        costs = _costs(batch, guess, logs)
        if noise is None:
            # A bent print or a rolling shutter fits no lens, and such a frame should say little.
            noise = np.maximum(costs.min(axis=0), 2)
        # Frames of one take share their errors, so many of them are worth only a few.
        weight = 4 * min(count, 12) / count
        totals = weight * np.log1p(costs / noise / 2).sum(axis=1) + (logs / PRIOR) ** 2 / 2
        best = float(logs[totals.argmin()])
    if 0 < (at := int(totals.argmin())) < len(totals) - 1:
        best += (logs[1] - logs[0]) * vertex(totals[at - 1 : at + 2])
    best /= 1 + _variance(batch, guess, best) / PRIOR**2
    return guess.with_focal(guess.focal[1] * float(np.exp(best)))


def spread(items: Sequence[_T], count: int) -> list[_T]:
    """At most `count` of them, evenly from first to last."""
    return [items[int(at)] for at in np.unique(np.linspace(0, len(items) - 1, count).round())]


def vertex(costs: Floats) -> float:
    """How many steps from the middle of three costs the parabola through them is lowest."""
    before, least, after = costs
    return float((before - after) / (2 * (before + after - 2 * least) + 1e-12))


def _variance(batch: Batch, guess: Lens, best: float) -> float:
    """Of the logarithm `best`, from the errors that more frames do not average away.

    They are the sightings' disagreement, and what a bias in the corners would do to one sighting.
    """
    step = 0.1
    covariance = np.linalg.inv(batch.roots.swapaxes(1, 2) @ batch.roots) + BIAS**2 * np.eye(8)
    biased = batch._replace(roots=np.linalg.inv(np.linalg.cholesky(covariance)))
    before, at, after = _costs(biased, guess, best + np.array([-step, 0, step]))
    precisions = np.maximum(before + after - 2 * at, 1e-9) / (2 * step**2)
    offsets = np.abs(after - before) / (4 * step * precisions)
    order = np.argsort(offsets)
    # The median offset, with each sighting counting by how much it can tell.
    middle = order[np.searchsorted(np.cumsum(precisions[order]), precisions.sum() / 2)]
    return float(offsets[middle] ** 2 + precisions.sum() / (precisions**2).sum())


def _costs(batch: Batch, guess: Lens, logs: Floats) -> Floats:
    """How badly each sighting fits each lens, as [lens, sighting]."""
    count = len(batch.model)
    focals = np.repeat(guess.focal[1] * np.exp(logs), count)
    fits = both_poses(batch.take(np.tile(np.arange(count), len(logs))), guess, focals)
    return np.asarray(fits.costs.reshape(len(logs), count, 2).min(axis=2))
