"""Compares a print, rectified out of the frame, with the artwork as this camera would show it."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats
from scene.tracking.planar import geometry
from scene.tracking.planar.geometry import UNIT_SQUARE, Grey, Observation, Pyramid

# The frame is read this many pixels beyond the print's rim, and the background blurs this many
# pixels into the print.
PADDING, RIM = 6, 3
# These are shares of the print's strong edges. A faint edge only links others, and a clear one is
# evidence.
FAINT, CLEAR = 0.12, 0.25
_UNLIKE = 0.6
_KERNEL, _SAMPLES = 9, 900
# Uneven light does not explain a ratio of tones whose logarithm is larger than this.
_OTHER_TONE = 0.17


class Edges(NamedTuple):
    """The gradients of a picture, and their squared length."""

    x: Grey
    y: Grey
    energy: Grey

    @classmethod
    def of(cls, grey: Grey) -> "Edges":
        x, y = cv2.spatialGradient(grey)
        x, y = x.astype(np.float32), y.astype(np.float32)
        return cls(x, y, x * x + y * y)


class Rectified(NamedTuple):
    """The frame resampled to the artwork's pixels, with padding round the print."""

    grey: Grey
    edges: Edges
    in_view: Grey  # where it is inside the frame and not under another print
    valid: Grey  # the same, but only inside the print's rim


def rectify(
    frame: Pyramid,
    homography: Floats,
    shape: Sequence[int],
    step: float,
    others: Sequence[Observation],
) -> Rectified:
    """Resamples the print in a frame to the artwork's `shape`.

    `step` is the frame's pixels for each of the artwork's. `others` are prints that may lie over
    this one.
    """
    height, width = shape
    size = width + 2 * PADDING, height + 2 * PADDING
    level = max(math.floor(math.log2(step) + 0.3), 0)
    frame_from_flat = homography @ geometry.scaling(1 / width, 1 / height) @ _moved(0.5 - PADDING)
    level_from_flat = geometry.scaling(0.5**level, 0.5**level) @ _moved(-0.5) @ frame_from_flat
    image, inverse = frame.level(level), cv2.WARP_INVERSE_MAP
    seen = cv2.warpPerspective(image, level_from_flat, size, None, inverse | cv2.INTER_LINEAR)
    seen = cv2.GaussianBlur(seen, (3, 3), 0.6)
    in_view = np.ones_like(seen)
    corners = geometry.apply(frame_from_flat, UNIT_SQUARE * size)
    if (corners < 2**level).any() or (corners > np.array(frame.size) - 2**level).any():
        in_view = cv2.warpPerspective(np.ones_like(image), level_from_flat, size, None, inverse)
    for other in others:
        flat_from_other = np.linalg.inv(frame_from_flat) @ other.homography
        if (geometry.depths(flat_from_other, UNIT_SQUARE) > 0).all():
            outline = np.clip(geometry.apply(flat_from_other, UNIT_SQUARE), -1e4, 1e4)
            cv2.fillConvexPoly(in_view, outline.astype(np.int32), 0)
    in_view = eroded(in_view, RIM)
    valid, inner = np.zeros_like(in_view), slice(PADDING + RIM, -PADDING - RIM)
    valid[inner, inner] = in_view[inner, inner]
    return Rectified(seen, Edges.of(seen), in_view, valid)


