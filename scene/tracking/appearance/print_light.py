"""Fits the light on a print, as the curves that take its artwork to what the frame shows."""

import math
from functools import lru_cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from scene.model.appearance import UNCHANGED
from scene.model.geometry.transforms import Floats
from scene.tracking.locator import Pixels

from .blur import Blur
from .curves import Light, precision, usual_curves
from .glare import glare_terms
from .pictures import Sampler, centres, level_for, quadratics
from .print_cells import CURVE, GREYED, HISTOGRAM_BLUR, UNKNOWNS, Cells, histograms_of
from .printed import PrintView

_CELLS = 700
# These priors decide the tones and hues that the artwork lacks.
_USUAL = precision((0.07, 0.3, 0.024, 0.01), (0.013, 0.2, 0.009, 0.002))
# With this share of its cells burnt out, two-tone artwork cannot tell its black from its gain.
_BURNT_SHARE = 0.06
_USUAL_IF_BURNT = precision((0.02, 0.1, 0.024, 0.01), (0.008, 0.2, 0.009, 0.002))
_USUAL_EXTRAS = np.array([0.015, 0.3, 0.3, 0.2, 0.2, 0.05, 0.05])
# From one frame to the next, the gains may do anything, and the shape changes little.
_USUAL_CHANGE = precision((0.01, 2, 0.003, 0.001), (0.004, 1, 0.002, 0.001))
_RISES = np.kron(np.diff(np.eye(4), axis=0), np.eye(3))
_ALIKE = 4  # Errors are alike in about this many cells, which therefore count as one.
# Even a perfect print is off by this much, plus this share of the spread of a cell's tones.
_LEAST_ERROR, _BUSY_ERROR = 1.4 / 255, 0.04
_JUMP = 0.04  # A larger change than this is fitted afresh.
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
        aspect = min(max(rgb.shape[1] / rgb.shape[0], 1 / 8), 8)
        columns, rows = (2 * round(math.sqrt(_CELLS * each)) for each in (aspect, 1 / aspect))
        self._samples = np.array([columns, rows])
        self._uvs = centres(columns, rows) / self._samples
        self._histograms = lru_cache(6)(partial(histograms_of, rgb, (columns, rows)))
        self._greyed = self._mixing = 0.0  # those that the histograms are made for
        self._has_two_tones = np.mean((rgb[::3, ::3] > 60) & (rgb[::3, ::3] < 230)) < 0.1
        self._cells: Cells | None = None
        self._last: _Fit | None = None
        self._seen: Floats = np.zeros(0)

    def see(self, picture: Sampler, view: PrintView, blur: Blur, noise: float) -> Light | None:
        """Returns the light that fits one frame, or None if too little of the print shows."""
        pixels = view.pixels(self._uvs)
        in_view = view.shows(pixels, 1)
        if in_view.sum() < 60:
            return None
        middle = self._uvs[in_view].mean(axis=0)[None]
        per_sample = view.jacobians(middle)[0] / self._samples
        level = level_for(1.3 * math.sqrt(abs(np.linalg.det(per_sample))))
        streak = view.velocities(middle)[0] * blur.shutter
        smear = np.eye(2) * (blur.focus**2 + 4**level / 4) + np.outer(streak, streak) / 12
        inverse = np.linalg.pinv(per_sample)
        colours = cv2.pyrDown(picture.rgb(np.clip(pixels, -1e4, 1e5), level))
        # Where paper burns out, the blurred edges of the ink are all that shows how bright it is.
        burnt = self._has_two_tones * np.mean(colours.max(axis=2) > 0.98)
        is_burnt = bool(burnt > _BURNT_SHARE / (2 if self._mixing else 1))
        variance = blur.focus**2 + 1 / 12 + streak @ streak / 24
        mixing = math.sqrt(variance * abs(np.linalg.det(inverse))) if is_burnt else 0.0
        if not 0.75 * self._mixing <= mixing <= 1.33 * self._mixing:
            self._mixing, self._cells = mixing and 2 ** (round(2 * math.log2(mixing)) / 2), None
        spread = inverse @ smear @ inverse.T - np.eye(2) * (HISTOGRAM_BLUR + self._mixing**2)
        if not self._cells or not self._cells.suits(spread):
            self._cells = Cells(self._histograms(1 - self._greyed, self._mixing), spread)
        usable = self._cells.inside * (cv2.pyrDown(in_view.astype(np.float32)) > 0.99)
        if usable.sum() < 12:
            return None
        seen = np.ascontiguousarray(colours.reshape(-1, 3).T, np.float32)
        last, grey = self._last, self._cells.grey
        weights = usable.ravel() * (last.trust + 0.01 if last else 1)
        moved = _change(seen - self._seen, grey, weights) if last else math.inf
        prior = _USUAL_IF_BURNT if is_burnt else _USUAL
        is_fresh = moved > _JUMP * (3 if last and last.has_glare else 1)
        fit = _Frame(self._cells, seen, usable, self._greyed, noise, prior, is_fresh).fitted(last)
        if abs(fit.unknowns[GREYED]) > 0.25 and 0 <= self._greyed + fit.unknowns[GREYED] < 1.1:
            # The fit is linear in the saturation, which holds only near that of the histograms.
            self._greyed = min(self._greyed + fit.unknowns[GREYED], 1)
            self._cells = Cells(self._histograms(1 - self._greyed, self._mixing), spread)
            fit = _Frame(self._cells, seen, usable, self._greyed, noise, prior, True).fitted(None)
        glared = _change(fit.glare - last.glare, grey, weights) if last else 0
        self._last, self._seen = fit, seen
        # A small loss is compression's, which spares an object's larger areas.
        saturation = np.interp(
            self._greyed + fit.unknowns[GREYED], (0.25, 0.45, 0.95), (1, 0.55, 0)
        )
        curves = np.maximum.accumulate(fit.unknowns[CURVE].reshape(4, 3))
        return Light(curves, float(saturation), 3 * max(moved - 2 * glared, 0))


