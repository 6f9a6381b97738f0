"""Takes the screen out of the pixels where it mixes with the subject, as `shaders/rim.frag` does.

By its colour alone, red that is half mixed with green is solid olive. But it lies on a slope that
runs from the screen's colour up to red, so its neighbours say what it is, and how much of it is there.

Colours here are luma, Cb and Cr, less the screen's, so a mix is a multiple of the subject's colour.
A colour's level is the length of its chroma. Every test is a ramp, so that noise flips nothing.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.model.video.alpha_layout import ChromaKey
from scene.model.video.colour import LUMA, Pixels

from .keying import CHROMA, apply_key, screen_share

Places = NDArray[np.intp]  # indices into a flattened picture
RgbAt = Callable[[Places], Pixels]

_STEPS = (2, 4, 8, 16)
_DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1))  # Each is beside its opposite.
_FAR = [
    (x * sign, y * sign)
    for straight, aslant in ((9, 6), (22, 16))
    for x, y in ((straight, 0), (0, straight), (aslant, aslant), (aslant, -aslant))
    for sign in (1, -1)
]
_NOISE = 0.0075  # A change of level counts from here, and in full from twice this.
_TO_YCC = np.vstack([LUMA, CHROMA])
_TO_RGB = np.linalg.inv(_TO_YCC).astype(np.float32)


class _Walk(NamedTuple):
    """What lies in one direction from each pixel. All but `gain` run from 0 to 1."""

    gain: Pixels  # from the pixel's colour to that at the top of its slope
    falls: Pixels  # whether it runs down to the screen
    falls_soon: Pixels  # whether it does so within four pixels
    levels_off: Pixels  # whether it is flat and solid within four pixels


class _Neighbours:
    """Reads the pixels round some places."""

    def __init__(self, places: Places, alpha: Pixels, rgb_at: RgbAt, key: ChromaKey) -> None:
        self.places, self._alpha, self._rgb_at, self._key = places, alpha, rgb_at, key
        self._rows, self._columns = np.divmod(places, alpha.shape[1])
        self._screen = np.array(key.colour, np.float32)

    def __call__(self, x: int, y: int) -> tuple[Pixels, Pixels]:
        """Returns the colour, channels first, and the plain key's alpha at an offset."""
        height, width = self._alpha.shape
        there = (self._rows + y).clip(0, height - 1) * width + (self._columns + x).clip(
            0, width - 1
        )
        return _TO_YCC @ (self._rgb_at(there) - self._screen).T, self._alpha.take(there)

    def only(self, chosen: NDArray[np.bool_]) -> "_Neighbours":
        return _Neighbours(self.places[chosen], self._alpha, self._rgb_at, self._key)

    def rgb(self, colour: Pixels) -> Pixels:
        return np.asarray(colour.T @ _TO_RGB.T + self._screen)


def mended_rim(alpha: Pixels, rgb_at: RgbAt, key: ChromaKey) -> tuple[Places, Pixels]:
    """Returns the places on a subject's edge, and their premultiplied RGBA.

    `alpha` is what `apply_key` gave, and `rgb_at` gives the unkeyed colour.
    """
    side = 2 * _STEPS[-1] + 1
    is_near = cv2.dilate((alpha < 0.5).view(np.uint8), np.ones((side, side), np.uint8))
    at = _Neighbours(np.flatnonzero(is_near.view(bool) & (alpha > 0)), alpha, rgb_at, key)
    own, plain = at(0, 0)
    lowest = np.min([_level(at(2 * x, 2 * y)[0]) for x, y in _DIRECTIONS], axis=0)
    at = at.only((plain < 0.5) | (_level(own) - lowest > _NOISE))
    own, plain = at(0, 0)

    walks = [_walk(at, x, y, own, plain) for x, y in _DIRECTIONS]
    ways = [(walk, walks[number ^ 1]) for number, walk in enumerate(walks)]
    pure = own + _strongest([ahead.gain * behind.falls for ahead, behind in ways])
    # A strand of hair is mixed all through, so it borrows the colour of something further off.
    has_body = np.max([ahead.levels_off * behind.falls_soon for ahead, behind in ways], axis=0)
    thin = np.max([walk.falls_soon for walk in walks], axis=0) * (1 - has_body)
    strands = thin > 0
    pure[:, strands] += thin[strands] * _far_gain(at.only(strands), pure[:, strands], key)

    share = np.clip(_share(own, pure), 0, 1)
    restored = own + (1 - share) * pure
    # Luma is sharper than 4:2:0 chroma, so it would overshoot, and it places a sharp edge better.
    restored[0] = restored[0].clip(np.minimum(own[0], pure[0]), np.maximum(own[0], pure[0]))
    room = np.minimum(1 - share, 0.1)
    share += ((own[0] - share * pure[0]) * pure[0] / (pure[0] ** 2 + 0.02)).clip(-room, room)
    rgb = at.rgb(restored).clip(0, 1)
    colour, solid = apply_key(rgb, key)
    share *= 1 - np.maximum(screen_share(rgb, key.colour), 0)
    mended = (share / min(key.tolerance + key.softness, 1)).clip(0, np.minimum(plain, solid))
    return at.places, np.column_stack(
        [colour * (mended / np.maximum(solid, 1e-4))[:, None], mended]
    )


