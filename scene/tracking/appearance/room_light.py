"""Follows the exposure and white balance of a picture that has no known print in it.

A keyframe keeps the colours of a grid of patches, as they would be under a standard light. Each
frame finds those patches again, so a pan onto darker things changes nothing. A view that comes back
gets its old keyframe, which undoes any drift.
"""

from typing import NamedTuple

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats
from scene.tracking.locator import Pixels
from scene.tracking.planar import geometry

from .pictures import centres
from .thumbnail import Thumbnail, sampled

_SPACING = 10
_PATCH = (centres(7, 7) - 3.5).reshape(-1, 2)
_MOST_KEYFRAMES = 60
_FLAT = 2.5  # A patch with less contrast than this, out of 128, cannot be recognised.
_CLIPPED = 0.97
# Less light darkens sRGB toward -0.055, and a gain on encoded values toward 0. This lies between.
_PIVOT = -0.03
_WHIP = 4  # A view that is lost at this many pixels a frame has been left by a pan, not by a cut.
_DRIFT_KEPT = 0.9  # from one frame to the next
_RELIT = 1.6  # A keyframe serves until the light has changed by this factor.


class Exposure(NamedTuple):
    """What a frame makes of the colours that a standard light would give."""

    gain: Floats
    black: float
    highlights: float  # the frame's lightest tone, but for a few

    @property
    def level(self) -> float:
        return max(float(self.gain.mean()) + self.black, 1e-3)


class _Keyframe:
    def __init__(self, small: Thumbnail, exposure: Exposure, to_mosaic: Floats) -> None:
        self.detail, self.level, self.to_mosaic = small.detail, exposure.level, to_mosaic
        grid = small.size // _SPACING
        self.points = centres(*grid).reshape(-1, 2) / grid * (small.size - 1)
        seen, self.is_sound = _colours(small, self.points)
        self.colours = (seen - exposure.black) / exposure.gain
        self.patches, self.contrasts = _patches(small.detail, self.points)
        self.trust: Floats = np.ones(len(self.points))


class _Match(NamedTuple):
    """A keyframe, found in a frame."""

    keyframe: _Keyframe
    homography: Floats  # to the frame
    exposure: Exposure
    trust: Floats
    share: float  # of its patches that still serve


