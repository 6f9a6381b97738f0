"""Fits the light on a print, as the curves that take its artwork to what the frame shows.

Both are flattened to a coarse grid of cells. A cell of the artwork is a histogram, not a mean
colour, so a curve that bends or clips predicts it exactly, however fine the detail in it.
"""

import math

import cv2
import numpy as np

from scene.model.appearance import UNCHANGED
from scene.model.geometry.transforms import Floats
from scene.model.video.colour import LUMA
from scene.tracking.locator import Pixels

from .blur import Blur
from .curves import bernstein, precision, steadied
from .pictures import Sampler, centres, level_for
from .printed import PrintView

_CELLS = 700
_TONES = np.linspace(0, 1, 13, dtype=np.float32)  # the bins of the histograms
_AT_TONES = bernstein(_TONES)
# Of the unknowns, the curve's 12 come first. Then come the loss of saturation, and a shift and a
# blur of the artwork, which are fitted only so that they do not pass for lower contrast.
_CURVE, _GREYED, _UNKNOWNS = slice(12), 12, 16
_EXTRA_SPREADS = np.array([0.04, 0.3, 0.3, 0.1])
_USUAL = precision(np.array([0.08, 2, 0.03, 0.01]), np.array([0.02, 0.2, 0.015, 0.005]))
# From one frame to the next, the gains may do anything, and the shape changes little.
_USUAL_CHANGE = precision(np.array([0.01, 2, 0.003, 0.001]), np.array([0.004, 1, 0.002, 0.001]))
_RISES = np.kron(np.diff(np.eye(4), axis=0), np.eye(3))
_ALIKE = 6  # Errors are alike in about this many cells, which therefore count as one.
_LEAST_ERROR = 0.5 / 255
_BUSY = 0.15  # A cell whose tones spread this much has twice the variance of a flat one.