def _walk(at: _Neighbours, x: int, y: int, own: Pixels, plain: Pixels) -> _Walk:
    top, last, walked = own, _level(own), 0
    steepest = (last - _level(at(-2 * x, -2 * y)[0])) / 2
    rising, falling, flat = np.ones_like(last), np.ones_like(last), np.zeros_like(last)
    falls = falls_soon = _ramp(plain, 0.5, 0.25)
    for step in _STEPS:
        tap, solid = at(x * step, y * step)
        rise = _level(tap) - last
        rising *= _ramp(rise, _NOISE, 2 * _NOISE) * _fit(own, tap)
        top = top + (tap - top) * rising
        # Once the slope has eased, any further rise belongs to another part of the subject.
        slope = rise / (step - walked)
        steepest = np.maximum(steepest, slope)
        rising *= _ramp(slope / np.maximum(steepest, 1e-4), 0.15, 0.3)
        falling *= _ramp(-rise, _NOISE, 2 * _NOISE)
        falls = np.maximum(falls, falling * _ramp(solid, 0.5, 0.25))
        if step <= 4:
            falls_soon = falls
            flat = np.maximum(
                flat, _ramp(abs(rise), 4 * _NOISE, 2 * _NOISE) * _ramp(solid, 0.7, 0.9)
            )
        last, walked = last + rise, step
    return _Walk(top - own, falls, falls_soon, flat)


def _far_gain(at: _Neighbours, own: Pixels, key: ChromaKey) -> Pixels:
    """Returns the way to a vivid colour nearby that `own` could be a mix of. A grey needs none."""
    gains = []
    for x, y in _FAR:
        tap = at(x, y)[0]
        is_vivid = _ramp(screen_share(at.rgb(tap), key.colour), -0.1, -0.2)
        is_higher = _ramp(_level(tap) - _level(own), 0.02, 0.04)
        gains.append((tap - own) * (is_vivid * is_higher * _fit(own, tap)))
    return _strongest(gains)


def _fit(own: Pixels, other: Pixels) -> Pixels:
    """Returns how well `own` passes for a mix of the screen and `other`, from 0 to 1."""
    level, share = np.maximum(_level(other), 1e-4), _share(own, other)
    slack = level * _ramp(share, 1, 0.7)
    aside = abs(own[1] * other[2] - own[2] * other[1]) / level
    # Light that mixes in a lens is brighter than a mix of encoded values.
    lift = own[0] - share * other[0]
    lift = np.maximum(-lift, lift - 0.2 * slack)
    off = np.maximum(aside / (0.03 + 0.05 * slack), lift / (0.04 + 0.25 * abs(other[0])))
    return _ramp(off, 1.5, 1)


def _strongest(gains: Sequence[Pixels]) -> Pixels:
    """Returns a mean in which the largest gains count for far the most."""
    weights = [(each[1] ** 2 + each[2] ** 2) ** 2 for each in gains]
    total = sum(gain * weight for gain, weight in zip(gains, weights, strict=True))
    return np.asarray(total / (sum(weights) + 1e-12))


def _share(own: Pixels, other: Pixels) -> Pixels:
    along = own[1] * other[1] + own[2] * other[2]
    return np.asarray(along / np.maximum(other[1] ** 2 + other[2] ** 2, 1e-8))


def _level(colour: Pixels) -> Pixels:
    return np.asarray(np.sqrt(colour[1] ** 2 + colour[2] ** 2))


def _ramp(value: Any, start: float, end: float) -> Pixels:
    return np.asarray(((value - start) / (end - start)).clip(0, 1))
