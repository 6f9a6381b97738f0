"""What a real camera makes of the things at an anchor: their light, blur and grain."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from .geometry.transforms import Floats

UNCHANGED: Floats = np.linspace((0, 0, 0), (1, 1, 1), 4)

FINEST_GRAIN = 0.27  # the size of white noise
# These are variances, in square pixels.
_PIXEL = 1 / 12
_BILINEAR = 1 / 6
_BILINEAR_ON_NOISE = 0.1


class Appearance(NamedTuple):
    """How one anchor's surroundings look in one frame. Lengths are in backdrop pixels.

    `light` takes an object's encoded colour to the one that the camera would have recorded. It is a
    cubic Bézier curve for each channel: its rows are the control points from black to white, and
    its columns are R, G and B.
    """

    light: Floats = UNCHANGED
    focus: float = 0.0  # the sigma of the Gaussian blur, beyond the box of the pixel itself
    shutter: float = 0.0  # the seconds of the exposure
    noise: float = 0.0  # the standard deviation that R, G and B share, where white is 1
    colour_noise: float = 0.0  # the standard deviation of each of them about the three's mean
    grain_size: float = 0.0  # Neighbouring pixels' noise correlates by exp(-1 / (4 size²)).
    saturation: float = 1.0  # It is applied before `light`, and is 0 for black-and-white footage.

    def only(self, parts: Collection[str]) -> "Appearance":
        """Returns it with no other parts than these of light, blur and grain."""
        light, saturation = (self.light, self.saturation) if "light" in parts else (UNCHANGED, 1.0)
        blur = (self.focus, self.shutter) if "blur" in parts else (0.0, 0.0)
        grain = (self.noise, self.colour_noise) if "grain" in parts else (0.0, 0.0)
        return Appearance(light, *blur, *grain, self.grain_size, saturation)

    def resized(self, scale: float) -> "Appearance":
        """Returns the appearance of the backdrop once it is drawn `scale` times as large."""
        if abs(scale - 1) < 1e-3:
            return self
        if scale > 1:
            return self._filtered(_BILINEAR, _BILINEAR_ON_NOISE, scale)
        wider = 1 / scale**2 - 1
        return self._filtered(wider * _PIXEL, wider * FINEST_GRAIN**2, scale)

    def before_warping(self, overscan: float) -> "Appearance":
        """Returns what to draw in a layer, so that this is left once the layer has been resampled."""
        return self._filtered(-_BILINEAR, -_BILINEAR_ON_NOISE, 1 / overscan)

    def _filtered(self, on_edges: float, on_noise: float, scale: float) -> "Appearance":
        """Returns it after a filter with these variances, and then a change of scale."""
        focus = (self.focus**2 + _PIXEL + on_edges) * scale**2 - _PIXEL
        before = max(self.grain_size, FINEST_GRAIN) ** 2
        after = max(before + on_noise, before / 2.25)
        kept = math.sqrt(before / after)
        return self._replace(
            focus=math.sqrt(max(focus, 0)),
            noise=self.noise * kept,
            colour_noise=self.colour_noise * min(kept, 1),
            grain_size=math.sqrt(after) * scale,
        )
