"""Follows prints in a live picture, while a thread of its own does the slow searching."""

import time
from collections import deque
from collections.abc import Callable

from scene.model.targets import Tracked
from scene.system.worker import Worker
from scene.tracking.locator import Setup

from .focal import Seen, estimate_lens
from .follow import Lock
from .geometry import Frame, Grey
from .pose import LivePose
from .tracker import Tracker
from .working_lens import WorkingLens

# A frame that is not replaced, as in a pause, is searched this often and then left alone.
_SEARCHES_PER_FRAME = 2
_LONGEST_REST = 0.12
_LENS_SAMPLES = 60
# The share of the way to a new lens estimate that each frame takes, so that nothing jumps.
_LENS_EASING = 0.15


class LivePlanar:
    def __init__(self, setup: Setup, working: WorkingLens, look_again: Callable[[], None]) -> None:
        self._setup = setup
        self._working = working
        self._look_again = look_again
        self._tracker = Tracker(setup.targets, mirrored=setup.mirrored)
        self._lens = self._estimate = working.first
        self._recent: deque[Frame] = deque(maxlen=24)
        self._found: dict[str, Lock] = {}
        self._poses: dict[str, LivePose] = {}
        self._samples: list[Seen] = []
        self._frames = self._sightings = 0
        self._lens_is_due = False
        self._searcher = Worker("search", self._search, on_failure=look_again)
        self._changed = self._searcher.changed
        self._searcher.start()

    def locate(self, picture: Grey | None, known: Tracked) -> Tracked:
        self._searcher.check()
        tracker, started = self._tracker, time.perf_counter()
        with self._changed:
            found, self._found = self._found, {}
        if picture is None:
            frame = self._recent[-1]
        else:
            frame = Frame(self._working.ideal(picture))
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
            if picture is not None:
                self._recent.append(frame)
            self._changed.notify_all()
        return tracked

    def close(self) -> None:
        self._searcher.close()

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
        anchors = {}
        sightings = self._tracker.sightings()
        self._poses = {
            name: self._poses.get(name) or LivePose(setup.targets[name].size) for name in sightings
        }
        for name, sighting in sightings.items():
            anchors[name] = self._working.located(
                setup.targets[name].size, self._poses[name].solve(sighting, self._lens), sighting
            )
            self._remember((sighting, setup.targets[name].size))
        return Tracked(
            self._working.full(self._lens), anchors, 1000 * (time.perf_counter() - started)
        )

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
            return bool(
                (self._lens_is_due and self._recent)
                or (is_fresh and tracker.missing and not self._found)
            )

        while self._searcher.rest(until=has_work):
            frame = self._recent[-1]
            if self._lens_is_due:
                self._lens_is_due = False
                self._estimate = estimate_lens(self._samples, self._working.first)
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
            if found:
                self._look_again()
            # A target that stays away should not cost a whole core.
            self._searcher.rest(min(0.02 * misses, _LONGEST_REST))

    def _catch_up(self, name: str, found: Lock) -> Lock | None:
        """Follows a target through the frames that came while it was being found."""
        with self._changed:
            frames = list(self._recent)
        since = frames[frames.index(found.frame) + 1 :] if found.frame in frames else frames
        lock: Lock | None = found
        for frame in since[:: -max(len(since) // 3, 1)][::-1]:
            lock = lock and self._tracker.follow(name, lock, frame)
        return lock and Lock(lock.frame, lock.sighting)
