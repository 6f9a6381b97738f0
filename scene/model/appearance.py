"""What a real camera makes of the things at an anchor: their light, blur and grain."""

from typing import NamedTuple

import numpy as np

from .geometry.transforms import Floats

UNCHANGED: Floats = np.linspace((0, 0, 0), (1, 1, 1), 4)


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
    grain_size: float = 0.0  # the sigma of the Gaussian that makes white noise as coarse as this
