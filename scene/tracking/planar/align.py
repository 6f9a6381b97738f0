"""Refines a rough homography against the original artwork, coarse to fine.

Because every frame is compared with the original, nothing drifts, and the same step verifies every
detection.
"""

from dataclasses import replace

import numpy as np

from scene.model.geometry.transforms import Floats

from . import geometry, patches
from .geometry import UNIT_SQUARE, Observation, Pyramid
from .patches import Matches
from .template import Template

_FINE_PATCHES, _COARSE_PATCHES = 130, 56
_MIN_CORRELATION = 0.6
_MIN_INLIERS = 7
# A target this many patch pixels across is too small to measure at that step.
_MIN_EXTENT = 30
_GRID = np.stack(np.meshgrid(*[np.linspace(0.02, 0.98, 13)] * 2), -1).reshape(-1, 2)


def align(
    template: Template, frame: Pyramid, guess: Floats, reach: float, blur: Floats | None = None
) -> Observation | None:
    """Returns the target's refined place in a frame, or None if it does not match there.

    `reach` is how many pixels off the guess may be. `blur` is the homography of the motion during
    the exposure.
    """
    middle = _middle_in_view(guess, frame)
    if middle is None:
        return None
    slope = geometry.jacobian(guess, middle)
    extent = float(np.sqrt(abs(np.linalg.det(slope))))
    if not 12 < extent < 20 * max(frame.size) or np.linalg.svd(slope)[1][1] < 4:
        return None
    # There is nothing to gain from looking closer than the artwork's own pixels.
    finest = 0.5 if extent < 70 else 1.0
    while extent / finest > 1.8 * np.sqrt(np.prod(template.size)) and extent / finest > 200:
        finest *= 2
    coarsest = finest
    while 2.5 * coarsest < reach and extent / (2 * coarsest) > _MIN_EXTENT and coarsest < 16:
        coarsest *= 2
    steps = [coarsest / 4**n for n in range(3) if coarsest / 4**n > finest] or [finest]
    found = finest_matches = None
    for number, step in enumerate([*steps, finest]):
        count = _FINE_PATCHES if number == len(steps) else _COARSE_PATCHES
        trail = None if blur is None else blur @ guess
        matches = patches.measure(template, frame, guess, middle, step, count, trail)
        finest_matches = matches or finest_matches
        fitted = matches and _fit(matches, guess, step)
        if fitted is None:
            if number:
                break
            continue
        # Blur or poor focus can make the fine level match worse than the coarse one.
        if found and fitted.inlier_ratio < 0.5 * found.inlier_ratio:
            break
        found, guess = fitted, fitted.homography
    if not found or not finest_matches:
        return None
    # Any two lines of text match when seen coarsely, so only the finest level tells prints apart.
    return replace(found, mismatch_ratio=patches.mismatch_ratio(finest_matches))


def _middle_in_view(homography: Floats, frame: Pyramid) -> Floats | None:
    """Returns the UV at the middle of the part of the target that is in the frame, if any is."""
    if not np.isfinite(homography).all():
        return None
    with np.errstate(divide="ignore", invalid="ignore"):
        pixels = geometry.apply(homography, _GRID)
    inside = ((pixels > 0) & (pixels < frame.size)).all(axis=1)
    inside &= geometry.depths(homography, _GRID) > 0
    return _GRID[inside].mean(axis=0) if inside.sum() >= 4 else None


def _fit(matches: Matches, guess: Floats, step: float) -> Observation | None:
    """Fits a homography to matched patches by robust least squares.

    The unknowns are the pixels of four reference points. Each patch is weighted by its information
    matrix, so an edge constrains only the direction across it.
    """
    good = matches.correlation > _MIN_CORRELATION
    if good.sum() < _MIN_INLIERS:
        return None
    uvs, pixels, information = (each[good] for each in matches[:3])
    low, high = uvs.min(axis=0) - 0.02, uvs.max(axis=0) + 0.02
    reference = low + UNIT_SQUARE * (high - low)
    if (geometry.depths(guess, reference) <= 0).any():
        return None
    corners = geometry.apply(guess, reference)
    to_entries = np.linalg.pinv(geometry.parameter_jacobian(guess, reference).reshape(8, 9), 1e-14)
    rows = geometry.parameter_jacobian(guess, uvs) @ to_entries
    offsets = pixels - geometry.apply(guess, uvs)
    strength = np.trace(information, axis1=1, axis2=2)
    shapes = information / strength[:, None, None]
    # The weights are capped, so that no patch outvotes the rest however sharp it is.
    strength = np.minimum(strength, 1.5 * np.median(strength))
    # Prints curl and lenses distort toward the rim, so the middle counts most when no homography
    # fits everywhere.
    central = np.exp(-5 * ((uvs - (low + high) / 2) ** 2 / (high - low) ** 2).sum(axis=1))
    strength *= central / central.mean()
    pulls = (shapes @ rows).reshape(-1, 8)
    prior = np.eye(8) / (4 * step) ** 2
    change = np.zeros(8)
    for scale in (3.0, 1.5, 0.8, 0.6, 0.6):
        errors = _lengths(offsets - rows @ change, shapes)
        weights = np.repeat(strength / (1 + (errors / (scale * step)) ** 2) ** 2, 2)
        weighted = pulls.T * weights
        normal = weighted @ rows.reshape(-1, 8)
        change = np.linalg.solve(normal + prior, weighted @ offsets.ravel())
    inliers = _lengths(offsets - rows @ change, shapes) < 1.1 * step
    if inliers.sum() < _MIN_INLIERS:
        return None
    homography = geometry.fit_homography(reference, corners + change.reshape(4, 2))
    if (geometry.depths(homography, reference) <= 0).any():
        return None
    share = inliers.sum() / np.isfinite(matches.correlation).sum()
    # Patches that overlap repeat each other's evidence.
    slope = geometry.jacobian(homography, reference.mean(axis=0))
    area = abs(np.linalg.det(slope)) * np.prod(high - low)
    independent = min(area / (len(uvs) * (0.7 * patches.SIDE * step) ** 2), 1)
    information = normal * independent + prior
    return Observation(homography, reference, information, pixels[inliers], float(share))


def _lengths(errors: Floats, shapes: Floats) -> Floats:
    """Returns each patch's residual in pixels, weighted by its `shapes` matrix.

    A patch that shows a straight edge cannot be placed along that edge, so that direction counts little.
    """
    return np.asarray(np.sqrt(np.abs(np.einsum("ni,nij,nj->n", errors, shapes, errors))))
