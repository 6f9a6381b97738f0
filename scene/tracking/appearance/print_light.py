"""Fits the light on a print, as the curves that take its artwork to what the frame shows."""

import math
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from scene.model.appearance import UNCHANGED
from scene.model.geometry.transforms import Floats
from scene.tracking.locator import Pixels

from .blur import Blur
from .curves import precision, steadied
from .glare import glare_terms
from .pictures import Sampler, centres, level_for, quadratics
from .print_cells import CURVE, GREYED, HISTOGRAM_BLUR, UNKNOWNS, Cells, histograms_of
from .printed import PrintView

_CELLS = 700
# These priors decide the tones and hues that the artwork lacks.
_USUAL = precision((0.1, 2, 0.028, 0.012), (0.013, 0.2, 0.009, 0.002))
_USUAL_EXTRAS = np.array([0.04, 0.3, 0.3, 0.1, 0.2, 0.05, 0.05])
# From one frame to the next, the gains may do anything, and the shape changes little.
_USUAL_CHANGE = precision((0.01, 2, 0.003, 0.001), (0.004, 1, 0.002, 0.001))
_RISES = np.kron(np.diff(np.eye(4), axis=0), np.eye(3))
_ALIKE = 4  # Errors are alike in about this many cells, which therefore count as one.
# Even a perfect print is off by this much, plus this share of the spread of a cell's tones.
_LEAST_ERROR, _BUSY_ERROR = 1.4 / 255, 0.04
_CREEP = 0.5 / 255
_DEEPEST_BLACK = -0.1  # A fit that needs less has taken the print itself for glare.
_GLARE_GAIN = 0.4  # Glare is believed if it leaves less than this share of the squared error.


class _Fit(NamedTuple):
    unknowns: Floats
    trust: Floats  # how surely each cell shows the bare print
    error: float  # the usual squared error of those that do
    excess: Floats  # how much lighter each cell is than the light makes it
    glare: Floats  # the part of that which is glare, by channel
    has_glare: bool = False


class PrintLight:
    """The light on one print, frame after frame."""

    def __init__(self, rgb: Pixels) -> None:
        self.light, self.saturation = UNCHANGED, 1.0
        aspect = min(max(rgb.shape[1] / rgb.shape[0], 1 / 8), 8)
        columns, rows = (2 * round(math.sqrt(_CELLS * each)) for each in (aspect, 1 / aspect))
        self._samples = np.array([columns, rows])
        self._uvs = centres(columns, rows) / self._samples
        self._histograms_at = partial(histograms_of, rgb, (columns, rows))
        self._histograms, self._greyed = self._histograms_at(1), 0.0
        self._cells: Cells | None = None
        self._last: _Fit | None = None
        self._seen: Floats = np.zeros(0)

    def see(self, picture: Sampler, view: PrintView, blur: Blur) -> None:
        pixels = view.pixels(self._uvs)
        in_view = view.shows(pixels, 1)
        if in_view.sum() < 60:
            return
        middle = self._uvs[in_view].mean(axis=0)[None]
        per_sample = view.jacobians(middle)[0] / self._samples
        level = level_for(1.3 * math.sqrt(abs(np.linalg.det(per_sample))))
        streak = view.velocities(middle)[0] * blur.shutter
        smear = np.eye(2) * (blur.focus**2 + 4**level / 4) + np.outer(streak, streak) / 12
        inverse = np.linalg.pinv(per_sample)
        spread = inverse @ smear @ inverse.T - np.eye(2) * HISTOGRAM_BLUR
        if not self._cells or not self._cells.suits(spread):
            self._cells = Cells(self._histograms, spread)
        usable = self._cells.inside * (cv2.pyrDown(in_view.astype(np.float32)) > 0.99)
        if usable.sum() < 12:
            return
        colours = cv2.pyrDown(picture.rgb(np.clip(pixels, -1e4, 1e5), level))
        seen = np.ascontiguousarray(colours.reshape(-1, 3).T, np.float32)
        last = self._last
        fit = _Frame(self._cells, seen, usable, last, self._greyed).fitted()
        if abs(fit.unknowns[GREYED]) > 0.25 and 0 <= self._greyed + fit.unknowns[GREYED] < 1.1:
            # The fit is linear in the saturation, which holds only near that of the histograms.
            self._greyed = min(self._greyed + fit.unknowns[GREYED], 1)
            self._histograms = self._histograms_at(1 - self._greyed)
            self._cells = Cells(self._histograms, spread)
            fit = _Frame(self._cells, seen, usable, None, self._greyed).fitted()
        self._last = fit
        light = np.maximum.accumulate(fit.unknowns[CURVE].reshape(4, 3))
        if last:
            # The light moves no faster than the cells do. A fit may also jump by changing its mind.
            weights = usable.ravel() * np.minimum(last.trust + 0.01, 1)
            moved, glared = (
                _change(each, self._cells.grey, weights)
                for each in (seen - self._seen, fit.glare - last.glare)
            )
            allowed = _CREEP + 3 * max(moved - 2 * glared, 0)
            step = light - self.light
            light = self.light + step * min(max(allowed / (np.abs(step).mean() + 1e-9), 0.06), 1)
        self.light, self._seen = steadied(self.light, light) if last else light, seen
        # A slight loss is compression's, which spares an object's larger areas.
        greyed = self._greyed + fit.unknowns[GREYED]
        saturation = float(np.interp(greyed, (0.08, 0.2, 0.95), (1, 0.8, 0)))
        self.saturation += (saturation - self.saturation) * (0.3 if last else 1)