class PrintLight:
    """The light on one print, frame after frame."""

    def __init__(self, rgb: Pixels) -> None:
        self.light, self.saturation = UNCHANGED, 1.0
        aspect = min(max(rgb.shape[1] / rgb.shape[0], 1 / 8), 8)
        columns, rows = (round(math.sqrt(_CELLS * each)) for each in (aspect, 1 / aspect))
        self._grid = np.array([columns, rows])
        # Cells are made from samples twice as fine, and `pyrDown` centres them on the even ones.
        self._uvs = centres(2 * columns, 2 * rows) / (2 * self._grid)
        self._histograms = _histograms(rgb, (2 * columns, 2 * rows))
        self._artwork: _Cells | None = None
        self._trust: Pixels = np.ones((rows, columns), np.float32)
        self._fit: Floats | None = None

    def see(self, picture: Sampler, view: PrintView, blur: Blur) -> None:
        pixels = view.pixels(self._uvs)
        in_view = view.shows(pixels, 1)
        if in_view.sum() < 60:
            return
        middle = self._uvs[in_view].mean(axis=0)[None]
        per_sample = view.jacobians(middle)[0] / (2 * self._grid)
        level = level_for(math.sqrt(abs(np.linalg.det(per_sample))))
        streak = view.velocities(middle)[0] * blur.shutter
        smear = np.eye(2) * (blur.focus**2 + 4**level / 4) + np.outer(streak, streak) / 12
        inverse = np.linalg.pinv(per_sample)
        spread = inverse @ smear @ inverse.T - np.eye(2) / 12
        if not self._artwork or not self._artwork.suits(spread):
            self._artwork = _Cells(self._histograms, spread)
        usable = self._artwork.inside * (cv2.pyrDown(in_view.astype(np.float32)) > 0.99)
        if usable.sum() < 12:
            return
        seen = cv2.pyrDown(picture.rgb(np.clip(pixels, -1e4, 1e5), level)).reshape(-1, 3).T
        is_first = self._fit is None
        self._fit = fit = self._fitted(self._artwork, np.ascontiguousarray(seen), usable)
        light = np.maximum.accumulate(fit[_CURVE].reshape(4, 3))
        self.light = light if is_first else steadied(self.light, light)
        saturation = float(np.clip(1 - fit[_GREYED], 0, 1.5))
        self.saturation += (saturation - self.saturation) * (1 if is_first else 0.3)

    def _fitted(self, artwork: "_Cells", seen: Floats, usable: Floats) -> Floats:
        """Returns the unknowns, by reweighted Gauss-Newton steps.

        The cells start with the trust that they had in the last frame. So a change of light, which
        moves them all, is followed at once, and what creeps over the print is never taken for one.
        """
        given = usable.ravel() * artwork.flatness
        weights = given * (self._trust.ravel() + 1e-3)
        level = float((seen.mean(axis=0) @ weights + 0.02) / (artwork.grey @ weights + 0.02))
        level = min(max(level, 0.05), 1.5)
        usual = np.concatenate([UNCHANGED.ravel() * level, np.zeros(_UNKNOWNS - 12)])
        prior = np.diag(np.concatenate([np.zeros(12), _EXTRA_SPREADS**-2.0]))
        prior[_CURVE, _CURVE] = _USUAL / level**2
        pull, fit = prior @ usual, usual
        if self._fit is not None:
            prior[_CURVE, _CURVE] += _USUAL_CHANGE
            pull[_CURVE] += _USUAL_CHANGE @ self._fit[_CURVE]
            fit = self._fit
        error, flat = 0.0, np.zeros(len(_RISES), bool)
        for step in range(16 if self._fit is None else 6):
            expected, slopes = artwork.under(fit)
            misses = seen - expected
            if step:
                trust, error = self._trusted((misses**2).mean(axis=0) * artwork.flatness, usable)
                weights = given * trust.ravel()
            weighted = slopes * np.tile(weights, 3)
            normal, toward = (weighted @ slopes.T).astype(float), weighted @ misses.ravel()
            if not step:  # The error is what this step will leave, since the light may have jumped.
                explained = toward @ np.linalg.solve(normal + 1e-4 * np.eye(_UNKNOWNS), toward)
                error = ((misses**2).sum(axis=0) @ weights - explained) / (3 * weights.sum())
            variance = _ALIKE * (max(error, 0) + _LEAST_ERROR**2)
            system = normal / variance + prior
            # A stretch of a curve that would fall is held level.
            flat |= _RISES @ fit[_CURVE] < -0.01
            system[_CURVE, _CURVE] += 1e5 * _RISES[flat].T @ _RISES[flat]
            before, fit = fit, np.linalg.solve(system, (normal @ fit + toward) / variance + pull)
            if step and self._fit is not None and np.abs(fit - before)[_CURVE].max() < 0.004:
                break
        self._trust = np.where(usable > 0, trust, self._trust)
        return fit

    def _trusted(self, errors: Floats, usable: Floats) -> tuple[Floats, float]:
        """Returns how surely each cell shows the bare print, and the squared error of those that do.

        Fingers, shadows and glare come in patches, so a cell is judged with its neighbours.
        """
        around: Floats = np.asarray(cv2.blur(errors.reshape(usable.shape) * usable, (3, 3)))
        around /= cv2.blur(usable, (3, 3)) + 1e-6
        known = around[usable > 0]
        usual = float(np.partition(known, len(known) // 4)[len(known) // 4])
        return 1 / (1 + around / (8 * usual + 4 * _LEAST_ERROR**2)) ** 3, 2 * usual


class _Cells:
    """The artwork's cells, blurred by a covariance that is given in samples."""

    def __init__(self, histograms: Pixels, spread: Floats) -> None:
        self._spread = spread
        kernel = _gaussian(spread)
        blurred = cv2.pyrDown(cv2.filter2D(histograms, -1, kernel))
        rows, columns = blurred.shape[:2]
        # These are indexed by channel, bin and cell.
        self._shares = np.ascontiguousarray(blurred.reshape(-1, 3, len(_TONES)).transpose(1, 2, 0))
        means = _TONES @ self._shares
        self.grey = means.mean(axis=0)
        self.flatness = 1 / (1 + (_TONES**2 @ self._shares - means**2).mean(axis=0) / _BUSY**2)
        planes = means.reshape(3, rows, columns)
        changes = [
            [cv2.Sobel(each, -1, *order, scale=1 / 8) for each in planes]
            for order in ((1, 0), (0, 1))
        ]
        changes.append([cv2.Laplacian(each, -1) / 2 for each in planes])
        self._extras = np.array([LUMA @ means - means, *np.reshape(changes, (3, 3, -1))])
        # The table round the print bleeds into the cells at its rim.
        whole: Pixels = np.ones(histograms.shape[:2], np.float32)
        whole[[0, -1]] = whole[:, [0, -1]] = 0.5
        own = cv2.pyrDown(cv2.filter2D(whole, -1, kernel, borderType=cv2.BORDER_CONSTANT))
        self.inside = (own >= min(0.99, np.quantile(own, 0.7))).astype(np.float32)

    def suits(self, spread: Floats) -> bool:
        return bool(np.abs(spread - self._spread).max() < 0.08 + 0.1 * np.trace(spread))

    def under(self, fit: Floats) -> tuple[Floats, Floats]:
        """Returns the cells under a fit's light, and their derivatives by each of its unknowns."""
        curve = fit[_CURVE].reshape(4, 3).astype(np.float32)
        tones = (_AT_TONES @ curve).T
        clipped = np.clip(tones, 0, 1)
        slopes = np.zeros((_UNKNOWNS, 3, len(self.grey)), np.float32)
        by_point = (_AT_TONES.T * (tones == clipped)[:, None]) @ self._shares
        for channel in range(3):
            slopes[channel:12:3, channel] = by_point[channel]
        steepness = np.gradient(clipped, _TONES[1], axis=1)[:, None] @ self._shares
        slopes[12:] = self._extras * steepness[:, 0]
        slopes = slopes.reshape(_UNKNOWNS, -1)
        extra = (fit[12:].astype(np.float32) @ slopes[12:]).reshape(3, -1)
        return (clipped[:, None] @ self._shares)[:, 0] + extra, slopes


def _histograms(rgb: Pixels, size: tuple[int, int]) -> Pixels:
    """Returns the artwork at `size`, with each pixel's share in each bin of each channel."""
    fine = cv2.resize(rgb, (8 * size[0], 8 * size[1]), interpolation=cv2.INTER_LINEAR_EXACT)
    shares = np.maximum(1 - np.abs(np.arange(256) / 255 - _TONES[:, None]) / _TONES[1], 0)
    bins = (cv2.LUT(fine, each.astype(np.float32)) for each in shares)
    small = [cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in bins]
    return np.stack(small, axis=-1).reshape(size[1], size[0], -1)


def _gaussian(spread: Floats) -> Pixels:
    """Returns a kernel of about this covariance, which may be well under a pixel."""
    variances, axes = np.linalg.eigh(spread)
    variances = np.clip(variances, 0, 25)
    # A sampled Gaussian is narrower than its sigma says when that is small.
    sampled = np.interp(
        variances, (0, 0.013, 0.08, 0.215, 0.35, 25), (0.03, 0.1, 0.16, 0.25, 0.36, 25)
    )
    reach = math.ceil(2.5 * math.sqrt(sampled[1]))
    offsets = (centres(2 * reach + 1, 2 * reach + 1) - reach - 0.5) @ axes
    kernel = np.exp(-0.5 * (offsets**2 / sampled).sum(axis=-1))
    return np.asarray(kernel / kernel.sum(), np.float32)
