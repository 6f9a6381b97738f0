"""Chooses the exposure under which a floor's, a face's or a hand's objects keep their own colours.

It is that of the anchor's first moment, unless the picture then was dark and becomes much lighter.
That is a fade, or a camera that is still settling, and objects would end up blown out.
"""

from collections.abc import Sequence

import numpy as np

from scene.model.appearance import UNCHANGED

from .curves import Light
from .room_light import Exposure

_MUCH_LIGHTER = 1.4
_SETTLED = 30  # A live picture has settled once it has grown no lighter for this many frames.
_DIM, _DARK = 0.75, 0.35  # the highlights of a picture that may be, and that is, underexposed


def relative_light(now: Exposure, reference: Exposure) -> Light:
    """Returns the curves from the colours under `reference` to those under `now`."""
    gain = now.gain / reference.gain
    return Light(now.black + gain * (UNCHANGED - reference.black))


def reference_of(exposures: Sequence[Exposure]) -> Exposure:
    """Returns the reference for a whole footage, given from when the anchor is first seen."""
    levels = np.array([each.level for each in exposures])
    light = np.flatnonzero(levels >= 0.85 * np.quantile(levels, 0.95))
    settled = exposures[light[np.argsort(levels[light], kind="stable")[len(light) // 2]]]
    return settled if _is_outgrown(exposures[0], settled) else exposures[0]


class LiveReference:
    """The reference for a live picture, which rises with it for as long as it settles."""

    def __init__(self, first: Exposure) -> None:
        self._reference = first
        self._patience = _SETTLED if first.highlights < _DARK else 0

    def __call__(self, now: Exposure) -> Exposure:
        is_rising = self._patience > 0 and now.level > 1.02 * self._reference.level
        self._patience -= 1
        if is_rising or _is_outgrown(self._reference, now):
            self._reference, self._patience = now, _SETTLED
        return self._reference


def _is_outgrown(reference: Exposure, now: Exposure) -> bool:
    return reference.highlights < _DIM and now.level > _MUCH_LIGHTER * reference.level
