"""Tracks prints through a whole footage, where a detection can also be followed back in time."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from .copies import with_shared_copies
from .follow import Track
from .geometry import Grey, Observation, Pyramid
from .tracker import Tracker

_LOOK_BACK = 32


def track_footage(
    tracker: Tracker, greys: Iterable[Grey], count: int
) -> list[dict[str, Observation]]:
    """Returns every frame's observations, by anchor.

    Missing prints are searched for now and then.
    """
    results: list[dict[str, Observation]] = []
    recent: deque[Pyramid] = deque(maxlen=_LOOK_BACK)
    misses = wait = 0
    for grey in greys:
        frame = Pyramid(grey)
        held = set(tracker.tracks)
        tracker.advance(frame)
        if held - set(tracker.tracks):
            misses = wait = 0
        is_last = len(results) == count - 1
        if tracker.missing and (wait <= 0 or is_last):
            missing = tracker.missing
            thorough = misses % 3 == 1 or is_last
            found = tracker.search(frame, missing, thorough=thorough, is_still=count == 1)
            tracker.add_tracks(found)
            if count == 1 and tracker.missing:
                found = tracker.search(frame, tracker.missing, thorough=False, is_still=True)
                tracker.add_tracks(found)
            misses = 0 if tracker.tracks.keys() & missing else misses + 1
            wait = min(misses, 16 if tracker.tracks else 8)
        wait -= 1
        for name in sorted(tracker.tracks.keys() - held):
            _follow_back(tracker, name, zip(reversed(recent), reversed(results), strict=False))
        recent.append(frame)
        results.append({name: _slim(each) for name, each in tracker.observations().items()})
    owners = {name for result in results for name in result}
    return [with_shared_copies(result, tracker.duplicates, owners) for result in results]


def _follow_back(
    tracker: Tracker, name: str, past: Iterable[tuple[Pyramid, dict[str, Observation]]]
) -> None:
    """Tracks a new detection back through the `past` frames, and adds it to their results."""
    track: Track | None = replace(tracker.tracks[name], motion=None)
    for frame, result in past:
        track = tracker.follow(name, track, frame) if track and name not in result else None
        track = track and tracker.verified(name, track, result.values())
        if not track:
            return
        observation = tracker.observation(name, track)
        if tracker.is_taken(name, observation, result):
            return
        result[name] = _slim(observation)
        for loser in tracker.suppressed(result, [name]):
            del result[loser]
        if name not in result:
            return


def _slim(observation: Observation) -> Observation:
    """Stores the inliers as half floats, since every frame's are kept and they are only for display."""
    return replace(observation, inliers=observation.inliers.astype(np.float16))
