"""Pools the evidence of many frames into a focus and a shutter time.

Variances add: across an edge, the blur's is focus² + (shutter * speed)² / 12. So each frame gives
linear equations in focus² and shutter². Focus may change quickly. The shutter changes slowly, and
only frames with fast motion say anything about it.
"""

import math
from typing import NamedTuple

import numpy as np

from scene.model.geometry.transforms import Floats

_LONGEST_USUAL_SHUTTER = 1 / 48  # Slow footage is most often sampled from faster.
_SHUTTER_SECONDS = 1.0
_ELSEWHERE = 0.03  # the weight that frames far away in time keep for the shutter
_SLIGHT = 0.2  # the variance of a smear, in square pixels
_USUAL_FOCUS = 0.5


class Blur(NamedTuple):
    focus: float  # pixels
    shutter: float  # seconds


class BlurReading(NamedTuple):
    """One frame's normal equations, in focus² and shutter², weighted by how well they are known."""

    normal: Floats
    target: Floats

    @classmethod
    def of(cls, terms: Floats, values: Floats, weights: Floats) -> "BlurReading":
        """Returns the reading of equations, each a row of two `terms` with its value."""
        weighted = terms.T * weights
        return cls(weighted @ terms, weighted @ values)

    def known_to(self, variance: float) -> "BlurReading":
        """Returns the reading, trusted no further than to tell focus² within `variance`."""
        share = min(1 / (variance**2 * self.normal[0, 0] + 1e-12), 1)
        return BlurReading(self.normal * share, self.target * share)

    def solved(self, expected: Blur, interval: float) -> Blur:
        """Returns the blur of this frame alone, with `expected` for what it does not tell."""
        prior = np.diag([1e-3, (interval**2 / 2 + 1e-9) ** -2])
        squares = np.linalg.solve(self.normal + prior, self.target + prior @ np.square(expected))
        shutter = min(max(squares[1], 0), interval**2)
        focus = squares[0] + (squares[1] - shutter) * self.normal[0, 1] / (self.normal[0, 0] + 1e-3)
        return Blur(math.sqrt(max(focus, 0)), math.sqrt(shutter))


def pooled_blur(
    times: Floats, readings: Floats, time: float, interval: float, focus_seconds: float
) -> Blur:
    """Returns the blur at a time. A row of `readings` is a reading's six numbers.

    `interval` is the time between frames, which is 0 for a photo.
    """
    usual = min(interval / 2, _LONGEST_USUAL_SHUTTER)
    if not len(times):
        return Blur(_USUAL_FOCUS, usual)
    own, shared, _, moving, focus, shutter = readings.T
    away = np.abs(times - time)
    # These are the equations of the shutter alone, once each frame's own focus is eliminated.
    precision, evidence = moving - shared**2 / own, shutter - shared * focus / own
    # A tilt or an encoder smears a little too, and always alike, so slow motion proves nothing.
    smear = (shared / own * usual**2 / _SLIGHT) ** 2
    weights = (np.exp(-0.5 * (away / _SHUTTER_SECONDS) ** 2) + _ELSEWHERE) * smear / (1 + smear)
    prior = (2 * usual**2 + 1e-9) ** -2
    square = (weights @ evidence + prior * usual**2) / (weights @ precision + prior)
    square = min(max(square, 0), interval**2)
    # Each frame's shutter may differ a little, so that an error in its speed does not become focus.
    leeway = (0.4 * square + 1e-9) ** -2
    squares = (evidence + leeway * square) / (precision + leeway)
    variances = np.maximum((focus - shared * squares) / own, 0)
    near = np.exp(-0.5 * ((away - away.min()) / focus_seconds) ** 2)
    # A frame counts by its relative precision. The absolute one would favour the sharper frames.
    near *= (own - shared**2 / (moving + leeway)) * (variances + 0.4) ** 2
    near, sigmas = near / near.sum(), np.sqrt(variances)
    # A mean would trail a focus that racks, at the ends of footage and always when live.
    offsets = times - (middle := near @ times)
    slope = near * offsets @ sigmas / (near @ offsets**2 + focus_seconds**2 / 8)
    sigma = near @ sigmas + slope * min(max(time - middle, -focus_seconds), focus_seconds)
    return Blur(max(float(sigma), 0), math.sqrt(square))
