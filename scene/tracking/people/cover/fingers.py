"""Finds what covers a print by comparing the picture with its artwork. It needs no model."""

from typing import Any

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats
from scene.tracking.locator import Pixels

from .blobs import covering_blobs
from .masks import Bytes, dilated, eroded, largest_channel

_SIDE = 176
_RIM = 5  # The mask reaches this many pixels beyond the print, so no sliver of a clip stays.
_STEP = 4  # the spacing of the pixels that the lighting is fitted to
_LEARNING_FRAMES = 8  # Until then, an anomaly may be the artwork's own fault.
# Covered pixels keep this weight out of 255, so that a wrong mask cannot sustain itself.
_COVERED_WEIGHT = 8
_WORST_FIT = 0.3  # the largest usable median error, over the artwork's own contrast
_GREY = np.full((1, 3), 1 / 3)


class Fingers:
    """Finds the fingers on one print, and learns over time how the print differs from its artwork."""

    def __init__(self, artwork: Pixels) -> None:
        height, width = artwork.shape[:2]
        zoom = _SIDE / max(width, height)
        self._size = size = max(round(width * zoom), 16), max(round(height * zoom), 16)
        small = cv2.resize(artwork, size, interpolation=cv2.INTER_AREA)
        colour = cv2.GaussianBlur(small, (0, 0), 1) / np.float32(255)
        y, x = np.mgrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j].astype(np.float32)[..., None]
        shade = np.dstack([colour.mean(axis=2), np.ones(size[::-1], np.float32)])
        # Whatever a printer, a camera and uneven light make of the artwork is a weighted sum of
        # these.
        lighting = (shade * each for each in (x, y, x * x, x * y, y * y))
        self._terms = np.dstack([colour, colour**2, shade[..., 1], *lighting])
        # The running mean of what the lighting does not explain.
        self._residual = np.zeros_like(colour)
        self._mean_error = np.zeros(size[::-1], np.float32)
        self._covered = np.zeros(size[::-1], np.uint8)
        self._misfit: float | None = None
        self._frames = 0

    @property
    def fits(self) -> bool:
        """Whether the artwork matches the picture well enough for the comparison to be trusted."""
        return self._misfit is not None and self._misfit < _WORST_FIT

    def __call__(self, rgb: Pixels, corners: Floats, size: tuple[int, int]) -> Pixels:
        """Returns a mask of `size` over the whole of `rgb`.

        `corners` are the print's, in `rgb`'s pixels.
        """
        width, height = self._size
        own = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
        flat, in_view = self._rectified(rgb, own, corners)
        is_seen = in_view.mean() > 25
        self._covered = self._compare(flat, in_view) if is_seen else np.zeros_like(in_view)
        soft = cv2.GaussianBlur(self._covered, (0, 0), 1)
        mask = cv2.copyMakeBorder(soft, _RIM, _RIM, _RIM, _RIM, cv2.BORDER_REPLICATE)
        return _warped(mask, own + _RIM, corners * size[0] / rgb.shape[1], size)

    def _rectified(self, rgb: Pixels, own: Floats, corners: Floats) -> tuple[Pixels, Pixels]:
        """Returns the print at the artwork's size, and a mask of its part that is in view."""
        double = 2 * self._size[0], 2 * self._size[1]
        fine = _warped(rgb, corners, 2 * own, double, borderMode=cv2.BORDER_REPLICATE)
        small = cv2.resize(fine, self._size, interpolation=cv2.INTER_AREA)
        whole = np.full((rgb.shape[0] // 8, rgb.shape[1] // 8), 255, np.uint8)
        in_view = _warped(whole, corners / 8, own, self._size, flags=cv2.INTER_NEAREST)
        return cv2.GaussianBlur(small, (0, 0), 0.8).astype(np.float32), in_view

    def _compare(self, flat: Pixels, in_view: Bytes) -> Pixels:
        """Returns the mask of what covers the rectified print, and learns from the uncovered part."""
        inner = eroded(np.pad(in_view, 1), 2)[1:-1, 1:-1]
        trust = inner & (~dilated(self._covered, 3) | _COVERED_WEIGHT)
        fitted = self._fitted(flat - self._residual, trust)
        expected = fitted + self._residual
        # Blur and a slightly wrong pose may bring in any nearby colour, so that range is allowed.
        low, high = eroded(expected, 1), dilated(expected, 1)
        error = largest_channel(cv2.max(cv2.max(flat - high, low - flat), np.zeros_like(flat)))
        open_parts = (inner & ~self._covered)[::2, ::2] > 0
        if not open_parts.any():
            return np.zeros_like(inner)
        usual = float(np.median(largest_channel(cv2.absdiff(flat, expected))[::2, ::2][open_parts]))
        misfit = usual / (float(expected[::2, ::2][open_parts].std(axis=0).mean()) + 1)
        last = misfit if self._misfit is None else self._misfit
        self._misfit = last + 0.1 * (misfit - last)
        allowed = 12 + 1.5 * usual + 2 * self._mean_error
        anomaly = error / allowed * _is_not_light(flat, expected, usual) * (inner > 0)
        is_young = self._frames < _LEARNING_FRAMES
        covered = np.zeros_like(inner)
        if self.fits:
            covered = covering_blobs(flat, expected, anomaly, inner, is_young)
        self._frames += 1
        rate, clear = max(1 / (self._frames + 1), 0.04), in_view & ~dilated(covered, 4)
        cv2.accumulateWeighted(error, self._mean_error, rate, clear)
        cv2.accumulateWeighted(flat - fitted, self._residual, rate, clear)
        return covered

    def _fitted(self, flat: Pixels, trust: Pixels) -> Pixels:
        """Returns the artwork under the lighting that best fits the picture, by robust least squares."""
        count = self._terms.shape[2]
        terms = self._terms[::_STEP, ::_STEP].reshape(-1, count)
        seen = flat[::_STEP, ::_STEP].reshape(-1, 3)
        weights = given = trust[::_STEP, ::_STEP].reshape(-1, 1) / np.float32(255)
        for _ in range(3 if self._frames else 8):
            weighted = (terms * weights).T
            normal = weighted @ terms + 0.01 * np.eye(count)
            shares = np.linalg.solve(normal, weighted @ seen).astype(np.float32)
            misses = ((terms @ shares - seen) ** 2).sum(axis=1, keepdims=True)
            weights = given / (1 + misses / (3 * np.median(misses) + 20)) ** 2
        return np.asarray((self._terms.reshape(-1, count) @ shares).reshape(flat.shape))


def _warped(
    picture: Pixels, source: Floats, target: Floats, size: tuple[int, int], **options: Any
) -> Pixels:
    """Warps a picture so that four `source` points land on four `target` points."""
    start, end = ((each - 0.5).astype(np.float32) for each in (source, target))
    return cv2.warpPerspective(picture, cv2.getPerspectiveTransform(start, end), size, **options)


def _is_not_light(flat: Pixels, expected: Pixels, usual: float) -> Pixels:
    """Returns from 0 to 1 how far each pixel differs in a way that neither shadow nor glare explains.

    A shadow darkens every channel alike, and glare whitens them alike.
    """
    seen, due = cv2.transform(flat, _GREY)[..., None], cv2.transform(expected, _GREY)[..., None]
    shaded = expected * np.clip(seen / np.maximum(due, 1), 0.5, 1)
    lit = shaded + (255 - shaded) * np.clip((seen - due) / np.maximum(255 - due, 1), 0, 1)
    return np.asarray(np.clip(largest_channel(cv2.absdiff(flat, lit)) / (6 + usual) - 0.5, 0, 1))
