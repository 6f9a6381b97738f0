"""Flattens a print's artwork to a coarse grid of cells, and predicts them under any light.

A cell is a histogram, not a mean colour, so a curve that bends or clips predicts it well, however
fine the detail in it.
"""

import math

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats
from scene.tracking.locator import Pixels

from .curves import bernstein
from .pictures import centres

HISTOGRAM_BLUR = 0.2  # the variance of their own filter, in their pixels
_LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)  # as `grade.glsl` has it
_TONES = np.linspace(0, 1, 13, dtype=np.float32)  # the bins of the histograms
_AT_TONES = bernstein(_TONES)
_STEEPNESS = np.gradient(np.eye(len(_TONES), dtype=np.float32), _TONES[1], axis=1)
# Of a light's unknowns, the curve's 12 come first. Then come the loss of saturation. A shift
# and a blur of the artwork, a further blur of its colours, and a slope of the light across it,
# follow. Those are fitted only so that they do not pass for something else.
CURVE, GREYED, UNKNOWNS = slice(12), 12, 19


class Cells:
    """The artwork's cells, from `histograms` twice as fine, blurred by a covariance in those."""

    def __init__(self, histograms: Pixels, spread: Floats) -> None:
        self._spread = spread
        kernel = _gaussian(spread)
        blurred = cv2.pyrDown(cv2.filter2D(histograms, -1, kernel))
        rows, columns = blurred.shape[:2]
        # These are indexed by channel, bin and cell.
        self._shares = np.ascontiguousarray(blurred.reshape(-1, 3, len(_TONES)).transpose(1, 2, 0))
        self.means = means = _TONES @ self._shares
        self.grey = means.mean(axis=0)
        self.variances = (_TONES**2 @ self._shares - means**2).mean(axis=0)
        planes = means.reshape(3, rows, columns)
        changes = [
            [cv2.Sobel(each, -1, *order, scale=1 / 8) for each in planes]
            for order in ((1, 0), (0, 1))
        ]
        changes.append([cv2.Laplacian(each, -1) / 2 for each in planes])
        across, down, blur = np.reshape(changes, (3, 3, -1))
        self._extras = np.array([_LUMA @ means - means, across, down, blur, _LUMA @ blur - blur])
        # The table round the print bleeds into the cells at its rim.
        whole: Pixels = np.ones(histograms.shape[:2], np.float32)
        whole[[0, -1]] = whole[:, [0, -1]] = 0.5
        own = cv2.pyrDown(cv2.filter2D(whole, -1, kernel, borderType=cv2.BORDER_CONSTANT))
        self.inside = (own >= min(0.99, np.quantile(own, 0.7))).astype(np.float32)

    def suits(self, spread: Floats) -> bool:
        return bool(np.abs(spread - self._spread).max() < 0.08 + 0.1 * np.trace(spread))

    def under(self, unknowns: Floats, places: Floats, noise: float) -> tuple[Floats, Floats]:
        """Returns the cells under a light, by channel, and their derivatives by each unknown.

        `places` are the cells' x and y, from where the light's slope leaves it as it is.
        """
        tones = (_AT_TONES @ unknowns[CURVE].reshape(4, 3).astype(np.float32)).T
        clipped = np.clip(tones, 0, 1)
        rows = [*(_AT_TONES.T[:, None] * (tones == clipped)), clipped, clipped @ _STEEPNESS]
        *by_point, lit, steepness = (np.stack(rows, axis=1) @ self._shares).swapaxes(0, 1)
        slopes: Pixels = np.zeros((UNKNOWNS, *lit.shape), np.float32)
        slopes[range(12), [0, 1, 2] * 4] = np.concatenate(by_point)
        slopes[GREYED:-2], slopes[-2:] = self._extras * steepness, places[:, None] * lit
        slopes = slopes.reshape(UNKNOWNS, -1)
        lit = lit + (unknowns[GREYED:].astype(np.float32) @ slopes[GREYED:]).reshape(3, -1)
        # Noise that is cut off at white leaves what is near white a little darker.
        cut = np.clip((lit - 1) / (2.5 * noise + 1e-6) + 1, 0, 1) ** 3
        return lit - 0.4 * float(noise) * cut, slopes


def histograms_of(rgb: Pixels, size: tuple[int, int], saturation: float, blur: float) -> Pixels:
    """Returns the artwork at `size`, with each pixel's share in each bin of each channel.

    `blur` is the sigma, in those pixels, with which the camera mixes tones before it clips them.
    """
    # Interpolation would make up tones that the artwork lacks.
    fine = cv2.resize(rgb, (9 * size[0], 9 * size[1]), interpolation=cv2.INTER_NEAREST_EXACT)
    if blur:
        fine = cv2.GaussianBlur(fine, (0, 0), 9 * blur)
    fine = cv2.transform(fine, np.eye(3) * saturation + _LUMA * (1 - saturation))
    shares = np.maximum(1 - np.abs(np.arange(256) / 255 - _TONES[:, None]) / _TONES[1], 0)
    bins = (cv2.LUT(fine, each.astype(np.float32)) for each in shares)
    finer = (
        cv2.resize(each, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA) for each in bins
    )
    # A box alone would alias more than the frame's samples do, which would lower the contrast found.
    small = [cv2.GaussianBlur(each, (7, 7), 1.3)[1::3, 1::3] for each in finer]
    return np.stack(small, axis=-1).reshape(size[1], size[0], -1)


def _gaussian(spread: Floats) -> Pixels:
    """Returns a kernel of about this covariance, which may be well under a pixel."""
    variances, axes = np.linalg.eigh(spread)
    variances = np.clip(variances, 0, 25)
    # A sampled Gaussian is narrower than its sigma says when that is small.
    sampled = np.interp(
        variances, (0, 0.013, 0.08, 0.215, 0.35, 25), (0.03, 0.1, 0.16, 0.25, 0.36, 25)
    )
    reach = math.ceil(3.2 * math.sqrt(sampled[1]))
    offsets = (centres(2 * reach + 1, 2 * reach + 1) - reach - 0.5) @ axes
    kernel = np.exp(-0.5 * (offsets**2 / sampled).sum(axis=-1))
    return np.asarray(kernel / kernel.sum(), np.float32)
