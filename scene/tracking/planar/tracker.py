"""Keeps hold of several targets from frame to frame."""

from collections import deque
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from scene.model.targets import Artwork, MarkerCode, Target

from . import geometry
from .find import QUICK, THOROUGH, Finder, frame_features, glance_features, mirror_image
from .follow import Lock, follow
from .geometry import Frame, Grey, Sighting
from .markers import Detector, Marker
from .template import Template

# For so many frames, a lost target is also looked for where it was last.
_LINGER = 10
# A marker that no longer decodes is followed only while nearly all of it still matches, since its
# neighbours on a sheet look much the same.
_MARKER_SHARE = 0.7
_LOOK_BACK = 32
# How much better a rival must fit to take a print over, so that near ties do not flicker.
_HOLD = 0.03


class Tracker:
    """`advance` is quick. `search` is slow, and may run on another thread."""

    def __init__(self, targets: Mapping[str, Target], *, mirrored: bool = False) -> None:
        self._mirrored = mirrored
        self.locks: dict[str, Lock] = {}
        self._lost: dict[str, tuple[Lock, int]] = {}
        self._markers = {
            name: Marker(target.dictionary, target.number)
            for name, target in targets.items()
            if isinstance(target, MarkerCode)
        }
        self._detectors = {
            each.dictionary: Detector(each.dictionary) for each in self._markers.values()
        }
        self.templates = {
            name: Template(target.grey)
            for name, target in targets.items()
            if isinstance(target, Artwork)
        }
        self._finders = {name: Finder(template) for name, template in self.templates.items()}
        self.templates |= {name: marker.template for name, marker in self._markers.items()}

    @property
    def missing(self) -> list[str]:
        return [name for name in self.templates if name not in self.locks]

    def warm_up(self) -> None:
        """Does the slow part of the first search ahead of it."""
        for finder in self._finders.values():
            _ = finder.known

    def advance(self, frame: Frame) -> None:
        locks = self._detect_markers(frame, self._markers, mirrored=self._mirrored)
        tried = {name: (lock, 0) for name, lock in self.locks.items()} | self._lost
        self._lost = {}
        for name, (lock, age) in tried.items():
            if name in locks or lock.frame.size != frame.size:
                continue
            followed = self.follow(name, lock, frame)
            # After a gap, the old place is only a guess, so the match has to be convincing.
            if followed and (not age or followed.sighting.share > 0.5):
                locks[name] = replace(followed, motion=None) if age else followed
            elif age < _LINGER:
                self._lost[name] = replace(lock, motion=None), age + 1
        self._hold(locks)

    def follow(self, name: str, lock: Lock, frame: Frame) -> Lock | None:
        followed = follow(self.templates[name], lock, frame)
        if followed and name in self._markers and followed.sighting.share < _MARKER_SHARE:
            return None
        return followed

    def glance(self, frame: Frame) -> None:
        """A quick look for the missing pictures."""
        missing = [name for name in self.missing if name in self._finders]
        if missing:
            seen = glance_features(frame, mirrored=self._mirrored)
            found = {
                name: self._finders[name].find(frame, seen, mirrored=self._mirrored)
                for name in missing
            }
            self.adopt({name: Lock(frame, each) for name, each in found.items() if each})

    def search(self, frame: Frame, names: Iterable[str], *, thorough: bool) -> dict[str, Lock]:
        names = list(names)
        markers = {name: self._markers[name] for name in names if name in self._markers}
        found = {}
        if markers and thorough:
            zoom = 2 if max(frame.size) <= THOROUGH else 1
            found = self._detect_markers(frame, markers, mirrored=self._mirrored, zoom=zoom)
        if markers and not found and not self.locks.keys() & self._markers.keys():
            found = self._detect_markers(frame, markers, mirrored=not self._mirrored, alone=True)
            self._mirrored ^= bool(found)
        pictures = [name for name in names if name in self._finders]
        seen = frame_features(frame, THOROUGH if thorough else QUICK) if pictures else None
        for name in pictures:
            assert seen
            # Front cameras and meeting software deliver mirrored pictures without saying so.
            for mirrored in (self._mirrored, not self._mirrored):
                sighting = self._finders[name].find(
                    frame, mirror_image(seen) if mirrored else seen, mirrored=mirrored
                )
                if sighting and (mirrored == self._mirrored or sighting.share > 0.6):
                    found[name] = Lock(frame, sighting)
                    break
        return found

    def adopt(self, locks: dict[str, Lock]) -> None:
        for name in locks:
            self._lost.pop(name, None)
        self._hold(self.locks | locks)

    def sighting(self, name: str, lock: Lock) -> Sighting:
        return self._markers[name].own(lock.sighting) if name in self._markers else lock.sighting

    def sightings(self) -> dict[str, Sighting]:
        return {name: self.sighting(name, lock) for name, lock in self.locks.items()}

    def beaten(self, sightings: Mapping[str, Sighting], holders: Container[str]) -> set[str]:
        """Cards of one series share a header. Of those that claim one print, the best fit wins."""

        def fit(name: str) -> float:
            return sightings[name].share - sightings[name].foreign + _HOLD * (name in holders)

        ranked = sorted(
            (name for name in sightings if name in self._finders), key=fit, reverse=True
        )
        losers: set[str] = set()
        for better, worse in combinations(ranked, 2):
            if (
                better not in losers
                and _lies_on(sightings[worse], sightings[better])
                and _lies_on(sightings[better], sightings[worse])
                # Two anchors may name one picture on purpose.
                and not np.array_equal(self.templates[better].grey, self.templates[worse].grey)
            ):
                losers.add(worse)
        return losers

    def _hold(self, locks: dict[str, Lock]) -> None:
        losers = self.beaten({name: lock.sighting for name, lock in locks.items()}, self.locks)
        self.locks = {name: lock for name, lock in locks.items() if name not in losers}

    def _detect_markers(
        self,
        frame: Frame,
        markers: dict[str, Marker],
        *,
        mirrored: bool,
        zoom: int = 1,
        alone: bool = False,
    ) -> dict[str, Lock]:
        """With `alone`, nothing counts if the frame also has markers that read the other way."""
        locks = {}
        for dictionary in {marker.dictionary for marker in markers.values()}:
            detector = self._detectors[dictionary]
            seen = detector.detect(frame, mirrored=mirrored, zoom=zoom)
            if alone and seen and detector.detect(frame, mirrored=not mirrored):
                continue
            for name, marker in markers.items():
                copies = [corners for number, corners in seen if number == marker.number]
                if marker.dictionary != dictionary or not copies:
                    continue
                scores = [-np.ptp(corners, axis=0).sum() for corners in copies]
                if last := self.locks.get(name):
                    middle = last.sighting.inliers.mean(axis=0)
                    scores = [np.linalg.norm(corners.mean(axis=0) - middle) for corners in copies]
                locks[name] = Lock(frame, marker.sighting(frame, copies[int(np.argmin(scores))]))
        return locks


