"""Float, spin, pulse and pop-in. `Director.motion` in `export/templates/director.js` is the twin."""

import math
from collections.abc import Mapping
from typing import NamedTuple


class Wave(NamedTuple):
    amount: float
    period: float


# The amount of a float is a share of the object's height here, and metres once it is settled.
USUAL = {
    "float": Wave(0.08, 3),
    "spin": Wave(360, 4),
    "pulse": Wave(0.06, 1.5),
    "pop-in": Wave(0.1, 0.5),
}
_STILL = Wave(0, 1)


class Offset(NamedTuple):
    """In the object's own axes."""

    lift: float  # metres along Y
    turn: float  # degrees about Y
    growth: float


def offset(waves: Mapping[str, Wave], time: float) -> Offset:
    """`time` counts from when the object appears."""
    time = max(time, 0)

    def swing(name: str) -> float:
        amount, period = waves.get(name, _STILL)
        return amount * math.sin(2 * math.pi * time / period)

    spin, growth = waves.get("spin", _STILL), 1 + swing("pulse")
    if (pop := waves.get("pop-in")) and (left := 1 - time / pop.period) > 0:
        # It overshoots by about its amount.
        growth *= 1 - left**3 + 17 * pop.amount * left**2 * (1 - left)
    return Offset(swing("float"), spin.amount * time / spin.period, growth)
