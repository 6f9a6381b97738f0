"""Measures how far small patches of a frame are from where the artwork says they should be.

Every patch is compared after removing its own brightness and contrast, so shading and glare do not
move it. All of them are solved at once in numpy, so the cost does not depend on the frame's size.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats

from . import geometry
from .geometry import Grey, Pyramid
from .template import Template

SIDE = 14
_OFFSETS = (np.arange(SIDE + 2) - (SIDE + 1) / 2).astype(np.float32)
_MAX_BLUR_SAMPLES = 5
_BEST_PATCHES = 8
# Unrelated letters on the same line seldom correlate above the first, and mostly below the second.
_ALIKE, _UNLIKE = 0.8, 0.65


class Matches(NamedTuple):
    """Where each patch of the artwork was found in the frame, and how well it matched."""

    uvs: Floats
    pixels: Floats
    information: Floats  # [patch, 2, 2]: an edge fixes one direction, and a corner both
    correlation: Floats
    expected: Floats  # [patch, pixel]: the artwork's grey levels
    seen: Floats  # [patch, pixel]: the frame's grey levels
    mask: Floats


def measure(
    template: Template,
    frame: Pyramid,
    homography: Floats,
    middle: Floats,
    step: float,
    count: int,
    blur: Floats | None = None,
) -> Matches | None:
    """Matches up to `count` patches near where `homography` puts them. None if too few are in view.

    `middle` is a UV in view, at which the scale is taken. `step` is the frame's pixels for each
    pixel of a patch. `blur` is where the homography has moved to by the end of the exposure.
    """
    level = max(round(math.log2(step)), 0)
    extent = np.linalg.norm(geometry.jacobian(homography, middle), axis=0) / 2**level
    uvs, centres = _choose(template, frame, homography, extent * 2**level / step, step, count)
    if len(uvs) < 4:
        return None
    trail = None if blur is None else geometry.apply(blur, uvs) - centres
    expected, mask = _predicted(template.view(*extent), homography, uvs, step, trail)
    weights = mask / np.maximum(mask.sum(axis=1, keepdims=True), 1)
    inner = expected[:, 1:-1, 1:-1].reshape(len(uvs), -1)
    model, contrast = _normalised(inner, mask, weights)
    dx = expected[:, 1:-1, 2:] - expected[:, 1:-1, :-2]
    dy = expected[:, 2:, 1:-1] - expected[:, :-2, 1:-1]
    gradients = np.stack([dx, dy], 1).reshape(len(uvs), 2, -1) * (0.5 / contrast)[:, None, None]
    # The part of a shift that looks like a change of brightness or contrast tells nothing, so it is
    # projected out.
    gradients = (gradients - gradients @ weights[..., None]) * mask[:, None]
    gradients -= (gradients @ model[..., None]) * model[:, None]
    tensors = (gradients @ gradients.swapaxes(1, 2)).astype(float)
    damping = 0.02 * (tensors[:, 0, 0] + tensors[:, 1, 1]) + 1e-6
    inverses = np.linalg.inv(tensors + damping[:, None, None] * np.eye(2))

    image, shifts = frame.level(level), np.zeros_like(centres)
    offsets = _OFFSETS[1:-1] * np.float32(step / 2**level)
    for _ in range(4):
        at = ((centres + shifts * step - 0.5) / 2**level).astype(np.float32)
        levels = _sample(image, at[:, :1, None] + offsets, at[:, 1:, None] + offsets[:, None])
        levels = levels.reshape(len(uvs), -1)
        seen, _ = _normalised(levels, mask, weights)
        correlation = np.einsum("ij,ij->i", seen, model)
        pull = (inverses @ (gradients @ seen[..., None]))[..., 0]
        shifts -= np.clip(pull / np.maximum(correlation, 0.6)[:, None], -2, 2)
    # What the match leaves unexplained is the noise. The constant stands for the model's own
    # errors.
    noise = (1 - np.minimum(correlation, 1) ** 2 + 0.02) / 12
    correlation = np.where(contrast > 2 * np.sqrt(mask.sum(axis=1)), correlation, np.nan)
    information = tensors / (noise * step**2)[:, None, None]
    return Matches(uvs, centres + shifts * step, information, correlation, inner, levels, mask)


def mismatch_ratio(matches: Matches) -> float:
    """Returns the share of patches that show the artwork's own ink and paper in another pattern.

    Such patches mean another print of one series. A hand, glare and blur all change the tones as
    well.
    """
    kept = np.isfinite(matches.correlation) & (matches.mask.mean(axis=1) > 0.5)
    correlation, mask = matches.correlation[kept], matches.mask[kept] > 0
    if len(correlation) <= _BEST_PATCHES or correlation.min() > _ALIKE:
        return 0.0
    expected, seen = (
        np.column_stack([np.where(mask, each, 255).min(axis=1), (mask * each).max(axis=1)])
        for each in (matches.expected[kept], matches.seen[kept])
    )
    # The best patches show the lighting, and how good a match this camera can give.
    best = np.argsort(-correlation)[:_BEST_PATCHES]
    gain = np.median(np.ptp(seen[best], axis=1) / np.ptp(expected[best], axis=1))
    lit = gain * expected + np.median(seen[best, 1] - gain * expected[best, 1])
    same_tones = np.abs(seen - lit).max(axis=1) < 0.25 * np.ptp(lit, axis=1)
    limit = min(_ALIKE, 1 - 4 * (1 - float(np.median(correlation[best]))))
    # When even the best patches match poorly, only blur (smoother) or noise (rougher) excuses it.
    rough_expected = _roughness(matches.expected[kept][same_tones])
    rough_seen = _roughness(matches.seen[kept][same_tones])
    if 0.7 * rough_expected < rough_seen < 1.4 * rough_expected:
        limit = max(limit, _UNLIKE)
    return float((same_tones & (correlation < limit)).mean())


def _roughness(levels: Floats) -> float:
    """Returns how much of the patches' contrast lies between neighbouring pixels."""
    squares = levels.reshape(-1, SIDE, SIDE)
    steps = sum(np.square(np.diff(squares, axis=axis)).sum() for axis in (1, 2))
    return float(steps / (levels.var(axis=1).sum() + 1e-6))


