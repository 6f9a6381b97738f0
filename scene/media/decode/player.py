"""Decodes one clip on its own thread, a few frames ahead of the clock."""

import atexit
import threading
from collections import deque
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from scene.model.timing.playback import Playback
from scene.model.video.clip import Clip, Picture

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
        self._changed = threading.Condition()
        self._queue: deque[Shown] = deque()
        self._wanted = -1
        self._seek: int | None = None
        self._floor = 0  # nothing earlier will be delivered without a seek
        self._is_live = False
        self._ended = False
        self._closed = False
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._work, name=f"decode {clip.path.name}")
        self._thread.daemon = True
        self._thread.start()
        # A thread that is inside a decoder when Python exits aborts the process.
        atexit.register(self.close)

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
            self._wanted = position
            if is_first or goes_back:
                self._queue.clear()
                self._seek = self._floor = position
                self._ended = False
            self._changed.notify_all()

    def take(self, *, wait: bool) -> Shown | None:
        """The requested picture or, unless waiting, the latest one that is ready."""
        if self._current and self._current.position == self._wanted:
            return self._current
        with self._changed:
            newest, self._is_live = None, not wait
            while True:
                while self._queue and self._queue[0].position <= self._wanted:
                    newest = self._queue.popleft()
                    self._floor = newest.position + 1
                    self._changed.notify_all()
                if self._queue or self._floor > self._wanted:
                    break
                if self._failure:
                    raise self._failure
                if self._ended or not wait:
                    break
                self._changed.wait(0.2)  # Windows delivers Ctrl-C only between waits.
        if newest:
            self._current = newest
            self.shown += 1
        return self._current

    def stop(self) -> None:
        """Asks the thread to end, without waiting for it."""
        with self._changed:
            self._closed = True
            self._queue.clear()
            self._changed.notify_all()

    def close(self) -> None:
        self.stop()
        self._thread.join(2)
        self._failure = None  # Its traceback leads back here, and would keep the pictures alive.
        atexit.unregister(self.close)

    def _work(self) -> None:
        position: int | None = None
        try:
            while True:
                with self._changed:
                    while position is None and self._seek is None and not self._closed:
                        self._ended = self._wanted >= 0
                        self._changed.notify_all()
                        self._changed.wait()
                    if self._closed:
                        return
                    if self._seek is not None:
                        position, self._seek = self._seek, None
                assert position is not None
                position = self._decode_pass(position)
        except Exception as error:  # Raised again on the thread that asks for the picture.
            with self._changed:
                self._failure = error
                self._changed.notify_all()

    def _decode_pass(self, start: int) -> int | None:
        """Decodes from position `start` toward the loop point. Returns where to go on."""
        playback = self.playback
        first = playback.index_of(start)
        offset = start - first
        skipped: Shown | None = None
        with closing(read_pictures(self.clip, first, self._threads)) as pictures:
            for frame, picture in pictures:
                if self._seek is not None or self._closed:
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
            self._changed.wait_for(lambda: not self._is_full())
            if self._seek is None and not self._closed:
                self._queue.append(shown)
                self._changed.notify_all()
            if is_ahead and self._is_live:
                # Every decoder wakes in the same tick, and together they would hold up its draw.
                self._changed.wait_for(lambda: not self._is_full(), _DRAW_SECONDS)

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
