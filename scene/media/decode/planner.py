"""Decides which frames a clip's decoder makes, and which one shows. It has no thread and reads no file."""

import math
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from scene.model.timing.playback import Playback
from scene.model.video.clip import Clip
from scene.model.video.frame import Frame

from .late_packets import can_skip

QUEUE_LENGTH = 4
# Opening the file again costs about as much as decoding this many frames.
_SEEK_FRAMES = 8
# It also costs about as much as reading this many packets without decoding them.
_SEEK_PACKETS = 150
_PREVIEW = -1  # the position of a keyframe that stands in while a jump is decoded


class _Queued(NamedTuple):
    position: int
    frame: Frame


class Planner:
    """The state that a player's two threads share. Positions are those of `Playback`.

    The drawing thread calls `request`, `collect` and `take`. The decoder calls `start_pass`, then
    `put` and `position_after` for each frame.
    """

    def __init__(self, clip: Clip, playback: Playback) -> None:
        self.is_live = False  # whether the drawing thread goes on without a frame that is late
        self.is_idle = True  # whether the decoder has nothing to do until the next seek
        self.due = self.shown = 0  # counts of frames
        self._clip, self._playback = clip, playback
        self._wanted = -1
        self._earliest = 0  # No earlier position is shown without a seek.
        self._seek: int | None = None
        self._is_scrubbing = False
        self._queue: deque[_Queued] = deque()
        self._collected: _Queued | None = None
        self._current: _Queued | None = None
        self._cached: Mapping[int, Frame] | None = None
        self._skipped_to: float = -1  # the position at which the decoder's last skip ended

    @property
    def has_seek(self) -> bool:
        """Whether a seek is waiting, which makes the decoder's present pass useless."""
        return self._seek is not None

    @property
    def is_full(self) -> bool:
        return len(self._queue) >= QUEUE_LENGTH

    def request(self, position: int, *, jumped: bool = False) -> None:
        """Notes which position is due. The frames that a jump passes over do not count as due."""
        before, self._wanted = self._wanted, position
        if position == before:
            return
        self.due += 1 if jumped or before < 0 else max(position - before, 1)
        self._is_scrubbing = jumped and (self.is_live or position > before + _SEEK_FRAMES)
        # Going back always seeks, since the decoder may have skipped to the last request.
        is_far = jumped and self._keyframe_before(position) > before + _SEEK_FRAMES
        if before < 0 or position < before or (is_far and not self._from_cache(position)):
            self._seek_to(position)

    def set_cached(self, frames: Mapping[int, Frame] | None) -> bool:
        """Names the frames, by number, that need no decoding. The mapping may go on filling.

        Returns whether the decoder has to seek, to make what the previous cache had spared it.
        """
        is_reduced_only = self._current and not self._current.frame.picture
        must_seek = self._cached is not None and bool(
            is_reduced_only or self._skipped_to > self._wanted
        )
        self._cached = frames
        if must_seek:
            self._seek_to(self._wanted)
        return must_seek

    def collect(self) -> bool:
        """Sets aside the newest frame that is due. Returns False if waiting would bring a newer one."""
        while self._queue and self._queue[0].position <= self._wanted:
            self._set_aside(self._queue.popleft())
        if self._earliest <= self._wanted and (frame := self._from_cache(self._wanted)):
            self._set_aside(_Queued(self._wanted, frame))
        return bool(self._queue) or self._earliest > self._wanted or self.is_idle

    def take(self) -> Frame | None:
        """Returns the frame to show: the one that was collected last."""
        before, self._current = self._current, self._collected
        if not self._current:
            return None
        position = self._current.position
        self.shown += position != _PREVIEW and not (before and before.position == position)
        return self._current.frame

    def forget_frame(self) -> None:
        """Makes `take` give nothing until another frame is collected."""
        self._collected = self._current = None

    def start_pass(self, position: int | None) -> int | None:
        """Returns where the decoder starts, given where it meant to go on, or None if it may rest."""
        if self._seek is not None:
            position, self._seek = self._seek, None
        start = None if position is None else self._first_missing(position)
        if start != position:
            self._skip_to(start)
        self.is_idle = start is None
        return start

    def first_needed(self, start: int) -> int:
        """Returns the frame before which the pass from `start` may leave frames out as too late."""
        if not self.is_live:
            return 0
        first = self._playback.index_of(start)
        lateness = 0 if self._is_filling_cache else max(self._wanted - start, 0)
        return min(first + lateness, self._playback.last)

    def is_worth_preparing(self, position: int) -> bool:
        """Says whether that frame is likely to be drawn or cached."""
        return not self.has_seek and (self._cached is not None or not self._is_overtaken(position))

    def wants_preview(self, frames_early: int) -> bool:
        """Says whether to show the keyframe that a pass begins with, so many frames before its start.

        While the user scrubs, the next jump may come before any exact frame.
        """
        return (
            self.is_live and self._is_scrubbing and (frames_early > _SEEK_FRAMES or self.has_seek)
        )

    def put_preview(self, frame: Frame) -> None:
        if self._earliest <= self._wanted:
            self._collected = _Queued(_PREVIEW, frame)

    def has_room_for(self, position: int) -> bool:
        """Says whether `put` may be called. A frame that is due replaces the whole queue."""
        return not self.is_full or position <= self._wanted

    def put(self, position: int, frame: Frame) -> None:
        """Queues a decoded frame, unless a late one that costs less to draw is already waiting."""
        is_prepared = frame.reduced or frame.staged
        if self.has_seek or (self._is_overtaken(position) and not is_prepared):
            return
        if position <= self._wanted:
            self._queue.clear()
        self._queue.append(_Queued(position, frame))

    def position_after(self, position: int) -> int | None:
        """Returns where the decoder goes on: the next position, or a keyframe that is worth a seek."""
        playback, following = self._playback, position + 1
        needed = self._first_missing(
            following if self._is_filling_cache else max(self._wanted, following)
        )
        if needed is None:
            return self._skip_to(None)
        frame, keyframe = playback.index_of(needed), self._keyframe_before(needed)
        is_this_pass = needed - frame == position - playback.index_of(position)
        # Live, the reader passes over late packets by itself.
        is_passed = (
            self.is_live and is_this_pass and needed == self._wanted and can_skip(self._clip)
        )
        limit = _SEEK_PACKETS if is_passed and not self._is_filling_cache else _SEEK_FRAMES
        if keyframe - position <= limit:
            return following
        # A loop's later passes begin at its first frame, which may come after the keyframe.
        return self._skip_to(max(keyframe, needed - max(frame - playback.loop_first, 0)))

    @property
    def _is_filling_cache(self) -> bool:
        """Whether to decode a short loop to its end however late it is, so that it is late only once."""
        return self._cached is not None and self._playback.is_short_loop and not self._is_scrubbing

    def _seek_to(self, position: int) -> None:
        self._queue.clear()
        self._seek = self._earliest = position
        self._skipped_to, self.is_idle = -1, False

    def _skip_to(self, position: int | None) -> int | None:
        self._skipped_to = math.inf if position is None else position
        return position

    def _set_aside(self, queued: _Queued) -> None:
        if queued.position >= self._earliest:
            self._collected, self._earliest = queued, queued.position + 1

    def _is_overtaken(self, position: int) -> bool:
        is_last = self._playback.index_of(position) == self._playback.last
        return position < self._wanted and bool(self._queue) and not is_last

    def _keyframe_before(self, position: int) -> int:
        frame = self._playback.index_of(position)
        return position - frame + self._clip.keyframe_before(frame)

    def _from_cache(self, position: int) -> Frame | None:
        return self._cached.get(self._playback.index_of(position)) if self._cached else None

    def _first_missing(self, position: int) -> int | None:
        playback = self._playback
        last = position + len(playback.frames) if playback.repeats else playback.last
        return next((at for at in range(position, last + 1) if not self._from_cache(at)), None)