class Comparison:
    """Compares the edges of a rectified print with the artwork's.

    Shade and glare do not change the directions of edges. Every mask has the rectified print's
    shape.
    """

    def __init__(self, flat: Rectified, expected: Grey) -> None:
        self.flat, self.expected = flat, expected
        self.edges = ours = Edges.of(expected)
        theirs = flat.edges
        products = ours.x * theirs.x + ours.y * theirs.y, ours.energy, theirs.energy
        shared, first, second = (cv2.blur(each, (5, 5)) for each in products)
        self._agreement = shared / np.sqrt(first * second + 1)
        self.differs = flat.valid & (self._agreement < _UNLIKE)
        maps = ours.energy, theirs.energy, self._agreement
        energy, other, agreed = (each[::3, ::3][flat.valid[::3, ::3]] for each in maps)
        strong = float(np.quantile(energy, 0.98)) if len(energy) else 0.0
        self._strong_expected = strong
        self.detail = flat.valid & (ours.energy > CLEAR**2 * strong)
        detailed = energy > CLEAR**2 * strong
        alike = detailed & (agreed > _UNLIKE)
        # `quality` is how well the better part of the detail agrees, and `strong` is the energy of
        # a strong edge in the frame.
        self.quality, self.strong = 0.0, np.inf
        if alike.sum() >= 20:
            self.quality = float(np.quantile(agreed[detailed], 0.6))
            self.strong = strong * float(np.median(other[alike] / energy[alike]))

    @cached_property
    def new(self) -> Grey:
        """A mask of the clear edges that the artwork lacks, as lines one pixel wide."""
        edges = self.flat.edges
        new = self.differs & (edges.energy > CLEAR**2 * self.strong)
        if not new.any():
            return np.asarray(new)
        least = CLEAR * math.sqrt(self.strong)
        x, y = edges.x.astype(np.int16), edges.y.astype(np.int16)
        ridges = cv2.Canny(x, y, least, least, None, True)
        return np.asarray(new & (ridges > 0))

    @cached_property
    def bare(self) -> Grey:
        """A mask of where the artwork is plain."""
        return ~dilated(self.edges.energy > (FAINT / 2) ** 2 * self._strong_expected, 1)

    def looseness(self, where: Grey) -> float:
        """Returns the share of the detail within a mask that agrees less than well."""
        is_clear = self.flat.edges.energy > CLEAR**2 * self.strong
        agreement = self._agreement[where & self.flat.valid & is_clear]
        return float(np.count_nonzero(agreement < 0.9) / max(len(agreement), 1))

    def contrast(self, box: tuple[slice, slice], area: Grey) -> float:
        """Returns the contrast of the artwork's edges in an area, over that of the frame's."""
        expected = np.quantile(self.edges.energy[box][area], 0.9)
        seen = np.quantile(self.flat.edges.energy[box][area], 0.9)
        return math.sqrt(expected / self._strong_expected * self.strong / (seen + 1))

    def dewarped(self) -> "Comparison":
        """Returns the comparison with the artwork bent to fit, as smoothly as paper and lenses bend it."""
        is_edge = self.edges.energy > FAINT**2 * self._strong_expected
        rows, columns = _sampled(self.flat.valid & is_edge)
        gain = math.sqrt(self.strong / self._strong_expected)
        lift = self.flat.grey.mean() - gain * self.expected.mean()
        lit = cv2.addWeighted(self.expected, gain, self.expected, 0, lift)
        solver: Any = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_ULTRAFAST)
        solver.setFinestScale(1)
        flow = solver.calc(lit, self.flat.grey, None)[rows, columns]
        height, width = self.expected.shape
        terms = _cubic_terms(columns / width, rows / height)
        bend = _robust_fit(terms, flow, (4, 2, 1, 1), 0.05)
        grid = np.meshgrid(*[(np.arange(16) + 0.5) / 16] * 2)
        shifts = cv2.resize((_cubic_terms(*grid) @ bend).astype(np.float32), (width, height))
        y, x = np.indices((height, width), np.float32)
        map_x, map_y = x - shifts[..., 0], y - shifts[..., 1]
        bent = cv2.remap(self.expected, map_x, map_y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return Comparison(self.flat, bent)

    def blur_matched(self) -> "Comparison":
        """Returns the comparison with the artwork filtered to match the frame's blur or sharpening."""
        rows, columns = _sampled(self.detail & ~self.differs)
        offsets = np.indices((_KERNEL, _KERNEL)).reshape(2, -1) - _KERNEL // 2
        width = self.expected.shape[1]
        around = (rows[:, None] + offsets[0]) * width + columns[:, None] + offsets[1]
        known = np.vstack([each.take(around) for each in self.edges[:2]])
        seen = np.concatenate([each[rows, columns] for each in self.flat.edges[:2]])
        normal = (known.T @ known).astype(float)
        ridge = 0.002 * np.trace(normal) / len(normal) + 1
        kernel = np.linalg.solve(normal + ridge * np.eye(len(normal)), known.T @ seen)
        if kernel.sum() <= 0:
            return self
        kernel = (kernel / kernel.sum()).reshape(_KERNEL, _KERNEL)
        return Comparison(self.flat, cv2.filter2D(self.expected, -1, kernel))

    def other_tones(self) -> Grey:
        """Returns a mask of where the tone differs more than the camera's curve and smooth light explain."""
        height, width = self.expected.shape
        size = width // 2, height // 2
        expected, seen = (
            np.log(cv2.resize(each, size, interpolation=cv2.INTER_AREA) + np.float32(30))
            for each in (self.expected, self.flat.grey)
        )
        y, x = np.indices(expected.shape, np.float32) / np.float32(max(size)) - np.float32(0.5)
        tone = expected - expected.mean()
        terms = np.dstack([np.ones_like(x), x, y, tone, tone * tone, tone * x, tone * y])
        # The light is measured round the detail that agrees, since nothing covers the print there.
        agreeing = dilated(self.detail & (self._agreement > 0.85), 3)
        trusted = agreeing & self.flat.valid & ~self.differs
        kept = trusted[: 2 * size[1] : 2, : 2 * size[0] : 2]
        every = max(int(kept.sum()) // _SAMPLES, 1)
        known, levels = terms[kept][::every].astype(float), seen[kept][::every]
        light = _robust_fit(known, levels[:, None], (0.2, 0.1, 0.05, 0.05), 1e-3)[:, 0]
        errors = cv2.resize(seen - terms @ light.astype(np.float32), (width, height))
        return np.asarray(self.flat.valid & (np.abs(errors) > _OTHER_TONE))


def _sampled(mask: Grey) -> Grey:
    """Returns the rows and the columns of an even sample of a mask's pixels."""
    places = np.argwhere(mask)
    return places[:: max(len(places) // _SAMPLES, 1)].T


def _cubic_terms(x: Floats, y: Floats) -> Floats:
    terms = [(2 * x - 1) ** i * (2 * y - 1) ** j for i in range(4) for j in range(4 - i)]
    return np.stack(terms, axis=-1)


def _robust_fit(terms: Floats, values: Floats, scales: Sequence[float], ridge: float) -> Floats:
    """Fits by reweighted least squares. Each round discounts the errors beyond its own scale."""
    weights = np.ones(len(values))
    for scale in (*scales, scales[-1]):
        weighted = terms.T * weights
        fit = np.linalg.solve(weighted @ terms + ridge * np.eye(len(weighted)), weighted @ values)
        weights = 1 / (1 + ((terms @ fit - values) ** 2).sum(axis=1) / scale**2) ** 2
    return np.asarray(fit)


def dilated(mask: Grey, radius: int) -> Grey:
    return np.asarray(cv2.dilate(mask.astype(np.uint8), _square(radius)) > 0)


def eroded(mask: Grey, radius: int) -> Grey:
    return np.asarray(cv2.erode(mask.astype(np.uint8), _square(radius)) > 0)


def _square(radius: int) -> Grey:
    return np.ones((2 * radius + 1,) * 2, np.uint8)


def _moved(by: float) -> Floats:
    return np.array([[1, 0, by], [0, 1, by], [0, 0, 1.0]])