def _change(changes: Floats, grey: Floats, weights: Floats) -> float:
    """Returns how much the light has changed, by the cells of two frames and not by the artwork."""
    trusted = np.flatnonzero(weights >= 0.3 * weights.max())
    tones, changes = grey[trusted], changes[:, trusted]
    is_light = tones >= (tones.min() + tones.max()) / 2
    groups = [each for each in (is_light, ~is_light) if each.any()]
    medians = [np.sort(changes[:, each])[:, each.sum() // 2] for each in groups]
    return float(np.abs(medians).mean() / max(tones.max(), 0.2))


class _Frame:
    """The fit of one frame's cells, by reweighted Gauss-Newton steps.

    The cells start with the trust that they had in the last frame. So a change of light, which
    moves them all, is followed at once, and what creeps over the print is never taken for one.
    """

    def __init__(
        self,
        cells: Cells,
        seen: Floats,
        usable: Floats,
        greyed: float,
        noise: float,
        prior: Floats,
        is_fresh: bool,
    ) -> None:
        """`is_fresh` says that the last frame's curves are no place to start from."""
        self._cells, self._seen, self._usable = cells, seen, usable
        self._greyed, self._noise, self._is_fresh = greyed, noise, is_fresh
        self._given = usable.ravel() > 0
        places = quadratics(*usable.shape[::-1])[1:3]
        self._places = places - places[:, self._given].mean(axis=1, keepdims=True)
        self._neighbours = cv2.blur(usable, (3, 3)) + 1e-6
        level = (seen.mean(axis=0) @ self._given + 1) / (cells.grey @ self._given + 1)
        level = min(max(float(level), 0.05), 1.5)
        self._least = (_LEAST_ERROR**2 + _BUSY_ERROR**2 * cells.variances) * max(level, 0.3) ** 2
        self._usual = np.append(usual_curves(min(level, 1)), np.zeros(UNKNOWNS - GREYED))
        self._prior = np.diag(np.append(np.zeros(GREYED), _USUAL_EXTRAS**-2.0))
        self._prior[CURVE, CURVE] = prior / level**2
        self._pull = self._prior @ self._usual

    def fitted(self, last: _Fit | None) -> _Fit:
        start = last or _Fit(self._usual, self._given * 1.0, 0.01, np.zeros(0), np.zeros(0))
        if self._is_fresh:
            unknowns = np.append(self._straight(start.trust), start.unknowns[GREYED:])
            start = start._replace(unknowns=unknowns, error=max(start.error, 1e-3))
        else:
            self._prior[CURVE, CURVE] += _USUAL_CHANGE
            self._pull[CURVE] += _USUAL_CHANGE @ start.unknowns[CURVE]
        plain = self._refined(start, has_glare=False)
        assert plain
        origin = start._replace(excess=plain.excess) if start.has_glare else plain
        glossy = self._refined(origin, has_glare=True)
        most = plain.error * (1 if start.has_glare else _GLARE_GAIN)
        is_sound = glossy and glossy.unknowns[:3].mean() > _DEEPEST_BLACK
        return glossy if glossy and is_sound and glossy.error < most else plain

    def _straight(self, trust: Floats) -> Floats:
        """Returns rough, straight curves. Steps would never bring back a tone that starts clipped."""
        is_unclipped = self._seen.max(axis=0) < 0.95
        trust = self._given * (trust + 1e-3) * (is_unclipped + 1e-3)
        both = np.array([self._cells.grey, self._seen.mean(axis=0)])
        (spread, shared), _ = np.cov(both, aweights=trust, bias=True)
        gain = max(shared / (spread + 1e-6), 0.02)
        black = (self._seen - gain * self._cells.means) @ trust / trust.sum()
        highest = np.where(self._seen[:, self._given].max(axis=1) > 0.99 - self._noise / 2, 3, 0.98)
        return np.asarray(np.clip(black + gain * UNCHANGED, 0.005, highest))

    def _refined(self, start: _Fit, *, has_glare: bool) -> _Fit | None:
        """Returns the fit that steps from `start` reach, or None if there is no glare to fit."""
        unknowns, trust, error, excess = start[:4]
        given, is_level = self._given, np.zeros(len(_RISES), bool)
        lit, slopes = self._cells.under(unknowns, self._places, self._noise)
        for step in range(12 if self._is_fresh else 5):
            misses, weights = self._seen - lit, given * (trust + 1e-3) / (self._least + error)
            if has_glare:
                unclipped = given & (self._seen.min(axis=0) < 0.97)
                excess = misses.mean(axis=0) if step or start.has_glare else excess
                terms = glare_terms(excess.reshape(self._usable.shape), lit, unclipped)
                if terms is None:
                    return None
                slopes, weights = np.vstack([slopes, terms]), weights * unclipped
            elif self._is_fresh and step < 4:
                slopes[-2:] = 0  # A slope of the light would pass for half of a shadow.
            is_level |= _RISES @ unknowns[CURVE] < -0.01
            before = unknowns
            unknowns, glare = self._stepped(unknowns, slopes, misses, weights, is_level)
            veil = (glare @ slopes[UNKNOWNS:]).reshape(lit.shape)
            lit, slopes = self._cells.under(unknowns, self._places, self._noise)
            trust, error = self._trusted(self._seen - np.minimum(lit + veil, 1))
            if step > 5 * self._is_fresh and np.abs(unknowns - before)[CURVE].max() < 0.004:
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
        usual, greyed = _USUAL_EXTRAS[0], max(self._greyed + unknowns[GREYED], 0)
        system[GREYED, GREYED] += 1 / (usual**2 + 25 * greyed**2) - 1 / usual**2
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
