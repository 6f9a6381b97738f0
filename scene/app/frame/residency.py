"""Chooses the quads that hold a decoder or a texture: those that show, may show next, or just did."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scene.model.project import Project
from scene.model.timing.director import ClockStates
from scene.model.timing.forecast import Forecast, forecast
from scene.model.timing.timeline import Timeline

_FORECAST_SECONDS = 0.5  # A forecast is made this often, and when anything comes or goes.
# What leaves is kept for this many ticks, or until others have left twice, as when pages are flipped.
LINGER_TICKS, _LINGERING_GROUPS = 120, 2


class Residents(NamedTuple):
    """The numbers of the quads that are in memory. It is the same object until they change."""

    showing: frozenset[int] = frozenset()
    held: frozenset[int] = frozenset()  # these include those that show
    rewound: Mapping[int, float] = {}  # the clocks that will be set back when they next show


class Residency:
    """Follows the director from tick to tick. Without `looks_ahead`, nothing is held before it shows."""

    def __init__(self, *, looks_ahead: bool) -> None:
        self._looks_ahead = looks_ahead
        self._last_seen: frozenset[str] = frozenset()  # the latest prints that were in view
        self._ticks = 0

    def load(self, project: Project, timeline: Timeline) -> None:
        self._project, self._timeline = project, timeline
        self._is_quad = np.array([bool(item.quad) for item in project.items], bool)
        self._lingering: deque[tuple[int, frozenset[int]]] = deque(maxlen=_LINGERING_GROUPS)
        self._wanted: frozenset[int] = frozenset()
        self._residents = Residents()
        self._key: object = None

    def at(self, time: float, clock_states: ClockStates, ghosts: Sequence[int]) -> Residents:
        """Returns the residents at the time that the director was last asked about."""
        self._ticks += 1
        timeline, present = self._timeline, frozenset(self._timeline.director.present)
        are_showing = timeline.are_showing(clock_states)
        are_showing[list(ghosts)] = True
        looks_ahead = self._looks_ahead and (self._is_quad > are_showing).any()
        key = are_showing.tobytes(), present, looks_ahead and time // _FORECAST_SECONDS
        has_expired = self._lingering and self._ticks > self._lingering[0][0]
        if key == self._key and not has_expired:
            return self._residents
        if has_expired:
            self._lingering.popleft()
        self._key = key
        self._last_seen = present.intersection(self._project.targets_by_anchor) or self._last_seen
        likely, rewound = Forecast(are_showing, {})
        if looks_ahead:
            likely, rewound = forecast(self._project, timeline, time, self._last_seen)
        showing, wanted = (
            frozenset(np.flatnonzero(each & self._is_quad).tolist())
            for each in (are_showing, are_showing | likely)
        )
        if left := self._wanted - wanted:
            self._lingering.append((self._ticks + LINGER_TICKS, left))
        self._wanted = wanted
        residents = Residents(
            showing, wanted.union(*(each for _, each in self._lingering)), rewound
        )
        if residents != self._residents:
            self._residents = residents
        return self._residents
