"""Tracks a live picture. One thread follows each new frame, and another does the slow searching."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from scene.model.targets import Tracked
from scene.tracking.planar.focal import Seen, estimate_lens
from scene.tracking.planar.follow import Lock
from scene.tracking.planar.geometry import Frame, Grey
from scene.tracking.planar.pose import LivePose

from .setup import Setup

_T = TypeVar("_T")

# A frame that is not replaced, as in a pause, is searched this often and then left alone.
_SEARCHES_PER_FRAME = 2
_LONGEST_REST = 0.12
_LENS_SAMPLES = 60
# The share of the way to a new lens estimate that each frame takes, so that nothing jumps.
_LENS_EASING = 0.15


class LiveTracker(Generic[_T]):
    """`newest` pairs a picture with the poses found in that very picture."""

    def __init__(self, setup: Setup, to_grey: Callable[[_T], Grey]) -> None:
        self._setup = setup
        self._to_grey = to_grey
        self._tracker = setup.tracker()
        self._lens = self._estimate = setup.first_lens
        self._changed = threading.Condition()
        self._waiting: _T | None = None
        self._newest: tuple[_T, Tracked] | None = None
        self._recent: deque[Frame] = deque(maxlen=24)
        self._found: dict[str, Lock] = {}
        self._poses: dict[str, LivePose] = {}
        self._samples: list[Seen] = []
        self._frames = self._sightings = 0
        self._lens_is_due = False
        self._closed = False
        self._failure: Exception | None = None
        self._threads = [
            threading.Thread(target=self._guarded, args=[work], name=name, daemon=True)
            for name, work in (("follow", self._follow), ("search", self._search))
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, picture: _T) -> None:
        """Replaces a picture that is still waiting."""
        with self._changed:
            self._waiting = picture
            self._changed.notify_all()

    def newest(self, *, wait: bool = False) -> tuple[_T, Tracked] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._newest or self._failure or not wait, 5)
        if self._failure:
            raise self._failure
        return self._newest

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(2)

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:  # Raised again on the thread that asks for poses.
            with self._changed:
                self._failure = error
                self._changed.notify_all()

    def _follow(self) -> None:
        tracker = self._tracker
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._closed or self._waiting is not None or self._found
                )
                if self._closed:
                    return
                picture, self._waiting = self._waiting, None
                found, self._found = self._found, {}
            started = time.perf_counter()
            if picture is None:
                assert self._newest
                picture, frame = self._newest[0], self._recent[-1]
            else:
                frame = Frame(self._setup.ideal(self._to_grey(picture)))
                tracker.advance(frame)
                # Not on every frame, so that it leaves time for the targets that are held.
                self._frames += 1
                if self._frames % (5 if tracker.locks else 2) == 0:
                    tracker.glance(frame)
            caught_up = {
                name: lock if lock.frame is frame else tracker.follow(name, lock, frame)
                for name, lock in found.items()
                if name not in tracker.locks
            }
            tracker.adopt({name: lock for name, lock in caught_up.items() if lock})
            tracked = self._solve(started)
            with self._changed:
                if not self._recent or self._recent[-1] is not frame:
                    self._recent.append(frame)
                self._newest = picture, tracked
                self._changed.notify_all()

    def _solve(self, started: float) -> Tracked:
        setup = self._setup
        if not setup.lens_is_known and self._lens != self._estimate:
            now, wanted = self._lens.focal[1], self._estimate.focal[1]
            is_there = abs(wanted / now - 1) < 1e-3
            self._lens = (
                self._estimate
                if is_there
                else self._lens.with_focal(now + _LENS_EASING * (wanted - now))
            )
        lens = setup.full_lens(self._lens)
        anchors = setup.planes(lens)
        sightings = self._tracker.sightings()
        self._poses = {
            name: self._poses.get(name) or LivePose(setup.targets[name].size) for name in sightings
        }
        for name, sighting in sightings.items():
            anchors[name] = setup.located(
                name, self._poses[name].solve(sighting, self._lens), sighting
            )
            self._remember((sighting, setup.targets[name].size))
        return Tracked(lens, anchors, 1000 * (time.perf_counter() - started))

    def _remember(self, seen: Seen) -> None:
        """Samples thin out as they go on, and the lens is estimated again ever less often."""
        self._sightings += 1
        if self._setup.lens_is_known or self._sightings % min(1 + self._sightings // 20, 15):
            return
        self._samples = [*self._samples[:: 1 + (len(self._samples) >= _LENS_SAMPLES)], seen]
        self._lens_is_due |= len(self._samples) in (1, 6) or len(self._samples) % 12 == 0

    def _search(self) -> None:
        tracker = self._tracker
        tracker.warm_up()
        searched: tuple[Frame | None, int] = None, 0
        misses = 0

        def has_work() -> bool:
            is_fresh = self._recent and (
                self._recent[-1] is not searched[0] or searched[1] < _SEARCHES_PER_FRAME
            )
            return bool(self._lens_is_due or (is_fresh and tracker.missing and not self._found))

        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or has_work())
                if self._closed:
                    return
                frame = self._recent[-1]
            if self._lens_is_due:
                self._lens_is_due = False
                self._estimate = estimate_lens(self._samples, self._setup.first_lens)
                continue
            searched = frame, searched[1] + 1 if frame is searched[0] else 1
            # A thorough search takes several quick ones' time, in which the target may come back.
            found = tracker.search(
                frame, tracker.missing, thorough=searched[1] > 1 or misses % 4 == 3
            )
            # A look-alike of a held print turns up in every search, and must not stop the rests.
            held = tracker.locks
            claims = {name: lock.sighting for name, lock in (held | found).items()}
            misses = 0 if found.keys() - tracker.beaten(claims, held) else misses + 1
            found = {name: lock for name in found if (lock := self._catch_up(name, found[name]))}
            with self._changed:
                self._found = found
                self._changed.notify_all()
                # A target that stays away should not cost a whole core.
                self._changed.wait_for(lambda: self._closed, min(0.02 * misses, _LONGEST_REST))

    def _catch_up(self, name: str, found: Lock) -> Lock | None:
        """Follows a target through the frames that came while it was being found."""
        with self._changed:
            frames = list(self._recent)
        since = frames[frames.index(found.frame) + 1 :] if found.frame in frames else frames
        lock: Lock | None = found
        for frame in since[:: -max(len(since) // 3, 1)][::-1]:
            lock = lock and self._tracker.follow(name, lock, frame)
        return lock and Lock(lock.frame, lock.sighting)
