"""Decides which anchors count as found in the window, whose tracker trails the clock after a jump."""

import math
import time as wall
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from scene.model.schema import Anchor
from scene.model.targets import TrackingState
from scene.model.timing.events import Event
from scene.model.timing.playback import Playback
from scene.model.video.alpha_layout import Asset

from .backdrop import Backdrop

if TYPE_CHECKING:
    from scene.app.load.mockup import Film

_SEARCH_SECONDS = 1.0  # After a jump, the tracker has this long to find an anchor again.
_LAG_SECONDS = 0.25  # A picture this far before a jump's end is as good, which serves scrubbing.


class Presence:
    """Keeps what was seen before a jump in time from being found or lost after it."""

    def __init__(self) -> None:
        self._jumped_to: float | None = None  # until the picture has followed
        self._searching_until = 0.0  # by the wall clock
        self.is_behind = False  # whether the last picture was from before a jump

    def jump(self, time: float, backdrop: Backdrop) -> Sequence[Event] | None:
        """Notes a jump. Returns the backdrop's events up to at least `time`, if they are known."""
        self._jumped_to = time
        if backdrop.frozen:
            return None
        if backdrop.solved:
            return backdrop.solved.events(time)
        film = film_of(backdrop.video and backdrop.video.asset)
        return film.events(time) if film and film.turns else None

    def present(
        self, time: float, backdrop: Backdrop, tracking: TrackingState | None, believed: set[str]
    ) -> set[str]:
        """Returns the anchors that count as found, given those that have until now."""
        seen = set(tracking.tracked.anchors) if tracking else set()
        # A grace only keeps what was found, since it may have begun before a jump.
        kept = believed & (tracking.present or set()) if tracking else set()
        self.is_behind, times = False, backdrop.video and backdrop.video.asset.clip.times
        if backdrop.frozen or backdrop.is_webcam or not times or len(times) == 1:
            return seen | kept
        if film := film_of(backdrop.video and backdrop.video.asset):
            due = {*film.prints_at(time)}
            others = {name for names in film.groups for name in names} - due
            return (seen - others) | kept | (believed & due)
        if self._jumped_to is not None:
            if not _has_followed(backdrop, self._jumped_to, time):
                self.is_behind = True
                return believed
            self._jumped_to, self._searching_until = None, wall.monotonic() + _SEARCH_SECONDS
        return seen | (believed if wall.monotonic() < self._searching_until else kept)


def unplaced(
    present: set[str], tracking: TrackingState | None, anchors: Mapping[str, Anchor]
) -> set[str]:
    """Returns the anchors that count as found, and that the tracker has yet to find in the picture."""
    if not tracking:
        return present
    missing = present - (tracking.present or set())
    return {name for name in missing if name not in tracking.poses or anchors[name].hide_when_lost}


def film_of(footage: Asset | None) -> "Film | None":
    """Returns the simulator's film, if that is what makes this footage."""
    from scene.app.load.mockup import Film  # OpenCV takes a while to import.

    film = footage and footage.clip.generate
    return film if isinstance(film, Film) else None


def _has_followed(backdrop: Backdrop, start: float, time: float) -> bool:
    """Says whether the picture that shows is one of those that have been due since a jump to `start`."""
    assert backdrop.video
    playback = Playback(times := backdrop.video.asset.clip.times)
    # The footage's last frames are no stand-in for its first.
    first = playback.position_at(start - min(_LAG_SECONDS, math.fmod(start, times.duration)))
    due = playback.position_at(time)
    return (due - backdrop.number) % len(times) <= due - first