def track_footage(tracker: Tracker, greys: Iterable[Grey], count: int) -> list[dict[str, Sighting]]:
    """Every frame's sightings. A search is made only now and then, and followed back in time."""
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
            found = tracker.search(frame, tracker.missing, thorough=misses % 3 == 1 or is_last)
            if count == 1 and not found:
                found = tracker.search(frame, tracker.missing, thorough=False)
            tracker.adopt(found)
            misses = 0 if found.keys() & tracker.locks.keys() else misses + 1
            wait = min(misses, 8)
        wait -= 1
        for name in sorted(tracker.locks.keys() - held):
            lock: Lock | None = replace(tracker.locks[name], motion=None)
            for earlier, result in zip(reversed(recent), reversed(results), strict=False):
                if name in result or not lock or not (lock := tracker.follow(name, lock, earlier)):
                    break
                result[name] = _slim(tracker.sighting(name, lock))
                for loser in tracker.beaten(result, [name]):
                    del result[loser]
                if name not in result:
                    break
        recent.append(frame)
        results.append({name: _slim(each) for name, each in tracker.sightings().items()})
    return results


def _lies_on(own: Sighting, other: Sighting) -> bool:
    """Whether most of what agreed with one is inside the other's outline."""
    uvs = geometry.apply(np.linalg.inv(other.homography), own.inliers)
    return bool(((uvs > 0) & (uvs < 1)).all(axis=1).mean() > 0.7)


def _slim(sighting: Sighting) -> Sighting:
    """Every frame's sighting is kept, and the inliers are only for showing."""
    return replace(sighting, inliers=sighting.inliers.astype(np.float16))
