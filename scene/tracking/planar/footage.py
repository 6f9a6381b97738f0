"""Tracks prints through a whole footage, where a detection can also be followed back in time."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from .copies import with_spares
from .follow import Lock
from .geometry import Frame, Grey, Sighting
from .tracker import Tracker

_LOOK_BACK = 32


def track_footage(tracker: Tracker, greys: Iterable[Grey], count: int) -> list[dict[str, Sighting]]:
    """Returns every frame's observations, by anchor.

    Missing prints are searched for now and then.
    """
    results: list[dict[str, Sighting]] = []
    recent: deque[Frame] = deque(maxlen=_LOOK_BACK)
    misses = wait = 0
    for grey in greys:
        frame = Frame(grey)
        held = set(tracker.locks)
        tracker.advance(frame)
        if held - set(tracker.locks):
            misses = wait = 0
        is_last = len(results) == count - 1
        if tracker.missing and (wait <= 0 or is_last):
            missing = tracker.missing
            tracker.adopt(
                tracker.search(
                    frame, missing, thorough=misses % 3 == 1 or is_last, is_still=count == 1
                )
            )
            if count == 1 and tracker.missing:
                tracker.adopt(tracker.search(frame, tracker.missing, thorough=False, is_still=True))
            misses = 0 if tracker.locks.keys() & missing else misses + 1
            wait = min(misses, 16 if tracker.locks else 8)
        wait -= 1
        for name in sorted(tracker.locks.keys() - held):
            _follow_back(tracker, name, zip(reversed(recent), reversed(results), strict=False))
        recent.append(frame)
        results.append({name: _slim(each) for name, each in tracker.sightings().items()})
    owners = {name for result in results for name in result}
    return [with_spares(result, tracker.twins, owners) for result in results]


def _follow_back(
    tracker: Tracker, name: str, past: Iterable[tuple[Frame, dict[str, Sighting]]]
) -> None:
    """Tracks a new detection back through the `past` frames, and adds it to their results."""
    lock: Lock | None = replace(tracker.locks[name], motion=None)
    for frame, result in past:
        lock = tracker.follow(name, lock, frame) if lock and name not in result else None
        lock = lock and tracker.confirmed(name, lock, result.values())
        if not lock:
            return
        sighting = tracker.sighting(name, lock)
        if tracker.is_taken(name, sighting, result):
            return
        result[name] = _slim(sighting)
        for loser in tracker.beaten(result, [name]):
            del result[loser]
        if name not in result:
            return


def _slim(sighting: Sighting) -> Sighting:
    """Stores the inliers as half floats, since every frame's are kept and they are only for display."""
    return replace(sighting, inliers=sighting.inliers.astype(np.float16))