def _change(changes: Floats, grey: Floats, weights: Floats) -> float:
    """Returns how much the light has changed, by the cells of two frames and not by the artwork."""
    trusted = np.flatnonzero(weights >= 0.3 * weights.max())
    darker_first = trusted[np.argsort(grey[trusted], kind="stable")]
    halves = np.array_split(changes[:, darker_first], min(len(trusted), 2), axis=1)
    middles = [np.sort(each)[:, each.shape[1] // 2] for each in halves]
    return float(np.abs(middles).mean() / min(2 * grey[trusted].mean() + 0.05, 1))


class _Frame:
    """The fit of one frame's cells, by reweighted Gauss-Newton steps.

    The cells start with the trust that they had in the last frame. So a change of light, which
    moves them all, is followed at once, and what creeps over the print is never taken for one.
    """

    def __init__(
        self, cells: Cells, seen: Floats, usable: Floats, last: _Fit | None, greyed: float
    ) -> None:
        self._greyed = greyed
        self._cells, self._seen, self._usable, self._last = cells, seen, usable, last
        self._given = usable.ravel() > 0
        places = quadratics(*usable.shape[::-1])[1:3]
        self._places = places - places[:, self._given].mean(axis=1, keepdims=True)
        self._neighbours = cv2.blur(usable, (3, 3)) + 1e-6
        level = (seen.mean(axis=0) @ self._given + 1) / (cells.grey @ self._given + 1)
        self._level = level = min(max(float(level), 0.05), 1.5)
        self._least = (_LEAST_ERROR**2 + _BUSY_ERROR**2 * cells.variances) * max(level, 0.3) ** 2
        self._usual = np.append(UNCHANGED * level, np.zeros(UNKNOWNS - GREYED))
        self._prior = np.diag(np.append(np.zeros(GREYED), _USUAL_EXTRAS**-2.0))
        self._prior[CURVE, CURVE] = _USUAL / level**2
        self._pull = self._prior[:, CURVE] @ UNCHANGED.ravel()
        if last:
            self._prior[CURVE, CURVE] += _USUAL_CHANGE
            self._pull[CURVE] += _USUAL_CHANGE @ last.unknowns[CURVE]

    def fitted(self) -> _Fit:
        start = self._last or _Fit(self._usual, self._given * 1.0, 0.01, np.zeros(0), np.zeros(0))
        plain = self._refined(start, has_glare=False)
        assert plain
        origin = start._replace(excess=plain.excess) if start.has_glare else plain
        glossy = self._refined(origin, has_glare=True)
        most = plain.error * (1 if start.has_glare else _GLARE_GAIN)
        is_sound = glossy and glossy.unknowns[:3].mean() > _DEEPEST_BLACK
        return glossy if glossy and is_sound and glossy.error < most else plain

    def _refined(self, start: _Fit, *, has_glare: bool) -> _Fit | None:
        """Returns the fit that steps from `start` reach, or None if there is no glare to fit."""
        unknowns, trust, error, excess = start[:4]
        given, is_level = self._given, np.zeros(len(_RISES), bool)
        lit, slopes = self._cells.under(unknowns, self._places)
        for step in range(5 if self._last else 12):
            misses, weights = self._seen - lit, given * (trust + 1e-3) / (self._least + error)
            if has_glare:
                unclipped = given & (self._seen.min(axis=0) < 0.97)
                excess = misses.mean(axis=0) if step or start.has_glare else excess
                terms = glare_terms(excess.reshape(self._usable.shape), lit, unclipped)
                if terms is None:
                    return None
                slopes, weights = np.vstack([slopes, terms]), weights * unclipped
            elif not self._last and step < 5:
                slopes[-2:] = 0  # A slope of the light would pass for half of a shadow.
            is_level |= _RISES @ unknowns[CURVE] < -0.01
            before = unknowns
            unknowns, glare = self._stepped(unknowns, slopes, misses, weights, is_level)
            veil = (glare @ slopes[UNKNOWNS:]).reshape(lit.shape)
            lit, slopes = self._cells.under(unknowns, self._places)
            trust, error = self._trusted(self._seen - np.minimum(lit + veil, 1))
            if step and self._last and np.abs(unknowns - before)[CURVE].max() < 0.004:
                break
        trust = np.where(given, trust, np.maximum(start.trust, 0.5))
        return _Fit(unknowns, trust, error, (self._seen - lit).mean(axis=0), veil, has_glare)

    def _stepped(
        self, unknowns: Floats, slopes: Floats, misses: Floats, weights: Floats, is_level: Pixels
    ) -> tuple[Floats, Floats]:
        """Returns better unknowns, and the weights of any further rows of `slopes`."""
        weighted = slopes * np.tile(weights / _ALIKE, 3).astype(np.float32)
        system = (weighted @ slopes.T).astype(float)
        target = system[:, :UNKNOWNS] @ unknowns + weighted @ misses.ravel()
        system[:UNKNOWNS, :UNKNOWNS] += self._prior
        system[UNKNOWNS:, UNKNOWNS:] += np.eye(len(system) - UNKNOWNS)
        target[:UNKNOWNS] += self._pull
        # Most cameras keep the saturation, and those that do not may lose all of it.
        usual, greyed = _USUAL_EXTRAS[0], self._greyed + unknowns[GREYED]
        system[GREYED, GREYED] += 1 / (usual**2 + 9 * greyed**2) - 1 / usual**2
        # A stretch of a curve that would fall is held level.
        system[CURVE, CURVE] += 1e5 * _RISES[is_level].T @ _RISES[is_level]
        solved = np.linalg.solve(system, target)
        return solved[:UNKNOWNS], solved[UNKNOWNS:].astype(np.float32)

    def _trusted(self, misses: Floats) -> tuple[Floats, float]:
        """Returns how surely each cell shows the bare print, and the squared error of those that do.

        Fingers, shadows and glare come in patches, so a cell is judged with its neighbours.
        """
        errors = (misses**2).mean(axis=0)
        known = self._around(errors)[self._given]
        usual = 2 * float(np.partition(known, len(known) // 4)[len(known) // 4])
        return 1 / (1 + self._around(errors / (self._least + usual)) / 4) ** 3, usual

    def _around(self, values: Floats) -> Floats:
        grid = values.reshape(self._usable.shape) * self._usable
        return np.asarray(cv2.blur(grid, (3, 3)) / self._neighbours).ravel()
