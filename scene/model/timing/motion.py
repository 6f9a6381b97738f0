"""The ready-made motions: float, spin, pulse and pop-in. `export/templates/timeline.js` has the twin."""

import math
from collections.abc import Mapping
from typing import NamedTuple


class Wave(NamedTuple):
    """The size of one motion, and its period in seconds."""

    amount: float
    period: float


# These are the defaults. A float's amount is a share of the object's height here, and
# `Item.waves` turns it into metres.
DEFAULT_WAVES = {
    "float": Wave(0.08, 3),
    "spin": Wave(360, 4),
    "pulse": Wave(0.06, 1.5),
    "pop-in": Wave(0.1, 0.5),
}
_STILL = Wave(0, 1)


class Offset(NamedTuple):
    """How far its motions have moved an object, in the object's own axes."""

    lift: float  # metres along Y
    turn: float  # degrees about Y
    growth: float  # a factor on its scale


def offset(waves: Mapping[str, Wave], time: float) -> Offset:
    """Returns the motions' combined offset, `time` seconds after the object appears."""
    time = max(time, 0)

    def swing(name: str) -> float:
        amount, period = waves.get(name, _STILL)
        return amount * math.sin(2 * math.pi * time / period)

    spin, growth = waves.get("spin", _STILL), 1 + swing("pulse")
    if (pop := waves.get("pop-in")) and (left := 1 - time / pop.period) > 0:
        # A pop-in overshoots the full size by about its amount.
        growth *= 1 - left**3 + 17 * pop.amount * left**2 * (1 - left)
    return Offset(swing("float"), spin.amount * time / spin.period, growth)
