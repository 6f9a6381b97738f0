"""Follows prints in a live picture, while a thread of its own does the slow searching."""

import time
from collections import deque
from collections.abc import Callable

from scene.model.targets import Tracked
from scene.system.threads.worker import Worker
from scene.tracking.locator import Setup

from .copies import with_shared_copies
from .follow import Track
from .geometry import Grey, Observation, Pyramid
from .shortlist import FEW, MANY, Catalogue, growing_catalogues
from .solve.pose import LivePose
from .solve.proportions import LensFit, fit_lens, stretched
from .tracker import Tracker
from .working_lens import WorkingLens

# A frame that is not replaced, as in a pause, is searched this many times and then left alone.
_SEARCHES_PER_FRAME = 2
_LONGEST_REST = 0.12
_LENS_SAMPLES = 60
_PREPARING_SECONDS = 0.4  # Artworks are prepared for this long between two searches.
# A tracked print is compared with its artwork in full once in this many frames.
RECHECK = 6
# Each frame moves this share of the way to a new lens or stretch, so that nothing jumps.
_LENS_EASING = 0.15


class LivePlanar:
    """The live locator of prints. Its second thread prepares them, searches for missing ones and fits the lens."""

    def __init__(self, setup: Setup, working: WorkingLens, look_again: Callable[[], None]) -> None:
        self._setup = setup
        self._working = working
        self._look_again = look_again
        self._tracker = Tracker(setup.targets, mirrored=setup.mirrored)
        self._tracker.catalogue, self._tracker.is_hurried = Catalogue({}), True
        self._preparing = growing_catalogues(self._tracker.finders)
        self._unprepared = len(self._tracker.finders)
        self._sizes = {name: target.size for name, target in setup.targets.items()}
        self._lens = working.initial
        self._stretches = dict.fromkeys(self._sizes, 1.0)
        self._estimate = LensFit(working.initial, {})
        self._recent: deque[Pyramid] = deque(maxlen=24)
        self._found: dict[str, Track] = {}
        self._poses: dict[str, LivePose] = {}
        self._samples: dict[str, list[Observation]] = {name: [] for name in self._sizes}
        self._counts = dict.fromkeys(self._sizes, 0)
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
            frame = Pyramid(self._working.undistorted(picture))
            tracker.advance(frame, recheck=self._frames % RECHECK == 0)
            # The ORB search skips frames, to leave time for the targets that are tracked.
            self._frames += 1
            if self._frames % (5 if tracker.tracks else 2) == 0:
                tracker.search_with_orb(frame)
        caught_up = {
            name: track if track.frame is frame else tracker.follow(name, track, frame)
            for name, track in found.items()
        }
        tracker.add_tracks({name: track for name, track in caught_up.items() if track})
        tracked = self._solve(started, is_still=picture is None and len(self._recent) == 1)
        with self._changed:
            if picture is not None:
                self._recent.append(frame)
            self._changed.notify_all()
        return tracked

    def close(self) -> None:
        # A thread that is still inside OpenCV when Python exits aborts the process.
        self._searcher.close(timeout=None)

    def _solve(self, started: float, *, is_still: bool) -> Tracked:
        """Returns the pose of each tracked print, through a lens that eases toward the newest estimate."""
        tracker, (lens, stretches) = self._tracker, self._estimate
        # A still picture has no later frames to ease over.
        share = 1.0 if is_still else _LENS_EASING
        focal = _eased(self._lens.focal[1], lens.focal[1], share)
        self._lens = lens if focal == lens.focal[1] else self._lens.with_focal(focal)
        own = tracker.observations()
        observations = with_shared_copies(own, tracker.duplicates, tracker.last_centres)
        self._poses = {name: self._poses.get(name) or LivePose() for name in observations}
        anchors = {}
        for name, observation in observations.items():
            size = self._sizes[name]
            stretch = _eased(self._stretches[name], stretches.get(name, 1.0), share)
            self._stretches[name] = stretch
            pose = self._poses[name].solve(observation, stretched(size, stretch), self._lens)
            anchors[name] = self._working.located(size, stretch, pose, observation)
            self._remember(name, observation)
        milliseconds = 1000 * (time.perf_counter() - started)
        count, left = len(tracker.finders), self._unprepared
        progress = (
            f"Preparing print {count - left + 1} of {count}." if left and count > FEW else None
        )
        return Tracked(self._working.full(self._lens), anchors, milliseconds, progress=progress)

    def _remember(self, name: str, observation: Observation) -> None:
        """Keeps an observation for fitting the lens.

        Samples and fits both get rarer as time goes on.
        """
        samples = self._samples[name]
        if samples and samples[-1] is observation:
            return
        self._counts[name] += 1
        if self._counts[name] % min(1 + self._counts[name] // 20, 15):
            return
        samples = [*samples[:: 1 + (len(samples) >= _LENS_SAMPLES)], observation]
        self._samples = self._samples | {name: samples}
        # Several prints share the one estimate, so only the first of them asks for the regular
        # fits.
        is_regular = len(samples) % 12 == 0 and name == next(iter(self._poses))
        self._lens_is_due |= is_regular or len(samples) in (1, 6)

    def _search(self) -> None:
        tracker = self._tracker
        searched: tuple[Pyramid | None, int] = None, 0
        misses = 0

        def has_work() -> bool:
            if not self._recent:
                return False
            is_fresh = self._recent[-1] is not searched[0] or searched[1] < _SEARCHES_PER_FRAME
            return bool(self._lens_is_due or (is_fresh and tracker.missing and not self._found))

        while self._searcher.rest(until=lambda: self._unprepared or has_work()):
            if self._unprepared and self._prepare():
                searched, misses = (None, 0), 0
            if self._searcher.is_stopping or not has_work():
                continue
            frame = self._recent[-1]
            if self._lens_is_due:
                self._lens_is_due = False
                guess, is_known = self._working.initial, self._setup.lens_is_known
                self._estimate = fit_lens(self._samples, self._sizes, guess, lens_is_known=is_known)
                if len(self._recent) == 1:
                    self._look_again()
                continue
            searched = frame, searched[1] + 1 if frame is searched[0] else 1
            # A thorough search takes as long as several quick ones, during which the target may
            # come back unseen, so most searches are quick.
            is_still = searched[1] > 1
            thorough = is_still or misses % 4 == 3
            # Trying every page of a book on a paused frame would hold up the search after it.
            is_still &= len(self._recent) == 1 or len(tracker.finders) <= MANY
            found = tracker.search(frame, tracker.missing, thorough=thorough, is_still=is_still)
            # A look-alike of a tracked print turns up in every search. It counts as a miss, or this
            # thread would never rest.
            held = tracker.tracks
            claims = {name: track.observation for name, track in (held | found).items()}
            misses = 0 if found.keys() - tracker.suppressed(claims, held) else misses + 1
            found = {name: track for name in found if (track := self._catch_up(name, found[name]))}
            with self._changed:
                self._found = found
            if found:
                self._look_again()
            # A target that stays away should not cost a whole core.
            self._searcher.rest(min(0.02 * misses, _LONGEST_REST), lambda: self._unprepared)

    def _prepare(self) -> bool:
        """Prepares artworks for a moment, and returns whether more can be searched for than before."""
        tracker, until = self._tracker, time.monotonic() + _PREPARING_SECONDS
        before = tracker.catalogue
        for done, catalogue in self._preparing:
            tracker.catalogue, self._unprepared = catalogue, len(tracker.finders) - done
            if self._searcher.is_stopping or time.monotonic() > until:
                break
        if self._recent:
            self._look_again()  # A paused picture has to tell of the progress too.
        return tracker.catalogue is not before

    def _catch_up(self, name: str, found: Track) -> Track | None:
        """Follows a target through the frames that came while it was being found."""
        with self._changed:
            frames = list(self._recent)
        since = frames[frames.index(found.frame) + 1 :] if found.frame in frames else frames
        track: Track | None = found
        for frame in since[:: -max(len(since) // 3, 1)][::-1]:
            track = track and self._tracker.follow(name, track, frame)
        return track and Track(track.frame, track.observation)


def _eased(now: float, wanted: float, share: float) -> float:
    return wanted if share == 1 or abs(wanted / now - 1) < 1e-3 else now + share * (wanted - now)