class RoomLight:
    def __init__(self) -> None:
        self._keyframes: list[_Keyframe] = []
        self._last: _Match | None = None
        self._motion = np.eye(3)  # from the frame before to the last one
        self._drift = np.ones(3)  # what an older keyframe has shown to be wrong, which fades

    def see(self, small: Thumbnail) -> Exposure:
        last, found = self._last, None
        if last:
            guess = self._motion @ last.homography
            found = _match(last.keyframe, small, guess, last.exposure, last.keyframe.trust)
            motion = found.homography @ np.linalg.inv(last.homography) if found else np.eye(3)
            was_fast, self._motion = _shift(self._motion, small) > _WHIP, motion
        if not found:
            exposure = last.exposure if last and was_fast else _guessed(small)
            found = self._recognised(small, exposure) or self._added(small, exposure, None)
        elif _is_spent(found, small):
            to_mosaic = found.keyframe.to_mosaic @ np.linalg.inv(found.homography)
            older = self._revisited(small, found, to_mosaic)
            if older and not _is_relit(found.keyframe, found.exposure):
                self._drift *= found.exposure.gain / older.exposure.gain
            found = older or self._added(small, found.exposure, to_mosaic)
        found.keyframe.trust, self._last = found.trust, found
        self._drift **= _DRIFT_KEPT
        return Exposure(found.exposure.gain * self._drift, found.exposure.black, small.highlights)

    def _revisited(self, small: Thumbnail, now: _Match, to_mosaic: Floats) -> _Match | None:
        """Returns the oldest other keyframe that the camera's path says is in view, if it is."""
        from_mosaic, tries = np.linalg.inv(to_mosaic), 0
        for each in self._keyframes:
            guess = from_mosaic @ each.to_mosaic
            is_near = _shift(guess, small) < 0.25 * small.size.min()
            if is_near and each is not now.keyframe and not _is_relit(each, now.exposure):
                found, tries = _match(each, small, guess, now.exposure), tries + 1
                if found and found.share > 0.7:
                    return found
                if tries == 2:
                    break
        return None

    def _recognised(self, small: Thumbnail, exposure: Exposure) -> _Match | None:
        """Returns the keyframe that looks most like a frame after a cut, if it is the same view."""
        if not self._keyframes:
            return None
        best = max(self._keyframes, key=lambda each: _likeness(each.detail, small.detail))
        found = _match(best, small, np.eye(3), exposure)
        return found if found and found.share > 0.4 else None

    def _added(self, small: Thumbnail, exposure: Exposure, to_mosaic: Floats | None) -> _Match:
        if to_mosaic is None or not np.linalg.cond(to_mosaic) < 1e9:
            to_mosaic = np.eye(3)
        keyframe = _Keyframe(small, exposure, to_mosaic)
        if len(self._keyframes) == _MOST_KEYFRAMES:
            del self._keyframes[_MOST_KEYFRAMES // 2]
        self._keyframes.append(keyframe)
        return _Match(keyframe, np.eye(3), exposure, keyframe.trust, 1)


def _guessed(small: Thumbnail) -> Exposure:
    """Returns the exposure of a view that is new. It is the standard one unless nothing is light."""
    level = float(np.interp(small.highlights, (0, 0.35, 0.65), (0.02, 0.4, 1)))
    return Exposure(np.full(3, level), 0.0, small.highlights)


def _match(
    keyframe: _Keyframe,
    small: Thumbnail,
    guess: Floats,
    last: Exposure,
    trust: Floats | None = None,
) -> _Match | None:
    """Finds a keyframe's patches in a frame, and fits the light on them."""
    is_detailed = keyframe.contrasts > _FLAT
    points = np.clip(geometry.apply(guess, keyframe.points), -1e3, 1e3)
    if (sought := is_detailed & small.holds(points, 0)).any():
        points[sought] = small.followed(keyframe.detail, keyframe.points[sought], points[sought])
    patches, contrasts = _patches(small.detail, points)
    likeness = (patches * keyframe.patches).mean(axis=1) / (contrasts * keyframe.contrasts + 1e-6)
    is_same = sought & (likeness > 0.75) & small.holds(points, 2)
    homography = guess
    if is_same.sum() >= 6:
        moved, _ = cv2.estimateAffinePartial2D(
            keyframe.points[is_same], points[is_same], ransacReprojThreshold=2, maxIters=100
        )
        homography = guess if moved is None else np.vstack([moved, (0, 0, 1)])
    points[~is_same] = geometry.apply(homography, keyframe.points[~is_same])
    # A flat patch that is still flat may be another surface, so it counts for less.
    is_flat = ~is_detailed & (contrasts < 2 * _FLAT) & small.holds(points, 2)
    given = is_same + 0.3 * is_flat
    seen, is_sound = _colours(small, points)
    weights = given[:, None] * (is_sound & keyframe.is_sound)
    if given.sum() < 6 or (is_same.sum() < 0.12 * sought.sum()) or weights.sum(axis=0).min() < 1:
        return None
    trust = np.ones(len(points)) if trust is None else trust
    exposure, trust, error = _fitted(keyframe.colours, seen, weights, trust, last)
    if error > 0.06:
        return None
    share = given.sum() / np.where(is_detailed, 1, 0.3).sum()
    return _Match(keyframe, homography, exposure, trust * (given > 0), share)


def _fitted(
    colours: Floats, seen: Floats, given: Floats, trust: Floats, last: Exposure
) -> tuple[Exposure, Floats, float]:
    """Returns the exposure, how far each patch agrees with it, and their usual relative error.

    The patches start with the trust that they had in the last frame. So a change of light, which
    moves them all, is followed at once, and someone who walks in is never taken for one.
    """
    terms = np.zeros((*colours.shape, 4))
    terms[:, range(3), range(3)], terms[..., 3] = colours, 1
    terms, sizes = terms.reshape(-1, 4), seen + 0.05
    is_given, error = given.any(axis=1), 0.02
    # The black is drawn toward where a pure gain would leave it.
    pure = np.array([*[_PIVOT / 3] * 3, 1])
    for _ in range(4):
        weighted = terms.T * (given * (trust[:, None] + 1e-3) / sizes**2).ravel() / (10 * error**2)
        normal = weighted @ terms + np.outer(pure, pure) / 0.004**2 + np.diag([1, 1, 1, 0])
        target = weighted @ seen.ravel() + pure * _PIVOT / 0.004**2 + [*last.gain, 0]
        fit = np.linalg.solve(normal, target)
        misses = (((terms @ fit).reshape(seen.shape) - seen) / sizes) ** 2
        errors = (misses * given).sum(axis=1) / (given.sum(axis=1) + 1e-9)
        error = float(np.sqrt(np.sort(errors[is_given])[is_given.sum() // 3])) + 0.003
        trust = 1 / (1 + errors / (3 * error) ** 2) ** 3
    return Exposure(np.maximum(fit[:3], 0.01), float(fit[3]), last.highlights), trust, error


def _colours(small: Thumbnail, points: Floats) -> tuple[Floats, Pixels]:
    """Returns the mean colours of patches, and which of their channels are not blown out."""
    samples = sampled(small.rgb, _PATCH[::2, None] * 0.7 + points)
    return samples.mean(axis=0), (samples > _CLIPPED).sum(axis=0) < 2


def _patches(detail: Pixels, points: Floats) -> tuple[Floats, Floats]:
    """Returns patches without their means, and their contrasts."""
    patches = sampled(detail, points[:, None] + _PATCH).astype(np.float32)
    patches -= patches.mean(axis=1, keepdims=True)
    return patches, np.sqrt((patches**2).mean(axis=1))


def _likeness(first: Pixels, second: Pixels) -> float:
    return float(cv2.matchTemplate(first[::3, ::3], second[::3, ::3], cv2.TM_CCOEFF_NORMED)[0, 0])


def _shift(homography: Floats, small: Thumbnail) -> float:
    """Returns how far a homography moves a thumbnail's corners, on average."""
    corners = geometry.UNIT_SQUARE * small.size
    return float(np.linalg.norm(geometry.apply(homography, corners) - corners, axis=1).mean())


def _is_spent(found: _Match, small: Thumbnail) -> bool:
    """Returns whether a keyframe has to be replaced. While the camera rests, it outwaits people."""
    has_moved = _shift(found.homography, small) > 0.08 * small.size.max()
    return found.share < (0.6 if has_moved else 0.2) or _is_relit(found.keyframe, found.exposure)


def _is_relit(keyframe: _Keyframe, exposure: Exposure) -> bool:
    return not 1 / _RELIT < exposure.level / keyframe.level < _RELIT