def _choose(
    template: Template, frame: Pyramid, homography: Floats, extent: Floats, step: float, count: int
) -> tuple[Floats, Floats]:
    """Returns the UVs and pixels of the best points that are in view and not at the artwork's edge."""
    uvs = template.points(float(np.sqrt(np.prod(extent / template.size))))
    centres = geometry.apply(homography, uvs)
    reach = step * SIDE / 2
    usable = (centres > reach) & (centres < np.array(frame.size) - reach)
    usable &= np.minimum(uvs, 1 - uvs) * extent > np.minimum(3, 0.15 * extent)
    kept = np.flatnonzero(usable.all(axis=1) & (geometry.depths(homography, uvs) > 0))[:count]
    return uvs[kept], centres[kept]


def _predicted(
    view: Grey, homography: Floats, uvs: Floats, step: float, trail: Floats | None
) -> tuple[Floats, Floats]:
    """Returns the patches as the camera should see them, and a mask of their valid pixels.

    The patches have a border of one pixel, for gradients.
    """
    size = np.array(view.shape[::-1])
    uv_from_frame = np.linalg.inv(geometry.jacobian(homography, uvs))
    view_from_frame = (uv_from_frame * size[:, None]).astype(np.float32)
    middles = (uvs * size - 0.5).astype(np.float32)
    across = _OFFSETS * np.float32(step)
    x, y = (
        middles[:, axis, None, None]
        + view_from_frame[:, axis, 0, None, None] * across
        + view_from_frame[:, axis, 1, None, None] * across[:, None]
        for axis in (0, 1)
    )
    # Whatever lies beyond the artwork's edge is unknown, and blurs a little way in.
    inner_x, inner_y = x[:, 1:-1, 1:-1], y[:, 1:-1, 1:-1]
    margins = np.minimum(1.0, 0.08 * size)
    mask = (inner_x > margins[0]) & (inner_x < size[0] - 1 - margins[0])
    mask &= (inner_y > margins[1]) & (inner_y < size[1] - 1 - margins[1])
    length = 0.0 if trail is None else float(np.median(np.hypot(*trail.T))) / step
    samples = min(int(length / 1.5) + 1, _MAX_BLUR_SAMPLES)
    if trail is None or samples == 1:
        return _sample(view, x, y), mask.reshape(len(uvs), -1).astype(np.float32)
    along = (view_from_frame @ trail[..., None]).astype(np.float32)[..., None]
    shares = ((np.arange(samples) + 0.5) / samples - 0.5).tolist()
    total = sum(_sample(view, x + along[:, 0] * share, y + along[:, 1] * share) for share in shares)
    return np.asarray(total / np.float32(samples)), mask.reshape(len(uvs), -1).astype(np.float32)


def _sample(image: Grey, x: Floats, y: Floats) -> Floats:
    x, y = np.broadcast_arrays(x, y)
    maps = (np.ascontiguousarray(each).reshape(len(x), -1) for each in (x, y))
    flat = cv2.remap(image, next(maps), next(maps), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return flat.reshape(x.shape).astype(np.float32)


def _normalised(patches: Floats, mask: Floats, weights: Floats) -> tuple[Floats, Floats]:
    centred = (patches - np.einsum("ij,ij->i", patches, weights)[:, None]) * mask
    norms = np.sqrt(np.einsum("ij,ij->i", centred, centred)) + np.float32(1e-3)
    return centred / norms[:, None], norms
