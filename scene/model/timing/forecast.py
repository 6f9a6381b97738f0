"""Says which items are likely to show next, by running copies of the director a little way ahead."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scene.model.project import Project

from .conditions import CONDITIONS
from .events import Event
from .timeline import Timeline

AHEAD_SECONDS = 1.5
_FEW_PRINTS = 3  # So few are used together, and any of them may come next.
# These bound the cost in a scene of many buttons, or of triggers that fire on every frame.
_MOST_EVENTS, _MOST_CHANGES = 16, 8


class Forecast(NamedTuple):
    """What may happen soon."""

    likely: NDArray[np.bool_]  # whether each item may show
    rewound: dict[int, float]  # the clocks that will have been set back by then, and to what


def forecast(project: Project, timeline: Timeline, time: float, pages: Collection[str]) -> Forecast:
    """Tries what follows `time` if nothing happens, and if each of the likely events happens now.

    The director must have been asked about `time` last. `pages` are the latest prints that were seen.
    """
    director, end = timeline.director, time + AHEAD_SECONDS
    now = director.fork().at(time, [])
    showing = timeline.are_showing(now)
    likely, rewound = showing.copy(), dict[int, float]()
    events = islice(_likely_events(project, timeline, showing, pages), _MOST_EVENTS)
    for happens in ([], *([Event(time, *each)] for each in events)):
        for start, until, later in islice(director.fork().spans(time, end, happens), _MOST_CHANGES):
            appearing = timeline.are_showing(later, until - start) > likely
            likely |= appearing
            for clock in {director.clock_of[each] for each in np.flatnonzero(appearing)}:
                if later.elapsed[clock] < now.elapsed[clock]:
                    rewound.setdefault(clock, later.elapsed[clock])
    return Forecast(likely, rewound)


def _likely_events(
    project: Project, timeline: Timeline, showing: NDArray[np.bool_], pages: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Yields the kinds and subjects of the events that could come at any moment, the likeliest first."""
    prints, present = list(project.targets_by_anchor), timeline.director.present
    # A book that has not been seen yet is expected to open at its start.
    places = [at for at, name in enumerate(prints) if name in pages] or [0]
    near = {name for at in places for name in prints[max(at - 1, 0) : at + 2]}
    unlikely = present | (set(prints) - near if len(prints) > _FEW_PRINTS else set())
    yield from (("found", name) for name in project.scene.anchors if name not in unlikely)
    shown = {project.items[each].name for each in np.flatnonzero(showing)}
    for listened in timeline.director.listened:
        kind, subject = listened.split(" ", 1)
        if kind != "found" and subject in (present if CONDITIONS[kind].anchor else shown):
            yield kind, subject
