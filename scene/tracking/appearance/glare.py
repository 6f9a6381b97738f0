"""Models the glare on a glossy print as one Gaussian lobe of white light.

A lobe's skirts reach over all of a print, so leaving out its bright middle is not enough.
"""

import numpy as np

from scene.model.geometry.transforms import Floats

from .pictures import quadratics

_BROADEST = 0.7  # A lobe that falls off more slowly than this is uneven light.
_FAINTEST = 0.08  # A lobe that adds less than this is left to the fit of the light.


def glare_terms(excess: Floats, lit: Floats, given: Floats) -> Floats | None:
    """Returns the terms whose weighted sum is the glare, or None if nothing looks like any.

    `excess` is a grid of how much lighter each cell is than its `lit` colour, where it is `given`.
    The first term is the lobe. The others move and widen it, and weaken it over light tones.
    """
    powers, height = quadratics(*excess.shape[::-1]), np.maximum(excess.ravel(), 1e-3)
    if (height * given).max() < _FAINTEST:
        return None
    # The logarithm of a Gaussian is a quadratic. These weights undo what taking it does to errors.
    weighted = powers * (given * height**2)
    exponents = np.linalg.solve(weighted @ powers.T + 1e-6 * np.eye(6), weighted @ np.log(height))
    if exponents[3] + exponents[5] > -_BROADEST:
        return None
    lobe = np.exp(np.minimum(exponents @ powers, 0.5))
    return np.vstack([np.tile(lobe * powers, 3), (lobe * (lit - 0.5)).ravel()], dtype=np.float32)
