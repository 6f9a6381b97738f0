"""Decodes one clip on its own thread, a few frames ahead of the clock."""

from collections import deque
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from scene.model.timing.playback import Playback
from scene.model.video.clip import Clip, Picture
from scene.system.worker import Worker

from .clips import read_pictures

QUEUE_LENGTH = 4
# Opening the file again costs about as much as decoding this many frames.
_WORTH_A_JUMP = 8
# About how long a busy tick takes to draw the frames that it has just taken.
_DRAW_SECONDS = 0.01


class Shown(NamedTuple):
    position: int
    frame: int
    picture: Picture


class Player:
    """Call `request`, then `take`, from one thread. `prepare` runs on the decoder's."""

    def __init__(
        self,
        clip: Clip,
        playback: Playback,
        threads: int = 1,
        prepare: Callable[[Picture], None] | None = None,
    ) -> None:
        self._prepare = prepare
        self.clip = clip
        self.playback = playback
        self.shown = 0
        self._due = 0
        self._threads = threads
        self._current: Shown | None = None
        self._queue: deque[Shown] = deque()
        self._rough: Shown | None = None  # the keyframe that a jump is being decoded from
        self._has_jumped = False
        self._wanted = -1
        self._seek: int | None = None
        self._floor = 0  # nothing earlier will be delivered without a seek
        self._is_live = False
        self._ended = False
        self._worker = Worker(f"decode {clip.path.name}", self._work)
        self._changed = self._worker.changed
        self._worker.start()

    @property
    def dropped(self) -> int:
        """Frames that fell due during playback and were not shown."""
        return max(self._due - self.shown, 0)

    def request(self, position: int, *, jumped: bool = False) -> None:
        """Says which position is due. The frames that a jump passes over are not dropped ones."""
        if position == self._wanted:
            return
        with self._changed:
            is_first = self._wanted < 0
            self._due += 1 if jumped or is_first else max(position - self._wanted, 1)
            # The decoder may have skipped to the last request, even if none of that was taken.
            goes_back = position < max(self._floor, self._wanted)
            self._wanted, self._has_jumped = position, jumped
            if is_first or goes_back:
                self._queue.clear()
                self._seek = self._floor = position
                self._ended = False
            self._changed.notify_all()

    def take(self, *, wait: bool) -> Shown | None:
        """The requested picture or, unless waiting, the latest one that is ready."""
        if self._current and self._current.position == self._wanted:
            return self._current
        newest: Shown | None = None

        def is_settled() -> bool:
            nonlocal newest
            while self._queue and self._queue[0].position <= self._wanted:
                newest = self._queue.popleft()
                self._floor = newest.position + 1
                self._changed.notify_all()
            if self._queue or self._floor > self._wanted:
                return True
            self._worker.check()
            return self._ended or not wait

        self._is_live = not wait
        self._worker.wait_for(is_settled)
        rough, self._rough = self._rough, None
        if newest:
            self._current = newest
            self.shown += 1
        elif rough and not wait:
            self._current = rough
        return self._current

    def stop(self) -> None:
        """Asks the thread to end, without waiting for it."""
        self._worker.stop()

    def close(self) -> None:
        self._worker.close()
        self._queue.clear()

    def _work(self) -> None:
        position: int | None = None
        while True:
            with self._changed:
                if position is None and self._seek is None:
                    self._ended = self._wanted >= 0
                    self._changed.notify_all()
                    self._worker.rest(until=lambda: self._seek is not None)
                if self._worker.is_stopping:
                    return
                if self._seek is not None:
                    position, self._seek = self._seek, None
            assert position is not None
            position = self._decode_pass(position)

    def _decode_pass(self, start: int) -> int | None:
        """Decodes from position `start` toward the loop point. Returns where to go on."""
        playback = self.playback
        first = playback.index_of(start)
        offset = start - first
        skipped: Shown | None = None
        with closing(read_pictures(self.clip, first, self._threads)) as pictures:
            for count, (frame, picture) in enumerate(pictures):
                is_far = frame < first - _WORTH_A_JUMP
                if (
                    not count
                    and self._is_live
                    and self._has_jumped
                    and (is_far or self._seek is not None)
                ):
                    self._show_roughly(Shown(-1, frame, picture))
                if self._seek is not None or self._worker.is_stopping:
                    return None
                if frame < first:
                    skipped = Shown(start, frame, picture)
                    continue
                if skipped and frame > first:
                    self._deliver(skipped)
                skipped = None
                if frame <= playback.last:
                    self._deliver(Shown(frame + offset, frame, picture))
                if (shortcut := self._shortcut(frame + offset)) is not None:
                    return shortcut
                if frame >= playback.last:
                    break
        if skipped:
            self._deliver(skipped)
        return playback.last + offset + 1 if playback.repeats else None

    def _show_roughly(self, shown: Shown) -> None:
        """While scrubbing, the next jump may come before any exact picture."""
        if shown.frame >= self.playback.first:
            if self._prepare:
                self._prepare(shown.picture)
            self._rough = shown

    def _deliver(self, shown: Shown) -> None:
        # A decoder that is behind prepares only the frames that the drawing thread has time for.
        is_overtaken = shown.position < self._wanted and bool(self._queue)
        if self._prepare and not is_overtaken:
            self._prepare(shown.picture)
        elif self._prepare and shown.frame < self.playback.last:
            return
        with self._changed:
            if shown.position <= self._wanted:
                self._queue.clear()
            is_ahead = self._is_full()
            if self._worker.rest(until=lambda: not self._is_full()) and self._seek is None:
                self._queue.append(shown)
                self._changed.notify_all()
            if is_ahead and self._is_live:
                # Every decoder wakes in the same tick, and together they would hold up its draw.
                self._worker.rest(_DRAW_SECONDS, until=lambda: not self._is_full())

    def _is_full(self) -> bool:
        return len(self._queue) >= QUEUE_LENGTH and self._seek is None

    def _shortcut(self, position: int) -> int | None:
        """The position of a keyframe that is nearer to the wanted frame than decoding has come."""
        wanted = self._wanted
        frame = self.playback.index_of(wanted)
        key = self.clip.keyframe_before(frame)
        if wanted - (frame - key) <= position + _WORTH_A_JUMP:
            return None
        return wanted - (frame - max(key, min(frame, self.playback.loop_first)))
