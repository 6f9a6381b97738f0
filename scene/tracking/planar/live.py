"""Follows prints in a live picture, while a thread of its own does the slow searching."""

import time
from collections import deque
from collections.abc import Callable

from scene.model.targets import Tracked
from scene.system.threads.worker import Worker
from scene.tracking.locator import Setup

from .copies import with_spares
from .follow import Lock
from .geometry import Frame, Grey, Sighting
from .solve.pose import LivePose
from .solve.proportions import Optics, fit_optics, stretched
from .tracker import Tracker
from .working_lens import WorkingLens

# A frame that is not replaced, as in a pause, is searched this many times and then left alone.
_SEARCHES_PER_FRAME = 2
_LONGEST_REST = 0.12
_LENS_SAMPLES = 60
# A tracked print is compared with its artwork in full once in this many frames.
RECHECK = 6
# Each frame moves this share of the way to a new lens or stretch, so that nothing jumps.
_LENS_EASING = 0.15


class LivePlanar:
    """The live locator of prints. Its second thread searches for missing ones and fits the lens."""

    def __init__(self, setup: Setup, working: WorkingLens, look_again: Callable[[], None]) -> None:
        self._setup = setup
        self._working = working
        self._look_again = look_again
        self._tracker = Tracker(setup.targets, mirrored=setup.mirrored)
        self._sizes = {name: target.size for name, target in setup.targets.items()}
        self._lens = working.first
        self._stretches = dict.fromkeys(self._sizes, 1.0)
        self._estimate = Optics(working.first, {})
        self._recent: deque[Frame] = deque(maxlen=24)
        self._found: dict[str, Lock] = {}
        self._poses: dict[str, LivePose] = {}
        self._samples: dict[str, list[Sighting]] = {name: [] for name in self._sizes}
        self._sightings = dict.fromkeys(self._sizes, 0)
        self._frames = 0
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
            tracker.advance(frame, recheck=self._frames % RECHECK == 0)
            # The ORB search skips frames, to leave time for the targets that are tracked.
            self._frames += 1
            if self._frames % (5 if tracker.locks else 2) == 0:
                tracker.glance(frame)
        caught_up = {
            name: lock if lock.frame is frame else tracker.follow(name, lock, frame)
            for name, lock in found.items()
        }
        tracker.adopt({name: lock for name, lock in caught_up.items() if lock})
        tracked = self._solve(started, is_still=picture is None and len(self._recent) == 1)
        with self._changed:
            if picture is not None:
                self._recent.append(frame)
            self._changed.notify_all()
        return tracked

    def close(self) -> None:
        self._searcher.close()

    def _solve(self, started: float, *, is_still: bool) -> Tracked:
        """Returns the pose of each tracked print, through a lens that eases toward the newest estimate."""
        tracker, (lens, stretches) = self._tracker, self._estimate
        # A still picture has no later frames to ease over.
        share = 1.0 if is_still else _LENS_EASING
        focal = _eased(self._lens.focal[1], lens.focal[1], share)
        self._lens = lens if focal == lens.focal[1] else self._lens.with_focal(focal)
        sightings = with_spares(tracker.sightings(), tracker.twins, tracker.places)
        self._poses = {name: self._poses.get(name) or LivePose() for name in sightings}
        anchors = {}
        for name, sighting in sightings.items():
            size = self._sizes[name]
            stretch = _eased(self._stretches[name], stretches.get(name, 1.0), share)
            self._stretches[name] = stretch
            pose = self._poses[name].solve(sighting, stretched(size, stretch), self._lens)
            anchors[name] = self._working.located(size, stretch, pose, sighting)
            self._remember(name, sighting)
        return Tracked(
            self._working.full(self._lens), anchors, 1000 * (time.perf_counter() - started)
        )

    def _remember(self, name: str, sighting: Sighting) -> None:
        """Keeps an observation for fitting the lens.

        Samples and fits both get rarer as time goes on.
        """
        samples = self._samples[name]
        if samples and samples[-1] is sighting:
            return
        self._sightings[name] += 1
        if self._sightings[name] % min(1 + self._sightings[name] // 20, 15):
            return
        samples = [*samples[:: 1 + (len(samples) >= _LENS_SAMPLES)], sighting]
        self._samples = self._samples | {name: samples}
        # Several prints share the one estimate, so only the first of them asks for the regular
        # fits.
        self._lens_is_due |= len(samples) in (1, 6) or (
            len(samples) % 12 == 0 and name == next(iter(self._poses))
        )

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
                self._estimate = fit_optics(
                    self._samples,
                    self._sizes,
                    self._working.first,
                    lens_is_known=self._setup.lens_is_known,
                )
                if len(self._recent) == 1:
                    self._look_again()
                continue
            searched = frame, searched[1] + 1 if frame is searched[0] else 1
            # A thorough search takes as long as several quick ones, during which the target may
            # come back unseen, so most searches are quick.
            found = tracker.search(
                frame,
                tracker.missing,
                thorough=searched[1] > 1 or misses % 4 == 3,
                is_still=searched[1] > 1,
            )
            # A look-alike of a tracked print turns up in every search. It counts as a miss, or this
            # thread would never rest.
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


def _eased(now: float, wanted: float, share: float) -> float:
    return wanted if share == 1 or abs(wanted / now - 1) < 1e-3 else now + share * (wanted - now)
