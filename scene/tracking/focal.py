"""Estimates the focal length: only the right one lets a rigid rectangle fit a tilted view."""

from collections.abc import Sequence

import numpy as np

from scene.model.lens import Lens

from .geometry import Sighting
from .pose import Batch, both_poses

_MAX_SIGHTINGS = 80
# In the logarithm of the focal length, round the guess: how far to look, and how far to believe.
_RANGE, _PRIOR = 1.25, 0.25

Seen = tuple[Sighting, tuple[float, float]]  # with the target's size


def estimate_lens(seen: Sequence[Seen], guess: Lens) -> Lens:
    """Views with no tilt say nothing, and then the guess stands."""
    if not seen:
        return guess
    chosen = [
        seen[int(at)] for at in np.unique(np.linspace(0, len(seen) - 1, _MAX_SIGHTINGS).round())
    ]
    parts = [Batch.of([sighting], size) for sighting, size in chosen]
    batch = Batch(*(np.concatenate(each) for each in zip(*parts, strict=True)))
    count = len(chosen)
    best, noise = 0.0, None
    for reach, steps in ((_RANGE, 13), (_RANGE / 6, 9), (_RANGE / 24, 9)):
        logs = best + np.linspace(-reach, reach, steps)
        focals = np.repeat(guess.focal[1] * np.exp(logs), count)
        fits = both_poses(batch.take(np.tile(np.arange(count), steps)), guess, focals)
        costs = fits.costs.reshape(steps, count, 2).min(axis=2)
        if noise is None:
            # A bent print or a rolling shutter fits no lens, and such a frame should say little.
            noise = np.maximum(costs.min(axis=0), 2)
        # Frames of one take share their errors, so many of them are worth only a few.
        weight = 4 * min(count, 12) / count
        totals = weight * np.log1p(costs / noise / 2).sum(axis=1) + (logs / _PRIOR) ** 2 / 2
        best = float(logs[totals.argmin()])
    if 0 < (at := int(totals.argmin())) < len(totals) - 1:
        before, least, after = totals[at - 1 : at + 2]
        best += (logs[1] - logs[0]) * (before - after) / (2 * (before + after - 2 * least) + 1e-12)
    return guess.with_focal(guess.focal[1] * float(np.exp(best)))
