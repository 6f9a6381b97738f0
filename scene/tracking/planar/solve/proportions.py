"""Measures how much taller than its artwork a print is, as after "fit to page" or a crooked scan.

Seen through the right lens, a print's sides are at right angles, and their lengths then give its
proportions. One view can often be explained by the lens instead, so both are weighed together.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats
from scene.tracking.planar import geometry
from scene.tracking.planar.geometry import Observation

from . import focal

_MAX_VIEWS = 24
# These are logarithms of the stretch: the values that are tried, the prior's standard deviation,
# and the least that is worth fitting.
_STRETCHES = np.linspace(-0.3, 0.3, 151)
_PRIOR, _LEAST = 0.1, 0.012
# Most prints are in proportion, so a stretch has to raise the log-likelihood by this much.
_EVIDENCE = 5.0

Size = tuple[float, float]


class LensFit(NamedTuple):
    """A fitted lens, and the stretch of each print that is out of proportion."""

    lens: Lens
    stretches: dict[str, float]  # factors on the height, by anchor


def fit_lens(
    observations: Mapping[str, Sequence[Observation]],
    sizes: Mapping[str, Size],
    guess: Lens,
    *,
    lens_is_known: bool,
) -> LensFit:
    """Fits the focal length, unless it is known, together with each print's stretch."""
    views = {name: _views(each, sizes[name]) for name, each in observations.items() if each}
    logs = np.zeros(1) if lens_is_known else np.linspace(-focal.RANGE, focal.RANGE, 101)
    costs = {name: _costs(each, guess, logs) for name, each in views.items()}
    totals = (logs / focal.PRIOR) ** 2 / 2 + sum(each.min(axis=1) for each in costs.values())
    best = int(totals.argmin())
    stretches = {name: _stretch(each[best]) for name, each in costs.items()}
    stretches = {name: stretch for name, stretch in stretches.items() if stretch != 1}
    if lens_is_known:
        return LensFit(guess, stretches)
    seen = [
        (observation, stretched(sizes[name], stretches.get(name, 1)))
        for name, own in observations.items()
        for observation in own
    ]
    lens = focal.estimate_lens(seen, guess)
    refitted = {name: _stretch(_costs(views[name], lens, np.zeros(1))[0]) for name in stretches}
    return LensFit(lens, refitted)


def stretched(size: Size, stretch: float) -> Size:
    """Returns a size with its height stretched, since an anchor's width is given."""
    return size[0], size[1] * stretch


def _stretch(costs: Floats) -> float:
    """Returns the stretch with the least cost. The last cost is that of a print in proportion."""
    at = int(costs.argmin())
    if at == len(_STRETCHES) or abs(log := float(_STRETCHES[at])) < _LEAST:
        return 1.0
    if 0 < at < len(_STRETCHES) - 1:
        log += focal.parabola_minimum(costs[at - 1 : at + 2]) * (_STRETCHES[1] - _STRETCHES[0])
    return float(np.exp(log))


def _views(observations: Sequence[Observation], size: Size) -> Floats:
    """Returns each homography's columns for a metre across and a metre down the print.

    The result is [observation, variant, homogeneous pixel, side]. The first variant is the
    observation itself. The others have its eight independent errors, added and then taken away.
    """
    views = []
    for each in focal.subsample(observations, _MAX_VIEWS):
        errors = np.linalg.cholesky(np.linalg.inv(each.information) + focal.BIAS**2 * np.eye(8)).T
        shifts = np.vstack([np.zeros(8), errors, -errors]).reshape(-1, 4, 2)
        pixels = geometry.apply(each.homography, each.uvs)
        variants = (geometry.fit_homography(each.uvs, pixels + shift) for shift in shifts)
        views.append([variant[:, :2] / size for variant in variants])
    return np.array(views)


def _costs(views: Floats, guess: Lens, logs: Floats) -> Floats:
    """Returns how badly the views fit, as [lens, stretch], with a last column for no stretch."""
    focals = np.outer(np.exp(logs), guess.focal)[:, None, None, :, None]
    depth = views[..., 2:, :]
    flat = (views[..., :2, :] - np.array(guess.centre)[:, None] * depth) / focals
    lengths = np.sqrt((flat**2).sum(axis=-2) + depth[..., 0, :] ** 2)
    skew = (flat.prod(axis=-1).sum(axis=-1) + depth[..., 0, :].prod(axis=-1)) / lengths.prod(-1)
    shapes = np.stack([skew, np.log(lengths[..., 1] / lengths[..., 0])], axis=-1)
    own, more, less = shapes[:, :, :1], shapes[:, :, 1:9], shapes[:, :, 9:]
    # Head-on, an error in the tilt acts only through its square, so second differences count too.
    spreads = np.concatenate([(more - less) / 2, more + less - 2 * own], axis=2)
    weights = np.linalg.inv(spreads.swapaxes(2, 3) @ spreads + 1e-8 * np.eye(2))[..., None]
    across, down = own[..., 0], own[..., 1] - np.append(_STRETCHES, 0)
    xx, xy, yy = weights[:, :, 0, 0], weights[:, :, 0, 1], weights[:, :, 1, 1]
    misfits = xx * across**2 + down * (2 * xy * across + yy * down)
    # A bent print fits nothing, and frames of one footage share their errors, so both count less.
    noise = np.maximum(misfits.min(axis=(0, 2), keepdims=True), 1)
    costs = 8 * np.log1p(misfits / noise / 16).mean(axis=1) * min(len(views), 3)
    return np.asarray(costs + np.append(_EVIDENCE + (_STRETCHES / _PRIOR) ** 2 / 2, 0))
